#pragma once

#include <string_view>

#include "cli/command_line.h"

namespace fleetlens {

// How the agent starts its own program again, to call NVML in. It is not for users.
constexpr std::string_view kNvmlHelperCommand = "nvml-helper";

inline const Flag kAwsRegionFlag{"aws-region", "REGION",
                                 "Default $AWS_REGION, the profile's, or the cluster's own"};
inline const Flag kAwsProfileFlag{"aws-profile", "NAME",
                                  "Take AWS credentials from this profile (default the usual chain)"};

CommandSpec UpCommand();
CommandSpec DemoCommand();
CommandSpec ServerCommand();
CommandSpec AgentCommand();
CommandSpec JobsCommand();
CommandSpec JobCommand();
CommandSpec NodesCommand();
CommandSpec NodeCommand();
CommandSpec AlertsCommand();
CommandSpec WasteCommand();
CommandSpec TraceCommand();
CommandSpec ImportCommand();
CommandSpec ScaleCommand();
CommandSpec BackupCommand();
CommandSpec RestoreCommand();
CommandSpec DoctorCommand();
CommandSpec GenerateCommand();
CommandSpec GrafanaCommand();

}  // namespace fleetlens
