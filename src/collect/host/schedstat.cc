// https://docs.kernel.org/scheduler/sched-stats.html
#include <array>

#include "collect/host/host.h"
#include "collect/host/proc_file.h"

namespace fleetlens {
namespace {

constexpr Metric kRunning =
    Counter("node_schedstat_running_seconds_total", "Time that tasks have run on the CPU.");
constexpr Metric kWaiting =
    Counter("node_schedstat_waiting_seconds_total", "Time that tasks have waited for the CPU.");
constexpr Metric kSlices = Counter("node_schedstat_timeslices_total", "Time slices that the CPU has run.");

constexpr double kNanosPerSecond = 1e9;

bool AddLine(std::string_view line, MetricSet& out) {
  if (!ConsumePrefix(line, "cpu")) return true;
  const std::string_view cpu = TakeWord(line);
  std::array<uint64_t, 9> columns{};
  if (!IsDigits(cpu) || ParseColumns(line, columns).size() < columns.size()) return false;
  out.Add(kRunning, {{"cpu", cpu}}, static_cast<double>(columns[6]) / kNanosPerSecond);
  out.Add(kWaiting, {{"cpu", cpu}}, static_cast<double>(columns[7]) / kNanosPerSecond);
  out.Add(kSlices, {{"cpu", cpu}}, static_cast<double>(columns[8]));
  return true;
}

class SchedstatCollector final : public Collector {
 public:
  SchedstatCollector(const Roots& roots, ReadBuffer& buffer)
      : file_(roots, "schedstat", buffer, Records::kAnySize) {}

  Status Collect(Time now, MetricSet& out) override {
    return file_.ForEachLine(now, [&](std::string_view line) { return AddLine(line, out); });
  }

 private:
  ProcFile file_;
};

}  // namespace

std::unique_ptr<Collector> MakeSchedstatCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<SchedstatCollector>(roots, buffer);
}

}  // namespace fleetlens
