#pragma once

#include <string>

#include "cli/view/format.h"

namespace fleetlens {

// The answer of /api/v1/jobs/ID on one screen: the newest run in full and a line for each other, or for
// an array or a heterogeneous job a table. With `everything`, each run and each accelerator in full.
std::string FormatJobReport(Field answer, bool everything, Style style);

}  // namespace fleetlens
