#include "setup/templates.h"

#include <algorithm>

#include "base/text.h"
#include "setup/deploy_files.h"

namespace fleetlens::setup {
namespace {

// The build lists each of these by name.
std::string_view ContentOf(std::string_view name) {
  return std::ranges::find(DeployFiles(), name, &DeployFile::name)->content;
}

}  // namespace

std::string Rules() { return std::string(ContentOf("prometheus/rules.yml")); }

std::string CloudFormationTemplate() {
  constexpr std::string_view kIndent = "        ";
  auto [text, after] = Cut(ContentOf("cloudformation/workspaces.yaml"), fmt::format("{}groups: []", kIndent));
  TakeLine(after);
  std::string whole(text);
  for (std::string_view rules = ContentOf("prometheus/rules.yml"); !rules.empty();) {
    const std::string_view line = TakeLine(rules);
    whole += fmt::format("{}{}\n", line.empty() ? "" : kIndent, line);
  }
  return whole += after;
}

}  // namespace fleetlens::setup
