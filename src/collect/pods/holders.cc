#include "collect/pods/holders.h"

#include <algorithm>

#include "base/text.h"

namespace fleetlens {
namespace {

constexpr Metric kUnmatchedDevices =
    Gauge("fleetlens_kubelet_unmatched_devices",
          "Accelerators that containers were given, and the agent cannot place.");

constexpr size_t kPartLabels = 4;  // Those that AddEqualParts puts last.

void AddEqualParts(const Metric& metric, std::vector<Label>& labels, double whole, const Holders& holders,
                   std::string_view shared_by, MetricSet& out) {
  const size_t own = labels.size();
  for (const kube::ContainerName& holder : holders) {
    labels.insert(labels.end(), {{"container", holder.container},
                                 {"namespace", holder.pod_namespace},
                                 {"pod", holder.pod},
                                 {"shared_by", shared_by}});
    out.Add(metric, labels, whole / static_cast<double>(holders.size()));
    labels.resize(own);
  }
}

bool HasPartialShares(const MetricSet& metrics, std::string_view name) {
  const MetricSet::Family* shares = metrics.Find(name);
  return shares != nullptr &&
         std::ranges::any_of(shares->samples, [](const auto& share) { return share.value < 1; });
}

}  // namespace

void AddForHolders(const Metric& metric, std::vector<Label>& labels, double value, Figure figure,
                   const Holders& holders, MetricSet& out) {
  const bool shared = holders.size() > 1;
  if (holders.empty() || (shared && figure == Figure::kState)) {
    out.Add(metric, labels, value);
  } else {
    AddEqualParts(metric, labels, value, holders, shared ? std::to_string(holders.size()) : "", out);
  }
}

void AddShares(const Metric& metric, std::vector<Label>& labels, const Holders& holders, MetricSet& out) {
  AddEqualParts(metric, labels, 1, holders, "", out);
}

void AddUnmatched(const std::map<std::string, int>& unmatched, MetricSet& out) {
  for (const auto& [resource, count] : unmatched) out.Add(kUnmatchedDevices, {{"resource", resource}}, count);
}

bool JoinSharedParts(const MetricSet& metrics, MetricSet& whole) {
  if (!HasPartialShares(metrics, kGpuPodShareName) && !HasPartialShares(metrics, kCorePodShareName))
    return false;
  std::vector<Label> labels;
  for (const MetricSet::Family& family : metrics.families()) {
    // The parts of an amount follow one another, so the first speaks for the next few.
    for (size_t i = 0, parts = 1; i < family.samples.size(); i += parts) {
      const MetricSet::Sample& sample = family.samples[i];
      metrics.GetLabels(sample, labels);
      const bool shared = family.own && labels.size() >= kPartLabels && labels.back().name == "shared_by";
      parts = shared ? std::max<size_t>(ParseNumber<size_t>(labels.back().value).value_or(1), 1) : 1;
      if (shared) labels.resize(labels.size() - kPartLabels);
      whole.Add({family.name, family.type, family.help}, labels, sample.value * static_cast<double>(parts),
                sample.part);
    }
  }
  return true;
}

}  // namespace fleetlens
