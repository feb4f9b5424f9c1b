#include <array>

#include "collect/host/host.h"
#include "collect/host/proc_file.h"

namespace fleetlens {
namespace {

constexpr Metric kEntries = Gauge("node_nf_conntrack_entries", "Connections being tracked.");
constexpr Metric kLimit =
    Gauge("node_nf_conntrack_entries_limit", "The most connections that can be tracked.");

struct Column {
  size_t index;
  Metric metric;
};

// They only grow, but node_exporter calls them gauges.
constexpr auto kColumns = std::to_array<Column>({
    {2, Gauge("node_nf_conntrack_stat_found", "Searches that found an entry.")},
    {4, Gauge("node_nf_conntrack_stat_invalid", "Packets that could not be tracked.")},
    {5, Gauge("node_nf_conntrack_stat_ignore", "Packets that had an entry already.")},
    {8, Gauge("node_nf_conntrack_stat_insert", "Entries added.")},
    {9, Gauge("node_nf_conntrack_stat_insert_failed", "Entries that could not be added.")},
    {10, Gauge("node_nf_conntrack_stat_drop", "Packets dropped because tracking failed.")},
    {11, Gauge("node_nf_conntrack_stat_early_drop", "Entries evicted from a full table.")},
    {16, Gauge("node_nf_conntrack_stat_search_restart", "Searches begun again after the table changed.")},
});

class ConntrackCollector final : public Collector {
 public:
  ConntrackCollector(const Roots& roots, ReadBuffer& buffer)
      : count_(roots, "sys/net/netfilter/nf_conntrack_count", buffer),
        limit_(roots, "sys/net/netfilter/nf_conntrack_max", buffer),
        statistics_(roots, "net/stat/nf_conntrack", buffer) {}

  Status Collect(Time now, MetricSet& out) override {
    return Combine(
        {count_.AddNumber(now, kEntries, out), limit_.AddNumber(now, kLimit, out), AddStatistics(now, out)});
  }

 private:
  // The file has a row for each CPU.
  Status AddStatistics(Time now, MetricSet& out) {
    std::array<uint64_t, kColumns.back().index + 1> row{};
    std::array<uint64_t, kColumns.size()> sums{};
    bool any = false;
    RETURN_IF_ERROR(statistics_.ForEachLine(now, [&](std::string_view line) {
      if (line.starts_with("entries")) return true;
      any = true;
      if (ParseHexColumns(line, row).size() < row.size()) return false;
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += row[kColumns[i].index];
      return true;
    }));
    for (size_t i = 0; any && i < sums.size(); ++i) out.Add(kColumns[i].metric, static_cast<double>(sums[i]));
    return {};
  }

  ProcFile count_;
  ProcFile limit_;
  ProcFile statistics_;
};

}  // namespace

std::unique_ptr<Collector> MakeConntrackCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<ConntrackCollector>(roots, buffer);
}

}  // namespace fleetlens
