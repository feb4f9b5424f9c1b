#pragma once

#include <span>
#include <string>

#include "cli/view/format.h"

namespace fleetlens {

std::string FormatRunTable(std::span<const Field> runs, Style style);
std::string FormatRunCsv(std::span<const Field> runs);

// A run's state, with a question mark while Slurm cannot confirm it.
std::string ShowRunState(Field run);

}  // namespace fleetlens
