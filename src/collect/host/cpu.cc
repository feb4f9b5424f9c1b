#include <algorithm>
#include <array>
#include <map>

#include "collect/host/host.h"
#include "collect/host/node_total.h"

namespace fleetlens {
namespace {

constexpr Metric kSeconds = Counter("node_cpu_seconds_total", "Time that each CPU has spent in each mode.");
constexpr Metric kGuestSeconds =
    Counter("node_cpu_guest_seconds_total", "The part of user and nice time that ran virtual machines.");
constexpr Metric kBusySeconds = Counter("fleetlens_node_cpu_busy_seconds_total",
                                        "Time that all CPUs have worked since the agent started.");

struct Column {
  const Metric* metric;
  std::string_view mode;
  bool busy = false;
};

constexpr auto kColumns = std::to_array<Column>({
    {&kSeconds, "user", true},
    {&kSeconds, "nice", true},
    {&kSeconds, "system", true},
    {&kSeconds, "idle"},
    {&kSeconds, "iowait"},
    {&kSeconds, "irq", true},
    {&kSeconds, "softirq", true},
    {&kSeconds, "steal"},
    {&kGuestSeconds, "user"},
    {&kGuestSeconds, "nice"},
});
constexpr size_t kIdleColumn = 3;
constexpr size_t kFewestColumns = 8;

constexpr uint64_t kTicksPerSecond = 100;  // USER_HZ.
constexpr uint64_t kResetTicks = 3 * kTicksPerSecond;

using Ticks = std::array<uint64_t, kColumns.size()>;

// The kernel's idle and iowait times can step back a little, which rate() would take for a reset. Like
// node_exporter we hold each at its highest, unless idle falls so far that the CPU must have been replugged.
void HoldHighest(std::span<const uint64_t> fresh, Ticks& held) {
  if (fresh[kIdleColumn] + kResetTicks <= held[kIdleColumn]) held = {};
  for (size_t i = 0; i < fresh.size(); ++i) held[i] = std::max(held[i], fresh[i]);
}

class CpuCollector final : public Collector {
 public:
  CpuCollector(const Roots& roots, ReadBuffer& buffer, std::shared_ptr<Handover> stat)
      : file_(JoinPath(roots.procfs, "stat"), buffer, Records::kShort), stat_(std::move(stat)) {}

  Status Collect(Time now, MetricSet& out) override {
    ASSIGN_OR_RETURN(const std::string_view text, file_.Read());
    stat_->Leave(now, text);
    Status status = file_.ForEachLineOf(text, [&](std::string_view line) { return AddLine(line, out); });
    if (const auto ticks = busy_.EndReading()) out.Add(kBusySeconds, *ticks / kTicksPerSecond);
    return status;
  }

 private:
  bool AddLine(std::string_view line, MetricSet& out) {
    std::string_view cpu = TakeWord(line);
    if (!ConsumePrefix(cpu, "cpu") || cpu.empty()) return true;
    Ticks storage;
    const auto fresh = ParseColumns(line, storage);
    const auto number = ParseNumber<uint16_t>(cpu);
    if (!number || fresh.size() < kFewestColumns) return false;

    Ticks& ticks = held_[*number];
    HoldHighest(fresh, ticks);
    uint64_t busy = 0;
    for (size_t i = 0; i < fresh.size(); ++i) {
      const Column& column = kColumns[i];
      const double seconds = static_cast<double>(ticks[i]) / kTicksPerSecond;
      out.Add(*column.metric, {{"cpu", cpu}, {"mode", column.mode}}, seconds);
      if (column.busy) busy += ticks[i];
    }
    busy_.Observe(cpu, busy);
    return true;
  }

  KernelFile file_;
  std::shared_ptr<Handover> stat_;
  std::map<uint16_t, Ticks> held_;
  NodeTotal busy_;
};

}  // namespace

std::unique_ptr<Collector> MakeCpuCollector(const Roots& roots, ReadBuffer& buffer,
                                            std::shared_ptr<Handover> stat) {
  return std::make_unique<CpuCollector>(roots, buffer, std::move(stat));
}

}  // namespace fleetlens
