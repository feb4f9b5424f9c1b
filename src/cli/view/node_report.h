#pragma once

#include <span>
#include <string>

#include "cli/view/format.h"

namespace fleetlens {

std::string FormatNodeTable(std::span<const Field> nodes, Style style);
std::string FormatNodeCsv(std::span<const Field> nodes);

// The answer of /api/v1/nodes/KEY.
std::string FormatNodeReport(Field node, Style style);

}  // namespace fleetlens
