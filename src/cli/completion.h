// Scripts with which a shell completes commands and flags, made from the commands themselves.
#pragma once

#include <string>
#include <vector>

#include "cli/command_line.h"

namespace fleetlens {

std::string BashCompletion(const std::vector<CommandSpec>& commands);

// It works both sourced and as the file _fleetlens in $fpath.
std::string ZshCompletion(const std::vector<CommandSpec>& commands);

// The commands, and after them `completion`, which prints the scripts for them and for itself.
std::vector<CommandSpec> WithCompletion(std::vector<CommandSpec> commands);

}  // namespace fleetlens
