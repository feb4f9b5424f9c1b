#include <algorithm>

#include "base/text.h"
#include "cli/config/config.h"
#include "cli/config/setting.h"
#include "cli/generate/generators.h"
#include "cli/generate/output.h"
#include "setup/prometheus_config.h"
#include "slurm/conf.h"

namespace fleetlens {
namespace {

struct ScrapeChoices {
  setup::PrometheusOptions options;
  std::vector<std::string> scrape;
  std::string region;
  uint16_t agent_port = 0;
};

Result<bool> ParseAgentMode(std::string_view text) {
  const std::string mode = ToLower(text);
  if (mode != "server" && mode != "agent") return Invalid("'{}' is no mode; choose server or agent", text);
  return mode == "agent";
}

Result<Duration> ParseScrapeInterval(std::string_view text) {
  ASSIGN_OR_RETURN(const Duration interval, ParseDuration(text));
  // Prometheus forgets a series after 5 minutes, and one scrape may fail.
  if (interval < 100ms || interval > 2min) return Invalid("'{}' is not between 100ms and 2m", text);
  return interval;
}

std::vector<Setting> ScrapeSettings(ScrapeChoices& choices) {
  setup::PrometheusOptions& options = choices.options;
  return {
      ScalarSetting({"mode", "MODE", "server (the default), or agent, which only scrapes and sends"},
                    options.agent_mode, ParseAgentMode),
      ScalarSetting(
          {"server", "URL", "Where Prometheus reaches the server (default its address on this machine)"},
          options.server, setup::ParseBaseUrl),
      ScalarSetting(
          {"token-file", "FILE", "Where Prometheus finds the viewer's token, if the server asks for one"},
          options.token_file, ParseText),
      ScalarSetting({"ca-file", "FILE", "Where Prometheus finds the authorities of the server and the nodes"},
                    options.ca_file, ParseText),
      ScalarSetting({"cluster-name", "NAME", "The cluster's name, as the server has it (default Slurm's)"},
                    options.cluster, ParseText),
      ScalarSetting({"interval", "TIME", "How often to scrape (default 15s)"}, options.interval,
                    ParseScrapeInterval),
      NamesSetting({"scrape", "NAMES",
                    "On each node: agent (the default); node, dcgm, efa, neuron; NAME=PORT; or none"},
                   choices.scrape),
      ScalarSetting({"node-tls", "BOOL", "Scrape the nodes with HTTPS (default as the agents of --config)"},
                    options.nodes_use_tls, ParseSwitch),
      ScalarSetting(
          {"scrape-server", "BOOL", "False where the server pushes to this Prometheus (default true)"},
          options.scrape_server, ParseSwitch),
      ListSetting({"rule-file", "FILE", "Load these rules, as from 'generate rules'; may be repeated"},
                  options.rule_files, ParseText),
      ListSetting({"alertmanager", "URL", "Send the rules' alerts here; may be repeated"},
                  options.alertmanagers, setup::ParseBaseUrl),
      ScalarSetting(
          {"feed-server", "FILE", "Send the nodes' signals to the server, with this copy of agent.token"},
          options.write_token_file, ParseText),
      ScalarSetting({"managed-prometheus", "URL", "Send everything to this workspace, with SigV4"},
                    options.workspace, setup::ParsePrometheusUrl),
      ScalarSetting({"aws-region", "REGION", "The workspace's region, where its URL has none"},
                    choices.region, ParseText),
  };
}

std::vector<std::string> UrlsOf(const std::vector<PushTarget>& targets) {
  std::vector<std::string> urls;
  urls.reserve(targets.size());
  for (const PushTarget& target : targets) urls.push_back(target.remote.url);
  return urls;
}

Result<ScrapeChoices> DefaultsFromConfig(const Arguments& arguments) {
  Arguments file;
  if (arguments.Has("config")) file.flags["config"] = arguments.Values("config");
  ASSIGN_OR_RETURN(const Config head, LoadConfig(Program::kServer, file));
  ASSIGN_OR_RETURN(const Config node, LoadConfig(Program::kAgent, file));
  const ServerOptions& server = head.server;
  ScrapeChoices choices{.scrape = {std::string(setup::kAgentExporter)}, .agent_port = node.agent.listen.port};
  setup::PrometheusOptions& options = choices.options;
  ASSIGN_OR_RETURN(options.server,
                   setup::ParseBaseUrl(fmt::format("{}://{}{}", server.tls.scheme(),
                                                   FormatListenAddress(LocallyReachable(server.listen)),
                                                   server.access.base_path)));
  options.cluster = server.slurm.cluster.empty() ? node.agent.cluster : server.slurm.cluster;
  if (options.cluster.empty() && !arguments.Has("cluster-name")) {
    if (const auto conf = slurm::FindConf(server.slurm.client.conf_path))
      options.cluster = slurm::ReadConf(*conf).value_or(slurm::ClusterSettings()).name;
  }
  options.nodes_use_tls = node.agent.tls.enabled();
  options.own = {UrlsOf(node.agent.push), UrlsOf(server.outputs.remote_write),
                 !server.prometheus.remote.url.empty(), server.listen.port};
  return choices;
}

Status ChooseExporters(const Arguments& arguments, ScrapeChoices& choices) {
  if (choices.scrape.size() == 1 && ToLower(choices.scrape.front()) == "none") return {};
  for (const std::string& text : choices.scrape) {
    if (ToLower(text) == "none") return Invalid("--scrape: 'none' cannot go with others");
    auto exporter = setup::ParseExporter(text);
    if (!exporter) return Wrap("--scrape", exporter.error());
    if (exporter->name == setup::kAgentExporter && !text.contains('=')) exporter->port = choices.agent_port;
    // The agents' certificates say nothing of the stock exporters.
    if (exporter->name != setup::kAgentExporter && !arguments.Has("node-tls"))
      choices.options.nodes_use_tls = false;
    choices.options.exporters.push_back(*std::move(exporter));
  }
  return {};
}

Status RunGeneratePrometheus(const Arguments& arguments) {
  ASSIGN_OR_RETURN(ScrapeChoices choices, DefaultsFromConfig(arguments));
  RETURN_IF_ERROR(ApplyFlags(ScrapeSettings(choices), arguments));
  RETURN_IF_ERROR(ChooseExporters(arguments, choices));
  setup::PrometheusOptions& options = choices.options;
  if (options.workspace) {
    ASSIGN_OR_RETURN(options.workspace_region, setup::SigningRegion(*options.workspace, choices.region));
    if (options.workspace_region.empty()) {
      return Invalid("'{}' is not a workspace's own URL; if it leads to one, add --aws-region",
                     options.workspace->text());
    }
  }
  ASSIGN_OR_RETURN(std::string config, setup::PrometheusConfig(options));
  RETURN_IF_ERROR(EmitFile(arguments, {"prometheus.yml", std::move(config)}));
  for (const std::string& warning : setup::WarningsOfRoutes(options)) PrintNote(warning);
  if (options.token_file.empty() && !IsLoopback(options.server.host))
    PrintNote(
        "unless the server lets anyone read, add --token-file, with the path of a copy of viewer.token");
  return {};
}

}  // namespace

CommandSpec GeneratePrometheusCommand() {
  std::vector<Flag> flags = {
      {"config", "FILE", "The config of fleetlens, for defaults and to keep series from arriving twice"}};
  ScrapeChoices unused;
  for (const Setting& setting : ScrapeSettings(unused)) flags.push_back(setting.flag);
  return {
      .name = "prometheus",
      .summary = "A prometheus.yml whose targets follow the cluster",
      .flags = WithFileOutput(std::move(flags)),
      .examples =
          "  fleetlens generate prometheus --rule-file fleetlens-rules.yml --alertmanager http://head:9093\n"
          "  fleetlens generate prometheus --mode agent --scrape node,dcgm --feed-server agent.token",
      .run = RunGeneratePrometheus};
}

}  // namespace fleetlens
