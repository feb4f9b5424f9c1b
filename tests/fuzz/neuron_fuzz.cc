// neuron-monitor's stream, through the splitter and the report into series, and its config file. The parts
// are the stream and the config.
#include <cmath>

#include "base/json.h"
#include "collect/neuron/inbox.h"
#include "fuzz/fuzz.h"

namespace fleetlens {
namespace {

std::vector<std::string> ReportsIn(const std::vector<std::string_view>& pieces) {
  std::vector<std::string> reports;
  neuron::ReportSplitter splitter([&](std::string_view report) {
    reports.emplace_back(report);
    return true;
  });
  for (const std::string_view piece : pieces) splitter.Append(piece);
  splitter.End();
  return reports;
}

}  // namespace

void Fuzz(std::string_view input) {
  const std::vector<std::string> parts = Parts(input, 2);
  const std::string_view stream = parts[0];
  Require(ReportsIn({stream}) == ReportsIn(Pieces(stream)), "the reports are the same in pieces");

  auto selection = neuron::ParseSelection(parts[1]);
  if (!Accepted(selection)) selection = neuron::Selection::Everything();
  Require(Document::Parse(neuron::MonitorConfig(*selection)).has_value(), "the monitor's config is JSON");

  neuron::Inbox inbox(*selection, /*unfiltered=*/true);
  inbox.Append(stream);
  inbox.EndStream();
  const kube::DeviceGrants grants = {{{"team", "a", "main"}, "aws.amazon.com/neuron", "0"},
                                     {{"team", "b", "main"}, "aws.amazon.com/neuroncore", "1"}};
  MetricSet metrics;
  // The inbox goes by the real clock.
  Accepted(inbox.Collect(Now(), [](uint32_t pid) { return std::to_string(pid % 2); }, grants, metrics));
  for (const MetricSet::Family& family : metrics.families()) {
    const bool is_share = family.name.ends_with("_utilization_ratio");
    for (const MetricSet::Sample& sample : family.samples) {
      Require(std::isfinite(sample.value) && sample.value >= 0 && (!is_share || sample.value <= 1),
              "a reading is in range");
    }
  }
}

}  // namespace fleetlens
