#include "server/metrics/finding_metrics.h"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

namespace fleetlens {
namespace {

constexpr Metric kFindingCount = Gauge("fleetlens_findings", "Findings that are going on, silenced or not.");
constexpr Metric kFindingStart =
    Gauge("fleetlens_finding_start_timestamp_seconds", "When a finding that is going on began.");

void AddFindingCounts(std::span<const ClusterSnapshot::Trouble> troubles, MetricSet& out) {
  std::map<std::pair<FindingKind, Severity>, double> counts;
  for (const auto& [finding, job_id] : troubles) ++counts[{finding.kind, finding.severity}];
  for (const FindingKind kind : AllFindingKinds()) {
    for (const Severity severity : {Severity::kInfo, Severity::kWarning, Severity::kCritical})
      out.Add(kFindingCount, {{"kind", NameOf(kind)}, {"severity", NameOf(severity)}},
              counts[{kind, severity}]);
  }
}

}  // namespace

void AddFindingMetrics(const ClusterSnapshot& snapshot, const MetricLimits& limits, MetricSet& out) {
  AddFindingCounts(snapshot.findings, out);

  std::vector<const ClusterSnapshot::Trouble*> ranked;
  ranked.reserve(snapshot.findings.size());
  for (const ClusterSnapshot::Trouble& trouble : snapshot.findings) ranked.push_back(&trouble);
  std::ranges::sort(ranked, {}, [](const ClusterSnapshot::Trouble* trouble) {
    const Finding& finding = trouble->finding;
    return std::tuple(-std::to_underlying(finding.severity), finding.span.from, finding.id);
  });

  // Two can have the same labels, as when a node's old and new instance have the same fault.
  std::set<std::array<std::string_view, 6>> added;
  for (const ClusterSnapshot::Trouble* trouble : ranked) {
    if (added.size() == limits.findings) break;
    const auto& [finding, job_id] = *trouble;
    const std::string_view topic = LabelText(finding.topic);
    if (!added
             .insert({NameOf(finding.kind), NameOf(finding.severity), finding.node, job_id, finding.device,
                      topic})
             .second)
      continue;
    const std::string index = finding.device_index ? std::to_string(*finding.device_index) : "";
    out.Add(kFindingStart,
            {{"kind", NameOf(finding.kind)},
             {"severity", NameOf(finding.severity)},
             {"node", finding.node},
             {"job_id", job_id},
             {"device", finding.device},
             {"device_index", index},
             {"topic", topic}},
            Seconds(finding.span.from.time_since_epoch()));
  }
  AddOmitted("findings", snapshot.findings.size() - added.size(), out);
}

}  // namespace fleetlens
