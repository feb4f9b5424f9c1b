#include "cli/installed_server.h"

#include <unistd.h>

#include <algorithm>
#include <optional>

#include "base/file.h"
#include "base/process.h"
#include "base/yaml.h"

namespace fleetlens {
namespace {

constexpr std::string_view kFolderOfUnit = "/var/lib/fleetlens";

const YamlNode* EntryNamed(const YamlNode& map, std::string_view key) {
  const auto found = std::ranges::find(map.children, key, &YamlNode::key);
  return found == map.children.end() ? nullptr : &*found;
}

// It reads this one key, so that a mistake in another does not keep `scale abort` from its journal.
std::optional<std::string> InstalledDataFolder() {
  const Result<std::string> text = ReadFile(std::string(kServicesConfig));
  if (!text) return std::nullopt;
  const Result<YamlNode> config = ParseYaml(*text);
  const YamlNode* server = config ? EntryNamed(*config, "server") : nullptr;
  const YamlNode* data = server != nullptr ? EntryNamed(*server, "data") : nullptr;
  return data != nullptr ? data->text : std::string(kFolderOfUnit);
}

}  // namespace

std::string UsualDataFolder() {
  if (GetEnv("FLEETLENS_DATA").empty()) {
    const std::optional<std::string> folder = InstalledDataFolder();
    if (folder && access(folder->c_str(), W_OK | X_OK) == 0) return *folder;
  }
  return DefaultDataFolder();
}

}  // namespace fleetlens
