#include "setup/install_folder.h"

#include <regex.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "net/secrets.h"
#include "net/token_file.h"
#include "setup/files.h"
#include "setup/templates.h"

namespace fleetlens::setup {
namespace {

constexpr auto kInstallTokens = std::to_array<std::string_view>(
    {"nodes/agent.token", "controller/viewer.token", "controller/admin.token"});
constexpr size_t kInstallTokenBytes = 32;

// The name that a line of the options sets, or as "#name=value" shows; empty for any other line.
std::string_view OptionOfLine(std::string_view line) {
  ConsumePrefix(line, "#");
  const std::string_view name = Trim(Cut(line, "=").first);
  return line.contains('=') && !name.contains(' ') ? name : "";
}

Status CheckOptionName(std::string_view name) {
  const auto [section, key] = Cut(name, ".");
  const bool is_key =
      !key.empty() && key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == key.npos;
  if (is_key && (section == "server" || section == "agent" || section == "client")) return {};
  std::vector<std::string_view> names;
  for (const std::string_view line : Split(DeployedFile("install/options"), "\n")) {
    if (!OptionOfLine(line).empty()) names.push_back(OptionOfLine(line));
  }
  if (std::ranges::count(names, name) > 0) return {};
  return Invalid("--set: there is no option '{}'; {}", name, Suggest(name, names));
}

// With the same engine as bash's.
bool HasForm(std::string_view value, std::string_view form) {
  regex_t pattern{};
  if (regcomp(&pattern, std::string(form).c_str(), REG_EXTENDED | REG_NOSUB) != 0) return false;
  const bool matches = regexec(&pattern, std::string(value).c_str(), 0, nullptr, 0) == 0;
  regfree(&pattern);
  return matches;
}

Status CheckOption(std::string_view name, std::string_view value,
                   const std::vector<std::string>& config_keys) {
  if (name == "server.data") return Invalid("the server's folder is the option 'data'");
  std::vector<std::string_view> known(config_keys.begin(), config_keys.end());
  const std::string_view table = Cut(Cut(DeployedFile("install/lib/forms.sh"), "='\n").second, "\n'").first;
  for (const std::string_view row : Split(table, "\n")) {
    const auto [names, rest] = Cut(row, " ");
    const auto [form, wanted] = Cut(rest, " ");
    for (const std::string_view one : Split(names, "|")) {
      if (one == name && !value.empty() && !HasForm(value, form))
        return Invalid("{} is '{}', and must be {}", name, value, wanted);
      known.push_back(one);
    }
  }
  if (std::ranges::count(known, name) > 0) return {};
  return Invalid("there is no option '{}'; {}", name, Suggest(name, known));
}

// Empty unless it is named like fleetlens-1.2.3-linux-x86_64.tar.gz.
std::string_view ArchitectureOfPackage(std::string_view name) {
  constexpr std::string_view kEnd = ".tar.gz";
  if (!name.starts_with("fleetlens-") || !name.ends_with(kEnd) || name.contains(' ')) return "";
  name.remove_suffix(kEnd.size());
  return Cut(name, "-linux-").second;
}

// The packages and, last, SHA256SUMS.
Result<std::vector<File>> PackageFiles(const std::string& nodes, const std::vector<std::string>& packages) {
  const std::string sums_path = JoinPath(nodes, "SHA256SUMS");
  std::map<std::string, std::string> lines;  // By architecture.
  if (PathExists(sums_path)) {
    ASSIGN_OR_RETURN(const std::string sums, ReadTextFile(sums_path));
    for (const std::string_view line : Split(sums, "\n")) {
      const std::string architecture(ArchitectureOfPackage(Trim(Cut(line, " ").second)));
      if (!architecture.empty()) lines[architecture] = Trim(line);
    }
  }
  std::vector<File> files;
  std::set<std::string> given;
  for (const std::string& path : packages) {
    const std::string architecture(ArchitectureOfPackage(BaseName(path)));
    if (architecture.empty())
      return Invalid("--package: {} is not named like fleetlens-VERSION-linux-ARCH.tar.gz", path);
    if (!given.insert(architecture).second) return Invalid("--package: give only one for {}", architecture);
    auto content = ReadFile(path);
    if (!content) return Invalid("--package: {}", content.error().message);
    if (!content->starts_with("\x1f\x8b"))
      return Invalid("--package: {} is not a gzipped tarball; scripts/package makes one", path);
    lines[architecture] = fmt::format("{}  {}", Sha256Hex(*content), BaseName(path));
    files.push_back({JoinPath(nodes, BaseName(path)), *std::move(content)});
  }
  if (lines.empty()) return Invalid("name the release's tarball with --package; scripts/package makes it");
  files.push_back({sums_path, ""});
  for (const auto& [architecture, line] : lines) files.back().content += line + "\n";
  return files;
}

// Nothing if the file is there and needs no change.
Result<std::vector<File>> OptionsFile(const std::string& path, const InstallChoices& choices) {
  std::string options(DeployedFile("install/options"));
  if (PathExists(path)) {
    ASSIGN_OR_RETURN(options, ReadTextFile(path));
  }
  for (const std::string& assignment : choices.assignments) {
    ASSIGN_OR_RETURN(options, WithInstallOption(options, assignment));
    if (const Status valid = CheckInstallOptions(assignment, choices.config_keys); !valid)
      return Wrap("--set", valid.error());
  }
  if (const Status valid = CheckInstallOptions(options, choices.config_keys); !valid)
    return Wrap(path, valid.error());
  if (choices.assignments.empty() && PathExists(path)) return std::vector<File>();
  return std::vector<File>{{path, options}};
}

// The paths of those that have to be made.
Result<std::vector<std::string>> MissingInstallTokens(const std::string& folder) {
  std::vector<std::string> missing;
  for (const std::string_view name : kInstallTokens) {
    const std::string path = JoinPath(folder, name);
    if (!PathExists(path)) {
      missing.push_back(path);
    } else if (const auto tokens = ReadTokenFile(path); !tokens) {
      return Invalid("{}; or remove the file, and a new token is made", tokens.error().message);
    }
  }
  return missing;
}

}  // namespace

std::string InstallScript() {
  std::string whole;
  for (std::string_view rest = DeployedFile("install/install.sh"); !rest.empty();) {
    std::string_view line = TakeLine(rest);
    if (line.starts_with("# shellcheck source=")) continue;
    if (ConsumePrefix(line, ". \"$(dirname \"$0\")/")) {
      std::string_view part = DeployedFile(fmt::format("install/{}", Cut(line, "\"").first));
      ConsumePrefix(part, "# shellcheck shell=bash\n");
      line = part;
    }
    whole += fmt::format("{}\n", line);
  }
  return whole;
}

Result<std::string> WithInstallOption(std::string_view options, std::string_view assignment) {
  const std::string_view name = Cut(assignment, "=").first;
  if (!assignment.contains('=') || assignment.contains('\n'))
    return Invalid("--set takes one line like server=head or server.retention=90d");
  RETURN_IF_ERROR(CheckOptionName(name));
  std::string changed;
  bool placed = false;
  while (!options.empty()) {
    const std::string_view line = TakeLine(options);
    if (OptionOfLine(line) != name) {
      changed += fmt::format("{}\n", line);
    } else if (!std::exchange(placed, true)) {
      changed += fmt::format("{}\n", assignment);
    }
  }
  return placed ? changed : fmt::format("{}{}\n", changed, assignment);
}

Status CheckInstallOptions(std::string_view options, const std::vector<std::string>& config_keys) {
  while (!options.empty()) {
    const std::string_view line = Trim(TakeLine(options));
    if (line.empty() || line.starts_with('#')) continue;
    if (!line.contains('=')) return Invalid("'{}' is not NAME=VALUE", line);
    const auto [name, value] = Cut(line, "=");
    RETURN_IF_ERROR(CheckOption(Trim(name), Trim(value), config_keys));
  }
  return {};
}

Result<std::vector<std::string>> WriteInstallFolder(const std::string& folder,
                                                    const InstallChoices& choices) {
  const std::string nodes = JoinPath(folder, "nodes");
  const std::string script = JoinPath(nodes, "install.sh");
  ASSIGN_OR_RETURN(std::vector<File> files, PackageFiles(nodes, choices.packages));
  ASSIGN_OR_RETURN(const std::vector<File> options, OptionsFile(JoinPath(nodes, "options"), choices));
  ASSIGN_OR_RETURN(const std::vector<std::string> tokens, MissingInstallTokens(folder));
  files.push_back({script, InstallScript()});

  ASSIGN_OR_RETURN(std::vector<std::string> written, WriteFiles(files, choices.force));
  if (chmod(script.c_str(), 0755) != 0) return SystemError("make executable", script);
  ASSIGN_OR_RETURN(const std::vector<std::string> set, WriteFiles(options, true));
  written.insert(written.end(), set.begin(), set.end());
  for (const std::string& path : tokens) {
    RETURN_IF_ERROR(CreateFolders(std::string(ParentPath(path))));
    RETURN_IF_ERROR(WriteFileAtomically(path, RandomHex(kInstallTokenBytes) + "\n", 0600));
    written.push_back(path);
  }
  return written;
}

}  // namespace fleetlens::setup
