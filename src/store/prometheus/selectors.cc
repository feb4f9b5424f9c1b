#include "store/prometheus/selectors.h"

#include <algorithm>

#include "store/series/ingest.h"

namespace fleetlens {

std::vector<const SignalRow*> RowsOf(std::span<const Signal> signals, bool stock) {
  std::vector<const SignalRow*> rows;
  for (const SignalRow& row : SignalTable()) {
    const bool wanted = signals.empty() || std::ranges::count(signals, row.signal) > 0;
    if (wanted && (row.priority == Priority::kStock) == stock) rows.push_back(&row);
  }
  return rows;
}

Selector SelectRows(std::span<const SignalRow* const> rows) {
  std::vector<std::string> metrics;
  for (const SignalRow* row : rows) metrics.emplace_back(row->metric);
  Selector selector = {{std::string(kMetricNameLabel), "=~", AnyOf(metrics)}};
  if (rows.front()->priority == Priority::kStock)
    selector.push_back({"job", "!=", std::string(kAgentJobLabel)});
  return selector;
}

Selector NamedBy(Selector selector, std::string_view label, std::span<const std::string> hosts) {
  for (const std::string_view earlier : kNodeLabels) {
    if (earlier == label) break;
    selector.push_back({std::string(earlier), "=", ""});
  }
  if (hosts.empty()) {
    selector.push_back({std::string(label), "!=", ""});
  } else if (label == kNodeLabels.front()) {
    selector.push_back({std::string(label), "=~", AnyOf(hosts)});
  } else {
    // With a domain or a port, or in the brackets of an IPv6 address.
    selector.push_back({std::string(label), "=~", fmt::format(R"(\[?({})([.:\]].*)?)", AnyOf(hosts))});
  }
  return selector;
}

std::vector<Selector> Heartbeats() {
  const auto named = [](std::string metric) {
    return Matcher{std::string(kMetricNameLabel), "=", std::move(metric)};
  };
  const Matcher not_ours{"job", "!=", std::string(kAgentJobLabel)};
  return {{named("fleetlens_node_info")},
          {named("node_memory_MemTotal_bytes"), not_ours},
          {named("DCGM_FI_DEV_FB_USED"), not_ours, {"gpu", "=~", "0|"}},
          {named("neuron_hardware_info"), not_ours}};
}

}  // namespace fleetlens
