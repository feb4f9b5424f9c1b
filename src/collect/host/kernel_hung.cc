#include "collect/host/host.h"
#include "collect/host/proc_file.h"

namespace fleetlens {
namespace {

constexpr Metric kTotal =
    Counter("node_kernel_hung_tasks_total", "Times that the kernel has found a task hung.");
constexpr Metric kForDashboard =
    Counter("node_kernel_hung_tasks", "The same count, as the Node Exporter Full dashboard names it.");

class KernelHungCollector final : public Collector {
 public:
  KernelHungCollector(const Roots& roots, ReadBuffer& buffer)
      : file_(roots, "sys/kernel/hung_task_detect_count", buffer) {}

  Status Collect(Time now, MetricSet& out) override {
    return file_.ParseLine(now, [&](std::string_view line) {
      const auto count = ParseNumber<uint64_t>(line);
      if (!count) return false;
      for (const Metric& metric : {kTotal, kForDashboard}) out.Add(metric, static_cast<double>(*count));
      return true;
    });
  }

 private:
  ProcFile file_;
};

}  // namespace

std::unique_ptr<Collector> MakeKernelHungCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<KernelHungCollector>(roots, buffer);
}

}  // namespace fleetlens
