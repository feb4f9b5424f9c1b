// https://docs.kernel.org/accounting/psi.html
#include "collect/host/host.h"
#include "collect/host/proc_file.h"

namespace fleetlens {
namespace {

constexpr double kMicrosPerSecond = 1e6;

struct Resource {
  // A metric without a name is for a line that means nothing for the node as a whole.
  Metric some;
  Metric full;
};

constexpr Resource kCpu = {
    .some = Counter("node_pressure_cpu_waiting_seconds_total", "Time in which some task waited for a CPU.")};
constexpr Resource kIo = {
    Counter("node_pressure_io_waiting_seconds_total", "Time in which some task waited for I/O."),
    Counter("node_pressure_io_stalled_seconds_total", "Time in which all busy tasks waited for I/O.")};
constexpr Resource kMemory = {
    Counter("node_pressure_memory_waiting_seconds_total", "Time in which some task waited for memory."),
    Counter("node_pressure_memory_stalled_seconds_total", "Time in which all busy tasks waited for memory.")};
constexpr Resource kIrq = {
    .full = Counter("node_pressure_irq_stalled_seconds_total", "Time that interrupts took from tasks.")};

Status Add(Time now, ProcFile& file, const Resource& resource, MetricSet& out) {
  return file.ForEachLine(now, [&](std::string_view line) {
    const std::string_view kind = TakeWord(line);
    const auto micros = ParseNumber<uint64_t>(Cut(line, "total=").second);
    if (!micros || (kind != "some" && kind != "full")) return false;
    const Metric& metric = kind == "some" ? resource.some : resource.full;
    if (!metric.name.empty()) out.Add(metric, static_cast<double>(*micros) / kMicrosPerSecond);
    return true;
  });
}

class PressureCollector final : public Collector {
 public:
  PressureCollector(const Roots& roots, ReadBuffer& buffer)
      : cpu_(roots, "pressure/cpu", buffer),
        io_(roots, "pressure/io", buffer),
        memory_(roots, "pressure/memory", buffer),
        irq_(roots, "pressure/irq", buffer) {}

  Status Collect(Time now, MetricSet& out) override {
    return Combine({Add(now, cpu_, kCpu, out), Add(now, io_, kIo, out), Add(now, memory_, kMemory, out),
                    Add(now, irq_, kIrq, out)});
  }

 private:
  ProcFile cpu_;
  ProcFile io_;
  ProcFile memory_;
  ProcFile irq_;
};

}  // namespace

std::unique_ptr<Collector> MakePressureCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<PressureCollector>(roots, buffer);
}

}  // namespace fleetlens
