#include "kube/credentials.h"

#include <absl/strings/escaping.h>

#include "base/json_object.h"
#include "base/process.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "base/utf8.h"
#include "kube/json.h"
#include "net/token_file.h"

namespace fleetlens::kube {
namespace {

constexpr Duration kPluginTimeout = 1min;
constexpr Duration kExpiryMargin = 30s;
constexpr size_t kLongestComplaint = 300;

std::string ExecInfo(const Connection& connection) {
  JsonObject spec = JsonObject().Add("interactive", false);
  if (connection.exec->wants_cluster) {
    const SendOptions& transport = connection.transport;
    JsonObject cluster = JsonObject().Add("server", connection.url);
    const std::string ca =
        transport.ca_file.empty() ? transport.ca_pem : ReadFile(transport.ca_file).value_or("");
    if (!ca.empty()) cluster.Add("certificate-authority-data", absl::Base64Escape(ca));
    spec.Add("cluster", cluster);
  }
  return JsonObject()
      .Add("apiVersion", connection.exec->api_version)
      .Add("kind", "ExecCredential")
      .Add("spec", spec)
      .Text();
}

Result<Command> CommandOf(const Connection& connection) {
  const ExecPlugin& plugin = *connection.exec;
  const auto program =
      plugin.command.contains('/') ? plugin.command : FindProgram(plugin.command, GetEnv("PATH"));
  if (!program) {
    return Fail(ErrorCode::kNotFound, "it is not in the server's PATH; {}",
                plugin.install_hint.empty() ? "install it, or give its whole path"
                                            : Ellipsize(Trim(plugin.install_hint), kLongestComplaint));
  }
  Command command{.arguments = {*program}, .environment = Environment()};
  command.arguments.insert(command.arguments.end(), plugin.arguments.begin(), plugin.arguments.end());
  std::vector<std::string> variables = plugin.environment;
  variables.push_back("KUBERNETES_EXEC_INFO=" + ExecInfo(connection));
  for (const std::string& variable : variables) {
    std::erase_if(command.environment,
                  [&](const std::string& old) { return Cut(old, "=").first == Cut(variable, "=").first; });
    command.environment.push_back(variable);
  }
  return command;
}

Result<Credential> RunPlugin(const Connection& connection, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Command command, CommandOf(connection));
  ASSIGN_OR_RETURN(const CommandOutput done, RunCommand(command, kPluginTimeout, stop));
  if (done.exit_status != 0)
    return Fail(ErrorCode::kDenied, "it exited with {}: {}", done.exit_status,
                Ellipsize(Trim(done.errors), kLongestComplaint));
  return ParseExecCredential(done.output);
}

}  // namespace

Result<Credential> ParseExecCredential(std::string_view output) {
  JsonParser parser;
  const Json status = parser.Parse(output).value_or(Json())["status"];
  Credential credential{status["token"].Text(), status["clientCertificateData"].Text(),
                        status["clientKeyData"].Text(), status["expirationTimestamp"].Moment()};
  if (credential.token.empty() && (credential.certificate_pem.empty() || credential.key_pem.empty()))
    return Invalid("it printed no ExecCredential with a token or a certificate; try it as the server's user");
  return credential;
}

Result<Credential> Credentials::Get(Time now, const std::stop_token& stop) {
  if (!connection_.token_file.empty()) {
    ASSIGN_OR_RETURN(const auto tokens, ReadTokenFile(connection_.token_file));
    return Credential{tokens.front()};
  }
  if (!connection_.token.empty() || !connection_.exec) return Credential{connection_.token};

  const std::lock_guard lock(mutex_);
  if (!of_plugin_ || of_plugin_->expiry.value_or(Time::max()) <= now + kExpiryMargin) {
    auto fresh = RunPlugin(connection_, stop);
    if (!fresh)
      return Fail(ErrorCode::kUnavailable, "the kubeconfig's plugin {}: {}", connection_.exec->command,
                  fresh.error().message);
    of_plugin_ = *std::move(fresh);
  }
  return *of_plugin_;
}

void Credentials::NoteRefusal() {
  const std::lock_guard lock(mutex_);
  of_plugin_.reset();
}

}  // namespace fleetlens::kube
