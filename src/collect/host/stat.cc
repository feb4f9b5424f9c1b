#include <algorithm>
#include <array>

#include "collect/host/host.h"

namespace fleetlens {
namespace {

struct Row {
  std::string_view key;
  Metric metric;
};

constexpr auto kRows = std::to_array<Row>({
    {"intr", Counter("node_intr_total", "Interrupts handled.")},
    {"ctxt", Counter("node_context_switches_total", "Context switches.")},
    {"btime", Gauge("node_boot_time_seconds", "When the node booted, in Unix time.")},
    {"processes", Counter("node_forks_total", "Processes and threads created.")},
    {"procs_running", Gauge("node_procs_running", "Threads that are running or ready to.")},
    {"procs_blocked", Gauge("node_procs_blocked", "Threads that wait for I/O.")},
});

bool AddLine(std::string_view line, MetricSet& out) {
  const auto* row = std::ranges::find(kRows, TakeWord(line), &Row::key);
  if (row == kRows.end()) return true;
  const auto value = ParseNumber<uint64_t>(TakeWord(line));
  if (value) out.Add(row->metric, static_cast<double>(*value));
  return value.has_value();
}

class StatCollector final : public Collector {
 public:
  StatCollector(const Roots& roots, ReadBuffer& buffer, std::shared_ptr<Handover> stat)
      : file_(JoinPath(roots.procfs, "stat"), buffer, Records::kShort), stat_(std::move(stat)) {}

  Status Collect(Time now, MetricSet& out) override {
    const auto add = [&](std::string_view line) { return AddLine(line, out); };
    const std::optional<std::string_view> text = stat_->Take(now);
    return text ? file_.ForEachLineOf(*text, add) : file_.ForEachLine(add);
  }

 private:
  KernelFile file_;
  std::shared_ptr<Handover> stat_;
};

}  // namespace

std::unique_ptr<Collector> MakeStatCollector(const Roots& roots, ReadBuffer& buffer,
                                             std::shared_ptr<Handover> stat) {
  return std::make_unique<StatCollector>(roots, buffer, std::move(stat));
}

}  // namespace fleetlens
