#include "server/metrics/copy_metrics.h"

#include <vector>

namespace fleetlens {

void CopyMetrics(const MetricSet& from, MetricSet& to) {
  std::vector<Label> labels;
  for (const MetricSet::Family& family : from.families()) {
    const Metric metric{family.name, family.type, family.help, !family.own};
    for (const MetricSet::Sample& sample : family.samples) {
      from.GetLabels(sample, labels);
      to.Add(metric, labels, sample.value, sample.part);
    }
  }
}

}  // namespace fleetlens
