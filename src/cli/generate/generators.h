// The subcommands of `generate` that have files of their own.
#pragma once

#include "cli/command_line.h"

namespace fleetlens {

CommandSpec GeneratePrometheusCommand();
CommandSpec GenerateInstallCommand();
CommandSpec GenerateIamCommand();
CommandSpec GenerateGrafanaCommand();
CommandSpec GenerateDashboardsCommand();

}  // namespace fleetlens
