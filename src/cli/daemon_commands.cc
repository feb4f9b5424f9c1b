#include <malloc.h>
#include <sys/resource.h>

#include <csignal>

#include "agent/footprint.h"
#include "backup/daily.h"
#include "base/log.h"
#include "base/process.h"
#include "cli/cloudwatch_dry_run.h"
#include "cli/commands.h"
#include "cli/config/config.h"

namespace fleetlens {
namespace {

void PrepareProcess() {
  // A closed pipe and a file-size limit are errors to handle, not reasons to die.
  (void)std::signal(SIGPIPE, SIG_IGN);
  (void)std::signal(SIGXFSZ, SIG_IGN);
  // Requests mix small and large blocks, and glibc merges all its "fast" small ones before each large one.
  mallopt(M_MXFAST, 0);
  // Each agent keeps a connection open, and the usual soft limit is 1,024.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

PushTarget TargetOf(const Server& server, const ServerOptions& options) {
  const std::string address = FormatListenAddress(LocallyReachable(server.address()));
  return {.remote = {.url = fmt::format("{}://{}/api/v1/write", options.tls.scheme(), address),
                     .token_file = TokenPath(options.access.TokenFolder(options.data_folder), Role::kAgent),
                     .own_listener = true}};
}

Status RunUntilStopped(Program program, Config config) {
  // First, so that a signal still ends a long download.
  if (program != Program::kAgent)
    RETURN_IF_ERROR(backup::RestoreIfNew(config.server.backups, config.server.data_folder));
  BlockStopSignals();
  // The agent is destroyed first, so that its last samples still find the server.
  std::unique_ptr<Server> server;
  std::unique_ptr<Agent> agent;
  if (program != Program::kAgent) {
    ASSIGN_OR_RETURN(server, Server::Open(config.server, Now()));
    RETURN_IF_ERROR(server->Serve());
    // One that reads a Prometheus and forwards nowhere takes no samples.
    if (config.server.prometheus.remote.url.empty() || !config.server.outputs.remote_write.empty())
      config.agent.push.push_back(TargetOf(*server, config.server));
  }
  if (program != Program::kServer) {
    ASSIGN_OR_RETURN(agent, Agent::Start(config.agent));
  }
  ReleaseStartUpPages();
  WaitForStopSignal();
  LogInfo("stopping");
  return {};
}

Status RunDaemon(Program program, const Arguments& arguments) {
  ASSIGN_OR_RETURN(Config config, LoadConfig(program, arguments));
  PrepareProcess();
  if (config.agent.cloudwatch.dry_run || config.server.outputs.cloudwatch.dry_run)
    return DryRunCloudWatch(program, config);
  if (config.once && program != Program::kServer) {
    ASSIGN_OR_RETURN(const std::string scrape, ScrapeOnce(config.agent));
    return Print(scrape);
  }
  Status ran = RunUntilStopped(program, std::move(config));
  // Exit status 3 is for a question with no answer, not for a file that is missing.
  if (!ran && ran.error().code == ErrorCode::kNotFound) ran.error().code = ErrorCode::kFailed;
  return ran;
}

CommandSpec Describe(Program program, std::string name, std::string summary, std::string examples) {
  return {.name = std::move(name),
          .summary = std::move(summary),
          .flags = FlagsOf(program),
          .examples = std::move(examples),
          .run = [program](const Arguments& arguments) { return RunDaemon(program, arguments); }};
}

}  // namespace

CommandSpec UpCommand() {
  return Describe(Program::kBoth, "up", "Run the server and an agent in one process",
                  "  fleetlens up\n"
                  "  fleetlens up --listen :8470 --munge --data /shared/fleetlens");
}

CommandSpec ServerCommand() {
  return Describe(Program::kServer, "server",
                  "Receive samples, follow Slurm or Kubernetes, and keep the ledger",
                  "  fleetlens server --listen :8470 --munge --htpasswd /etc/fleetlens/users --admin ana\n"
                  "  fleetlens server --config /etc/fleetlens/fleetlens.yaml --retention 90d");
}

CommandSpec AgentCommand() {
  return Describe(Program::kAgent, "agent", "Measure this node, serve /metrics and push",
                  "  fleetlens agent --push http://head:8470/api/v1/write --token-file agent.token\n"
                  "  fleetlens agent --once");
}

}  // namespace fleetlens
