#include "kube/connection.h"

#include <absl/strings/escaping.h>

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "base/yaml.h"

namespace fleetlens::kube {
namespace {

// An empty node if there is none.
const YamlNode& Entry(const YamlNode& map, std::string_view key) {
  static const YamlNode kAbsent;
  const auto found = std::ranges::find(map.children, key, &YamlNode::key);
  return found == map.children.end() ? kAbsent : *found;
}

bool IsOn(const YamlNode& node) { return ToLower(node.text) == "true" || ToLower(node.text) == "yes"; }

// Like the `cluster` of the item of `clusters` that has this name.
Result<const YamlNode*> Named(const YamlNode& config, std::string_view kind, std::string_view name) {
  std::vector<std::string_view> names;
  for (const YamlNode& item : Entry(config, fmt::format("{}s", kind)).children) {
    names.emplace_back(Entry(item, "name").text);
    if (names.back() == name) return &Entry(item, kind);
  }
  if (names.empty())
    return Invalid("it has no {}s; write it with 'aws eks update-kubeconfig' or kubectl", kind);
  return Invalid("it has no {} '{}'; {}", kind, name, Suggest(name, names));
}

std::string PathFrom(std::string_view folder, const std::string& path) {
  return path.empty() || path.starts_with('/') || folder.empty() ? path : JoinPath(folder, path);
}

// Of `key` and `key`-data, of which the second goes first.
Status TakePem(const YamlNode& map, std::string_view key, std::string_view folder, std::string& file,
               std::string& pem) {
  const YamlNode& data = Entry(map, fmt::format("{}-data", key));
  if (!data.text.empty()) {
    if (absl::Base64Unescape(data.text, &pem) && pem.contains("-----BEGIN")) return {};
    return Invalid("line {}: {} is not a PEM file in base64; copy it again", data.line, data.key);
  }
  const YamlNode& path = Entry(map, key);
  file = PathFrom(folder, path.text);
  if (file.empty()) return {};
  const Result<std::string> content = ReadFile(file);
  return content ? Status() : Invalid("line {}: {}: {}", path.line, key, content.error().message);
}

Status TakeCluster(const YamlNode& cluster, std::string_view folder, Connection& connection) {
  const YamlNode& server = Entry(cluster, "server");
  if (server.text.empty()) return Invalid("line {}: the cluster has no server; give its URL", cluster.line);
  connection.url = server.text.contains("://") ? server.text : "https://" + server.text;
  while (connection.url.ends_with('/')) connection.url.pop_back();
  if (const auto url = ParseUrl(connection.url); !url)
    return Invalid("line {}: {}", server.line, url.error().message);
  SendOptions& transport = connection.transport;
  transport.proxy = Entry(cluster, "proxy-url").text;
  transport.tls.server_name = Entry(cluster, "tls-server-name").text;
  transport.tls.skip_verification = IsOn(Entry(cluster, "insecure-skip-tls-verify"));
  return TakePem(cluster, "certificate-authority", folder, transport.ca_file, transport.ca_pem);
}

Result<ExecPlugin> PluginOf(const YamlNode& exec, std::string_view folder) {
  ExecPlugin plugin{.command = Entry(exec, "command").text,
                    .api_version = Entry(exec, "apiVersion").text,
                    .install_hint = Entry(exec, "installHint").text,
                    .wants_cluster = IsOn(Entry(exec, "provideClusterInfo"))};
  if (plugin.command.empty() || plugin.api_version.empty())
    return Invalid("line {}: exec needs a command and an apiVersion", exec.line);
  if (Entry(exec, "interactiveMode").text == "Always")
    return Invalid("line {}: a server has no terminal for this plugin; use a service account's token",
                   exec.line);
  if (plugin.command.contains('/')) plugin.command = PathFrom(folder, plugin.command);
  const YamlNode& arguments = Entry(exec, "args");
  if (arguments.kind == YamlNode::Kind::kScalar)
    return Invalid("line {}: write args as a list", arguments.line);
  for (const YamlNode& argument : arguments.children) plugin.arguments.push_back(argument.text);
  for (const YamlNode& variable : Entry(exec, "env").children)
    plugin.environment.push_back(Entry(variable, "name").text + "=" + Entry(variable, "value").text);
  return plugin;
}

Status TakeUser(const YamlNode& user, std::string_view folder, Connection& connection) {
  // To ignore `as` would act with other rights than the file means.
  for (const std::string_view key : {"auth-provider", "username", "as"}) {
    if (const YamlNode& entry = Entry(user, key); !entry.text.empty() || !entry.children.empty())
      return Invalid("line {}: '{}' is not supported; use a token, a client certificate or exec", entry.line,
                     key);
  }
  ClientTls& tls = connection.transport.tls;
  RETURN_IF_ERROR(TakePem(user, "client-certificate", folder, tls.certificate_file, tls.certificate_pem));
  RETURN_IF_ERROR(TakePem(user, "client-key", folder, tls.key_file, tls.key_pem));
  if ((tls.certificate_file + tls.certificate_pem).empty() != (tls.key_file + tls.key_pem).empty())
    return Invalid("line {}: give both client-certificate and client-key", user.line);
  connection.token = Trim(Entry(user, "token").text);
  connection.token_file = PathFrom(folder, Entry(user, "tokenFile").text);
  if (const YamlNode& exec = Entry(user, "exec"); exec.kind != YamlNode::Kind::kNull) {
    ASSIGN_OR_RETURN(connection.exec, PluginOf(exec, folder));
  }
  return {};
}

}  // namespace

Result<Connection> InClusterConnection(const std::string& host, const std::string& port,
                                       const std::string& folder) {
  if (host.empty())
    return Invalid(
        "--kubernetes is for a server in a pod, and KUBERNETES_SERVICE_HOST is not set; use --kubeconfig "
        "FILE");
  Connection connection{.url = fmt::format("https://{}:{}", host.contains(':') ? "[" + host + "]" : host,
                                           port.empty() ? "443" : port),
                        .token_file = JoinPath(folder, "token")};
  connection.transport.ca_file = JoinPath(folder, "ca.crt");
  connection.transport.direct = true;
  for (const std::string& file : {connection.token_file, connection.transport.ca_file}) {
    if (!PathExists(file))
      return Invalid("{} does not exist; set automountServiceAccountToken for the server's pod", file);
  }
  return connection;
}

Result<Connection> ParseKubeconfig(std::string_view text, std::string_view context, std::string_view folder) {
  ASSIGN_OR_RETURN(const YamlNode config, ParseYaml(text));
  if (context.empty()) context = Entry(config, "current-context").text;
  if (context.empty() && !Entry(config, "contexts").children.empty())
    return Invalid("it has no current-context; choose one with --kube-context");
  ASSIGN_OR_RETURN(const YamlNode* chosen, Named(config, "context", context));
  ASSIGN_OR_RETURN(const YamlNode* cluster, Named(config, "cluster", Entry(*chosen, "cluster").text));
  Connection connection;
  RETURN_IF_ERROR(TakeCluster(*cluster, folder, connection));
  if (const std::string& name = Entry(*chosen, "user").text; !name.empty()) {
    ASSIGN_OR_RETURN(const YamlNode* user, Named(config, "user", name));
    RETURN_IF_ERROR(TakeUser(*user, folder, connection));
  }
  const bool has_token = !connection.token.empty() || !connection.token_file.empty() || connection.exec;
  ASSIGN_OR_RETURN(const Url url, ParseUrl(connection.url));
  if (has_token && url.display.starts_with("http:") && !IsLoopback(url.host))
    return Invalid("line {}: the token would cross the network unencrypted; use https://",
                   Entry(*cluster, "server").line);
  return connection;
}

Result<Connection> ReadKubeconfig(const std::string& path, std::string_view context) {
  const Result<std::string> text = ReadTextFile(path);
  if (!text) return Invalid("{}; check --kubeconfig", text.error().message);
  auto connection = ParseKubeconfig(*text, context, ParentPath(path));
  return connection ? connection : Wrap(path, connection.error());
}

}  // namespace fleetlens::kube
