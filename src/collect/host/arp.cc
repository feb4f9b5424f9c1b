#include <map>

#include "collect/host/host.h"
#include "collect/host/proc_file.h"

namespace fleetlens {
namespace {

constexpr Metric kEntries = Gauge("node_arp_entries", "Neighbours in the ARP table.");

class ArpCollector final : public Collector {
 public:
  ArpCollector(const Roots& roots, ReadBuffer& buffer) : file_(roots, "net/arp", buffer) {}

  Status Collect(Time now, MetricSet& out) override {
    Status status = file_.ForEachLine(now, [&](std::string_view line) { return CountLine(line); });
    std::erase_if(entries_, [](const auto& entry) { return entry.second == 0; });
    for (auto& [device, count] : entries_) out.Add(kEntries, {{"device", device}}, std::exchange(count, 0));
    return status;
  }

 private:
  // Address, hardware type, flags, hardware address, mask, device. Some links have no hardware address.
  bool CountLine(std::string_view line) {
    if (line.starts_with("IP address")) return true;
    TakeWord(line);
    if (!TakeWord(line).starts_with("0x") || !line.contains('*')) return false;
    const std::string_view device = Trim(Cut(line, "*").second);
    if (device.empty()) return false;
    auto found = entries_.find(device);
    if (found == entries_.end()) found = entries_.emplace(device, 0).first;
    ++found->second;
    return true;
  }

  ProcFile file_;
  std::map<std::string, int, std::less<>> entries_;
};

}  // namespace

std::unique_ptr<Collector> MakeArpCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<ArpCollector>(roots, buffer);
}

}  // namespace fleetlens
