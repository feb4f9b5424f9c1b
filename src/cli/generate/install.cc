#include "base/file.h"
#include "cli/config/keys.h"
#include "cli/generate/generators.h"
#include "cli/generate/output.h"
#include "setup/install_folder.h"

namespace fleetlens {
namespace {

Status RunGenerateInstall(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const std::string folder, OutputFolder(arguments));
  const setup::InstallChoices choices{.packages = arguments.Values("package"),
                                      .assignments = arguments.Values("set"),
                                      .force = arguments.Has("force"),
                                      .config_keys = ProgramKeys()};
  RETURN_IF_ERROR(ReportWritten(setup::WriteInstallFolder(folder, choices), folder));
  PrintNote(fmt::format("let every node read {}, and run its install.sh; let only the controller read {}",
                        JoinPath(folder, "nodes"), JoinPath(folder, "controller")));
  return {};
}

}  // namespace

CommandSpec GenerateInstallCommand() {
  return {.name = "install",
          .summary = "The folder from which a Slurm cluster's nodes install fleetlens, with its tokens",
          .flags = WithFolderOutput(
              {{"package", "FILE", "The release's tarball; may be repeated, for each architecture", true},
               {"set", "NAME=VALUE", "An option of install.sh, for every node; may be repeated", true}}),
          .examples =
              "  fleetlens generate install --package fleetlens-0.1.0-linux-x86_64.tar.gz --output site\n"
              "  fleetlens generate install --output site --set server.retention=90d",
          .run = RunGenerateInstall};
}

}  // namespace fleetlens
