#include "setup/prometheus_config.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "base/utf8.h"
#include "model/signal_table.h"
#include "net/http_client.h"
#include "setup/files.h"

namespace fleetlens::setup {
namespace {

constexpr auto kUsualPorts = std::to_array<std::pair<std::string_view, uint16_t>>(
    {{kAgentExporter, 9470}, {"node", 9100}, {"dcgm", 9400}, {"efa", 9109}, {"neuron", 8000}});

bool Scrapes(const PrometheusOptions& options, std::string_view exporter) {
  return std::ranges::count(options.exporters, exporter, &Exporter::name) > 0;
}

Status CheckExporters(const PrometheusOptions& options) {
  std::set<std::string_view> names;
  std::set<uint16_t> ports;
  for (const Exporter& exporter : options.exporters) {
    if (!names.insert(exporter.name).second) return Invalid("--scrape names {} twice", exporter.name);
    if (!ports.insert(exporter.port).second) {
      return Invalid("--scrape has port {} twice, so its series would arrive twice; name it once",
                     exporter.port);
    }
  }
  if (Scrapes(options, kAgentExporter) && options.exporters.size() > 1) {
    return Invalid(
        "the agent has the stock exporters' series, so they would arrive twice; scrape either, and let the "
        "agent's --exporter pass on what it lacks");
  }
  return {};
}

Status CheckMode(const PrometheusOptions& options) {
  if (!options.agent_mode) return {};
  if (!options.rule_files.empty() || !options.alertmanagers.empty()) {
    return Invalid(
        "in agent mode Prometheus runs no rules; leave out --rule-file and --alertmanager, and load the "
        "rules "
        "where the samples go");
  }
  if (options.write_token_file.empty() && !options.workspace)
    return Invalid("in agent mode Prometheus keeps nothing; add --managed-prometheus or --feed-server");
  return {};
}

bool Reaches(const std::vector<std::string>& targets, const BaseUrl& place) {
  return std::ranges::any_of(targets, [&](const std::string& target) {
    // One workspace has several hosts, for FIPS and for VPC endpoints.
    if (const std::string id = WorkspaceId(place.path); !id.empty()) return WorkspaceId(target) == id;
    return ParsePrometheusUrl(target).value_or(BaseUrl()).text() == place.text();
  });
}

// Agents often know the server by another name than Prometheus does.
bool IsOurServer(const std::string& target, const PrometheusOptions& options) {
  return Reaches({target}, options.server) ||
         ParseBaseUrl(target).value_or(BaseUrl()).port == std::to_string(options.own.server_port);
}

Status CheckRoutes(const PrometheusOptions& options) {
  const OwnRoutes& own = options.own;
  const bool feeds = !options.write_token_file.empty();
  const bool nodes = !options.exporters.empty();
  const bool agents_feed = std::ranges::any_of(
      own.agent_targets, [&](const std::string& target) { return IsOurServer(target, options); });
  if (!nodes && !options.scrape_server)
    return Invalid("that leaves nothing to scrape; name something in --scrape");
  if (feeds && !nodes) return Invalid("--feed-server sends the nodes' series, and --scrape names none");
  if (feeds && own.server_reads_prometheus)
    return Invalid("the server reads its series from a Prometheus, and keeps none; leave out --feed-server");
  if (feeds && agents_feed)
    return Invalid("the agents push to the server, so series would arrive twice; leave out --feed-server");
  if (!options.workspace) return {};
  if (nodes && Reaches(own.agent_targets, *options.workspace))
    return Invalid("the agents push to that workspace, so series would arrive twice; use --scrape none");
  if (Reaches(own.server_targets, *options.workspace) && (options.scrape_server || feeds || agents_feed)) {
    return Invalid(
        "the server sends its own series and those that it receives to that workspace, so they would arrive "
        "twice; take the workspace out of the server's remote_write, or leave out --managed-prometheus");
  }
  return {};
}

// Prometheus takes no fractions.
std::string PrometheusDuration(Duration duration) {
  return duration % 1s == 0s ? fmt::format("{}s", duration / 1s) : fmt::format("{}ms", duration.count());
}

std::string TrustKeys(const PrometheusOptions& options, std::string_view indent) {
  if (options.ca_file.empty()) return "";
  return fmt::format("{0}tls_config:\n{0}  ca_file: {1}\n", indent, YamlString(options.ca_file));
}

// The token is the server's alone, so this goes nowhere else.
std::string ServerKeys(const PrometheusOptions& options, const std::string& token_file,
                       std::string_view indent) {
  std::string keys = options.server.scheme == "https" ? TrustKeys(options, indent) : "";
  if (token_file.empty()) return keys;
  // The type is the default, but Prometheus 2.42 does not fill it in for http_sd.
  return keys + fmt::format("{0}authorization:\n{0}  type: Bearer\n{0}  credentials_file: {1}\n", indent,
                            YamlString(token_file));
}

std::string NodeJob(const PrometheusOptions& options, const Exporter& exporter) {
  const bool ours = exporter.name == kAgentExporter;
  std::string job = fmt::format("  - job_name: {}{}\n", kAgentJobLabel, ours ? "" : "-" + exporter.name);
  if (ours) job += "    honor_labels: true  # The agent knows its instance best.\n";
  if (options.nodes_use_tls) job += "    scheme: https\n" + TrustKeys(options, "    ");
  job += fmt::format(
      "    http_sd_configs:\n"
      "      - url: {}\n"
      "        refresh_interval: {}\n"
      "{}"
      "    relabel_configs:\n"
      "      # Addresses change as nodes come and go.\n"
      "      - source_labels: [node]\n"
      "        target_label: instance\n"
      "      - target_label: cluster\n"
      "        replacement: {}\n",
      YamlString(fmt::format("{}/api/v1/discovery?port={}", options.server.text(), exporter.port)),
      PrometheusDuration(std::min<Duration>(2 * options.interval, 1min)),
      ServerKeys(options, options.token_file, "        "),
      YamlString(ReplaceAll(options.cluster, "$", "$$")));
  if (exporter.name == "efa" && Scrapes(options, "node")) {
    job +=
        "    metric_relabel_configs:\n"
        "      # AWS's EFA exporter is built on node_exporter, and can have its series too.\n"
        "      - source_labels: [__name__]\n"
        "        regex: node_amazonefa_.*\n"
        "        action: keep\n";
  }
  return job;
}

std::string ServerJob(const PrometheusOptions& options) {
  return fmt::format(
      "  # Slurm, jobs, waste and findings.\n"
      "  - job_name: {}\n"
      "    scheme: {}\n"
      "    metrics_path: {}\n"
      "{}"
      "    static_configs:\n"
      "      - targets: [{}]\n"
      "        labels:\n"
      "          cluster: {}\n",
      kServerJobLabel, options.server.scheme, YamlString(options.server.path + "/metrics"),
      ServerKeys(options, options.token_file, "    "), YamlString(options.server.address()),
      YamlString(options.cluster));
}

std::string RuleKeys(const PrometheusOptions& options) {
  std::string keys;
  if (!options.rule_files.empty()) keys += "\nrule_files:\n";
  for (const std::string& file : options.rule_files) keys += fmt::format("  - {}\n", YamlString(file));
  if (!options.alertmanagers.empty()) keys += "\nalerting:\n  alertmanagers:\n";
  for (const BaseUrl& url : options.alertmanagers) {
    keys += fmt::format(
        "    - scheme: {}\n"
        "      path_prefix: {}\n"
        "      static_configs:\n"
        "        - targets: [{}]\n",
        url.scheme, YamlString(url.path + "/"), YamlString(url.address()));
  }
  return keys;
}

// A pattern for the names that the server keeps, one a line. In double quotes, a final backslash joins lines.
std::string KeepList(const PrometheusOptions& options) {
  std::set<std::string> names;
  for (const SignalRow& row : SignalTable()) {
    if (!Scrapes(options, kAgentExporter) || IsAgentSignal(row.metric)) names.emplace(row.metric);
  }
  return Join(std::vector(names.begin(), names.end()), "|\\\n          ");
}

std::string WriteToServer(const PrometheusOptions& options) {
  return fmt::format(
      "  # The fleetlens server gets what its reports need. No agent may push to it too.\n"
      "  - name: fleetlens\n"
      "    url: {}\n"
      "{}"
      "    metadata_config:\n"
      "      send: false\n"
      "    write_relabel_configs:\n"
      "      - source_labels: [job]\n"
      "        regex: {}\n"
      "        action: drop\n"
      "      - source_labels: [__name__]\n"
      "        action: keep\n"
      "        regex: \"{}\"\n",
      YamlString(options.server.text() + "/api/v1/write"),
      ServerKeys(options, options.write_token_file, "    "), kServerJobLabel, KeepList(options));
}

std::string WriteToWorkspace(const PrometheusOptions& options, const BaseUrl& workspace) {
  std::string target = fmt::format(
      "  # Neither the agents nor the server may send what is scraped here to this workspace too.\n"
      "  - name: managed-prometheus\n"
      "    url: {}\n"
      "    sigv4:  # Debian 12's build of Prometheus ignores this.\n"
      "      region: {}\n"
      "    queue_config:\n"
      "      max_samples_per_send: 1000\n"
      "      retry_on_http_429: true\n",
      YamlString(workspace.text() + "/api/v1/remote_write"), YamlString(options.workspace_region));
  if (!options.rule_files.empty()) {
    target +=
        "    write_relabel_configs:\n"
        "      # The workspace runs the rules of fleetlens itself.\n"
        "      - source_labels: [__name__, alertname]\n"
        "        regex: \"[a-z_]+:fleetlens_.+|ALERTS(_FOR_STATE)?;Fleetlens.+\"\n"
        "        action: drop\n";
  }
  return target;
}

}  // namespace

Result<Exporter> ParseExporter(std::string_view text) {
  const auto [given, port] = Cut(text, "=");
  const std::string name = ToLower(Trim(given));
  if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos)
    return Invalid("'{}' is not an exporter like dcgm or dcgm=9401", text);
  if (name == "server" || name == "slurm")
    return Invalid("the server is scraped anyway, and has Slurm's series; leave out '{}'", text);
  if (text.contains('=')) {
    const std::optional<uint16_t> number = ParseNumber<uint16_t>(Trim(port));
    if (number.value_or(0) == 0) return Invalid("'{}' is not a port from 1 to 65535", port);
    return Exporter{name, *number};
  }
  std::vector<std::string_view> names;
  for (const auto& [known, usual] : kUsualPorts) {
    if (known == name) return Exporter{name, usual};
    names.push_back(known);
  }
  return Invalid("'{}' needs its port, as in {}=9100; or else {}", name, name, Suggest(name, names));
}

Result<std::string> PrometheusConfig(const PrometheusOptions& options) {
  if (options.cluster.empty() || !IsValidUtf8(options.cluster))
    return Invalid("give the cluster's name, as the server has it, with --cluster-name");
  RETURN_IF_ERROR(CheckExporters(options));
  RETURN_IF_ERROR(CheckMode(options));
  RETURN_IF_ERROR(CheckRoutes(options));

  std::string config =
      "# From 'fleetlens generate prometheus'. Relative paths start at this file's folder.\n";
  if (options.agent_mode)
    config += "# Start Prometheus 3 with --agent, and Prometheus 2 with --enable-feature=agent.\n";
  config += fmt::format("global:\n  scrape_interval: {}\n", PrometheusDuration(options.interval));
  config += RuleKeys(options) + "\nscrape_configs:\n";
  for (const Exporter& exporter : options.exporters) config += NodeJob(options, exporter);
  if (options.scrape_server) config += ServerJob(options);
  if (!options.write_token_file.empty() || options.workspace) config += "\nremote_write:\n";
  if (!options.write_token_file.empty()) config += WriteToServer(options);
  if (options.workspace) config += WriteToWorkspace(options, *options.workspace);
  return config;
}

std::vector<std::string> WarningsOfRoutes(const PrometheusOptions& options) {
  std::vector<std::string> warnings;
  const auto warn = [&](const std::vector<std::string>& targets, std::string_view sender,
                        std::string_view cure) {
    for (const std::string& target : targets) {
      if (IsOurServer(target, options) || !WorkspaceId(target).empty()) continue;
      warnings.push_back(fmt::format("{} to {}; if that is this Prometheus, series will arrive twice, so {}",
                                     sender, WithoutQuery(ParseUrl(target).value_or(Url()).display), cure));
    }
  };
  if (!options.exporters.empty()) warn(options.own.agent_targets, "the agents push", "use --scrape none");
  warn(options.own.server_targets, "the server sends", "scrape only what it neither has nor receives");
  return warnings;
}

}  // namespace fleetlens::setup
