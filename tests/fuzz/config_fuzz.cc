// YAML, and the config file and flags of each program, with targets, relabel rules, findings and scaling. The
// parts are the file, and flags as lines of NAME=VALUE. "@/" stands for the scratch folder.
#include "cli/config/config.h"

#include <algorithm>

#include "base/text.h"
#include "base/utf8.h"
#include "base/yaml.h"
#include "fuzz/fuzz.h"

namespace fleetlens {
namespace {

// Loading a config opens what these settings name, and no other.
bool OpensElsewhere(std::string_view setting, std::string_view path) {
  constexpr auto kOpened = std::to_array<std::string_view>(
      {"ca_file", "cert_file", "key_file", "procfs", "sysfs", "cgroupfs", "rootfs"});
  return std::ranges::count(kOpened, ReplaceAll(std::string(setting), "-", "_")) > 0 &&
         (!path.starts_with(ScratchFolder() + "/") || path.contains(".."));
}

bool OpensElsewhere(const YamlNode& node) {
  return OpensElsewhere(node.key, node.text) ||
         std::ranges::any_of(node.children, [](const YamlNode& child) { return OpensElsewhere(child); });
}

void TryTargets(std::span<const PushTarget> targets) {
  const std::vector<Label> labels = {{"__name__", "node_load1"}, {"job", "node"}};
  for (const PushTarget& target : targets) {
    Require(target.min_backoff <= target.max_backoff && target.shards >= 1, "a target can be used");
    for (const RelabelRule& rule : target.shaping.rules) rule.Passes(labels);
  }
}

}  // namespace

void Fuzz(std::string_view input) {
  static const std::string kPem = WriteScratch("ca.pem", "-----BEGIN CERTIFICATE-----\n");
  const auto parts = Parts(ReplaceAll(std::string(input), "@/", ScratchFolder() + "/"), 2);
  const auto tree = ParseYaml(DecodeText(parts[0]));
  if (!Accepted(tree)) return Require(tree.error().message.starts_with("line "), "an error names its line");
  if (OpensElsewhere(*tree)) return;

  Arguments arguments;
  for (const std::string_view line : Split(parts[1], "\n")) {
    const auto [name, value] = Cut(line, "=");
    if (OpensElsewhere(name, value)) return;
    arguments.flags[std::string(name)].emplace_back(value);
  }
  arguments.flags["config"] = {WriteScratch("config.yaml", parts[0])};

  // Each reads all of the file, so one for each input will do.
  constexpr std::array kPrograms = {Program::kBoth, Program::kServer, Program::kAgent};
  const auto config = LoadConfig(kPrograms.at(input.size() % kPrograms.size()), arguments);
  if (!Accepted(config)) return;
  TryTargets(config->agent.push);
  TryTargets(config->server.outputs.remote_write);
}

}  // namespace fleetlens
