#pragma once

#include "store/database.h"

namespace fleetlens {

const Schema& LedgerSchema();

}  // namespace fleetlens
