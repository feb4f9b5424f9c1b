#include <algorithm>
#include <csignal>

#include "base/log.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/config/access_settings.h"
#include "demo/demo.h"
#include "net/http_client.h"

namespace fleetlens {
namespace {

Result<uint64_t> ParseSeed(std::string_view text) {
  if (const auto seed = ParseNumber<uint64_t>(text)) return *seed;
  return Invalid("'{}' is not a whole number, like 7", text);
}

Result<std::string> ParseWriteUrl(std::string_view text) {
  ASSIGN_OR_RETURN(const Url url, ParseUrl(std::string(text)));
  if (url.path == "/")
    return Invalid("'{}' has no path; Prometheus's ends in /api/v1/write", WithoutQuery(url.display));
  return std::string(text);
}

std::vector<Setting> DemoSettings(demo::DemoOptions& options) {
  std::vector<Setting> settings = {
      ScalarSetting({"listen", "ADDR", "The server's address (default 127.0.0.1:8470)"}, options.listen,
                    ParseListenAddress),
      ScalarSetting({"data", "DIR", "A new folder, or an earlier demo's (default a temporary one)"},
                    options.data_folder, ParseText),
      ScalarSetting({"seed", "N", "Which cluster to simulate (default 1)"}, options.seed, ParseSeed),
      ScalarSetting({"push", "URL", "Send the live samples to this remote write URL too"},
                    options.push.remote.url, ParseWriteUrl),
      ScalarSetting({"token-file", "FILE", "The token for the URL of --push"}, options.push.remote.token_file,
                    ParseText),
      ScalarSetting({"external-url", "URL", "Where people reach the demo, as through a proxy"},
                    options.external_url, ParseExternalUrl),
  };
  std::ranges::move(AccessSettings(options.access), std::back_inserter(settings));
  return settings;
}

bool IsStopSignalPending() {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGTERM) == 1;
}

std::string Welcome(const ListenAddress& address, std::string_view base_path) {
  return fmt::format(
      "The demo is ready. Its cluster is SIMULATED: every node, job, fault and price is made up.\n"
      "Open http://{0}{1}/ in a browser, or try in another terminal:\n\n"
      "  export FLEETLENS_SERVER=http://{0}\n"
      "  fleetlens alerts\n"
      "  fleetlens waste\n"
      "  fleetlens jobs --state running\n"
      "  fleetlens node a100-st-9\n\n"
      "Ctrl-C stops it.\n",
      FormatListenAddress(LocallyReachable(address)), base_path);
}

Status RunDemo(const Arguments& arguments) {
  demo::DemoOptions options;
  RETURN_IF_ERROR(ApplyFlags(DemoSettings(options), arguments));
  if (options.push.remote.url.empty() && !options.push.remote.token_file.empty()) {
    return Invalid("--token-file is for the URL of --push, and there is none");
  }
  RETURN_IF_ERROR(CheckAccessOptions(options.access, options.listen.host));
  // Its data is made up, so on loopback a proxy may show it too.
  if (!options.access.readers_chosen()) options.access.anonymous = true;
  (void)std::signal(SIGPIPE, SIG_IGN);
  BlockStopSignals();
  ASSIGN_OR_RETURN(const auto running, demo::Demo::Start(options, IsStopSignalPending));
  if (running) {
    RETURN_IF_ERROR(Print(Welcome(running->address(), options.access.base_path)));
    WaitForStopSignal();
  }
  LogInfo("stopping");
  return {};
}

}  // namespace

CommandSpec DemoCommand() {
  demo::DemoOptions unused;
  std::vector<Flag> flags;
  for (Setting& setting : DemoSettings(unused)) flags.push_back(std::move(setting.flag));
  return {.name = "demo",
          .summary = "Run a server on a simulated cluster, with three days of history",
          .flags = std::move(flags),
          .examples =
              "  fleetlens demo\n"
              "  fleetlens demo --seed 7 --push http://127.0.0.1:9090/api/v1/write",
          .run = RunDemo};
}

}  // namespace fleetlens
