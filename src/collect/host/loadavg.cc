#include <array>
#include <cmath>

#include "collect/host/host.h"

namespace fleetlens {
namespace {

constexpr std::array kColumns = {
    Gauge("node_load1", "Load average over 1 minute."),
    Gauge("node_load5", "Load average over 5 minutes."),
    Gauge("node_load15", "Load average over 15 minutes."),
};

bool AddLine(std::string_view line, MetricSet& out) {
  for (const Metric& metric : kColumns) {
    const auto load = ParseNumber<double>(TakeWord(line));
    if (!load || !std::isfinite(*load) || *load < 0) return false;
    out.Add(metric, *load);
  }
  return true;
}

class LoadavgCollector final : public Collector {
 public:
  LoadavgCollector(const Roots& roots, ReadBuffer& buffer)
      : file_(JoinPath(roots.procfs, "loadavg"), buffer, Records::kShort) {}

  Status Collect(Time, MetricSet& out) override {
    int lines = 0;
    return file_.ForEachLine([&](std::string_view line) { return ++lines == 1 && AddLine(line, out); });
  }

 private:
  KernelFile file_;
};

}  // namespace

std::unique_ptr<Collector> MakeLoadavgCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<LoadavgCollector>(roots, buffer);
}

}  // namespace fleetlens
