#include <string_view>

#include "cli/commands.h"
#include "cli/completion.h"
#include "collect/nvidia/helper.h"

int main(int argc, char** argv) {
  using namespace fleetlens;  // NOLINT(google-build-using-namespace)
  if (argc == 2 && argv[1] == kNvmlHelperCommand) return RunNvmlHelper();
  return RunCommandLine(
      WithCompletion({UpCommand(), DemoCommand(), ServerCommand(), AgentCommand(), JobsCommand(),
                      JobCommand(), NodesCommand(), NodeCommand(), AlertsCommand(), WasteCommand(),
                      TraceCommand(), ImportCommand(), ScaleCommand(), BackupCommand(), RestoreCommand(),
                      DoctorCommand(), GenerateCommand(), GrafanaCommand()}),
      argc, argv);
}
