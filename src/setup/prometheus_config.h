// A prometheus.yml that follows the cluster as it scales.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "setup/urls.h"

namespace fleetlens::setup {

constexpr std::string_view kAgentExporter = "agent";

// Something to scrape on every node: our agent, or a stock exporter.
struct Exporter {
  std::string name;
  uint16_t port = 0;
};

// "dcgm", or "dcgm=9401". Any name will do with a port.
Result<Exporter> ParseExporter(std::string_view text);

// Where fleetlens sends samples by itself, as far as that is known.
struct OwnRoutes {
  std::vector<std::string> agent_targets;
  std::vector<std::string> server_targets;
  bool server_reads_prometheus = false;
  uint16_t server_port = 0;
};

struct PrometheusOptions {
  bool agent_mode = false;
  std::string cluster;
  Duration interval = 15s;

  BaseUrl server;
  std::string token_file;  // To read from the server; empty if it needs none.
  std::string ca_file;     // For the server and the nodes.
  bool scrape_server = true;

  std::vector<Exporter> exporters;
  bool nodes_use_tls = false;

  std::vector<std::string> rule_files;
  std::vector<BaseUrl> alertmanagers;

  std::string write_token_file;  // If set, the nodes' signals go to the server.
  std::optional<BaseUrl> workspace;
  std::string workspace_region;

  OwnRoutes own;
};

// Refuses what Prometheus would, and whatever would make a series arrive twice.
Result<std::string> PrometheusConfig(const PrometheusOptions& options);

// Where fleetlens pushes to something that may be this very Prometheus, whose address is not known here.
std::vector<std::string> WarningsOfRoutes(const PrometheusOptions& options);

}  // namespace fleetlens::setup
