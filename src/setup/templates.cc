#include "setup/templates.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "setup/deploy_files.h"

namespace fleetlens::setup {

std::string_view DeployedFile(std::string_view name) {
  return std::ranges::find(DeployFiles(), name, &DeployFile::name)->content;
}

std::string Rules() { return std::string(DeployedFile("prometheus/rules.yml")); }

std::string CloudFormationTemplate() {
  constexpr std::string_view kIndent = "        ";
  auto [text, after] =
      Cut(DeployedFile("cloudformation/workspaces.yaml"), fmt::format("{}groups: []", kIndent));
  TakeLine(after);
  std::string whole(text);
  for (std::string_view rules = DeployedFile("prometheus/rules.yml"); !rules.empty();) {
    const std::string_view line = TakeLine(rules);
    whole += fmt::format("{}{}\n", line.empty() ? "" : kIndent, line);
  }
  return whole += after;
}

}  // namespace fleetlens::setup
