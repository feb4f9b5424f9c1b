#include <array>

#include "collect/host/host.h"
#include "collect/host/proc_file.h"

namespace fleetlens {
namespace {

struct Column {
  size_t index;
  Metric metric;
};

constexpr auto kColumns = std::to_array<Column>({
    {0, Counter("node_softnet_processed_total", "Incoming packets that the CPU has handled.")},
    {1, Counter("node_softnet_dropped_total", "Packets dropped from a full backlog.")},
    {2, Counter("node_softnet_times_squeezed_total", "Times that handling packets ran out of budget.")},
    {8, Counter("node_softnet_cpu_collision_total",
                "Times that a device was locked when the CPU wanted to send.")},
    {9, Counter("node_softnet_received_rps_total", "Times that another CPU woke it to handle packets.")},
    {10, Counter("node_softnet_flow_limit_count_total", "Times that a flow reached its limit.")},
    {11, Gauge("node_softnet_backlog_len", "Packets in the backlog.")},
});
constexpr size_t kFewestColumns = 9;
constexpr size_t kCpuColumn = 12;  // Since Linux 5.10. Offline CPUs have no row.

bool AddLine(uint64_t row, std::string_view line, MetricSet& out) {
  std::array<uint64_t, kCpuColumn + 1> storage{};
  const auto values = ParseHexColumns(line, storage);
  if (values.size() < kFewestColumns) return false;
  const std::string cpu = std::to_string(values.size() > kCpuColumn ? values[kCpuColumn] : row);
  for (const Column& column : kColumns) {
    if (column.index < values.size())
      out.Add(column.metric, {{"cpu", cpu}}, static_cast<double>(values[column.index]));
  }
  return true;
}

class SoftnetCollector final : public Collector {
 public:
  SoftnetCollector(const Roots& roots, ReadBuffer& buffer) : file_(roots, "net/softnet_stat", buffer) {}

  Status Collect(Time now, MetricSet& out) override {
    uint64_t row = 0;
    return file_.ForEachLine(now, [&](std::string_view line) { return AddLine(row++, line, out); });
  }

 private:
  ProcFile file_;
};

}  // namespace

std::unique_ptr<Collector> MakeSoftnetCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<SoftnetCollector>(roots, buffer);
}

}  // namespace fleetlens
