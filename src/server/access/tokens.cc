#include "server/access/tokens.h"

#include <algorithm>
#include <array>

#include "base/file.h"
#include "base/process.h"
#include "net/secrets.h"
#include "net/token_file.h"

namespace fleetlens {
namespace {

constexpr std::array kRoles = {Role::kAgent, Role::kViewer, Role::kAdmin};
constexpr size_t kTokenBytes = 32;

// A file that is gone or unreadable lets nobody in. Agents keep their samples until it is back.
std::map<Role, std::vector<std::string>> ReadAll(const std::string& data_folder) {
  std::map<Role, std::vector<std::string>> tokens;
  for (const Role role : kRoles)
    tokens[role] = ReadTokenFile(TokenPath(data_folder, role)).value_or(std::vector<std::string>());
  return tokens;
}

}  // namespace

std::string_view TokenFileName(Role role) {
  static constexpr std::array kNames = {"agent.token", "viewer.token", "admin.token"};
  return kNames.at(std::to_underlying(role));
}

std::string TokenPath(const std::string& data_folder, Role role) {
  return JoinPath(data_folder, TokenFileName(role));
}

Status CheckTokenFiles(const std::string& folder) {
  for (const Role role : kRoles) {
    if (const auto tokens = ReadTokenFile(TokenPath(folder, role)); !tokens)
      return Invalid("{}; --token-dir must hold agent.token, viewer.token and admin.token",
                     tokens.error().message);
  }
  return {};
}

Status PrepareTokenFiles(const std::string& data_folder) {
  for (const Role role : kRoles) {
    const std::string path = TokenPath(data_folder, role);
    if (!PathExists(path)) RETURN_IF_ERROR(WriteFileAtomically(path, RandomHex(kTokenBytes) + "\n", 0600));
    if (const auto tokens = ReadTokenFile(path); !tokens) {
      return Invalid("{}; or remove the file, and a new token is made", tokens.error().message);
    }
  }
  return {};
}

Tokens::Tokens(const std::string& data_folder) : files_(std::bind_front(ReadAll, data_folder)) {}

std::set<Role> Tokens::RolesOf(std::string_view token, Time now) {
  const auto files = files_.Get(now);
  std::set<Role> roles;
  for (const auto& [role, tokens] : *files) {
    if (std::ranges::any_of(tokens, std::bind_front(SameSecret, token))) roles.insert(role);
  }
  return roles;
}

}  // namespace fleetlens
