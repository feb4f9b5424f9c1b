#include <array>
#include <map>

#include "collect/cooldown.h"
#include "collect/host/attributes.h"
#include "collect/host/device_table.h"
#include "collect/host/host.h"
#include "model/signal_table.h"

namespace fleetlens {
namespace {

constexpr auto kColumns = std::to_array<DeviceTable::Column>({
    {Counter("node_network_receive_bytes_total", "Bytes received."), 1,
     Counter("fleetlens_node_network_receive_bytes_total",
             "Bytes received on physical interfaces since the agent started.")},
    {Counter("node_network_receive_packets_total", "Packets received.")},
    {Counter("node_network_receive_errs_total", "Bad packets received.")},
    {Counter("node_network_receive_drop_total", "Incoming packets dropped or missed.")},
    {Counter("node_network_receive_fifo_total", "Overflows of the receive queue.")},
    {Counter("node_network_receive_frame_total",
             "Incoming frames with a bad length, alignment or checksum.")},
    {Counter("node_network_receive_compressed_total", "Compressed packets received.")},
    {Counter("node_network_receive_multicast_total", "Multicast packets received.")},
    {Counter("node_network_transmit_bytes_total", "Bytes sent."), 1,
     Counter("fleetlens_node_network_transmit_bytes_total",
             "Bytes sent on physical interfaces since the agent started.")},
    {Counter("node_network_transmit_packets_total", "Packets sent.")},
    {Counter("node_network_transmit_errs_total", "Failures to send.")},
    {Counter("node_network_transmit_drop_total", "Outgoing packets dropped.")},
    {Counter("node_network_transmit_fifo_total", "Underruns of the send queue.")},
    {Counter("node_network_transmit_colls_total", "Collisions while sending.")},
    {Counter("node_network_transmit_carrier_total", "Losses of the carrier while sending.")},
    {Counter("node_network_transmit_compressed_total", "Compressed packets sent.")},
});

constexpr Metric kNoHandler =
    Counter("node_network_receive_nohandler_total",
            "Incoming packets dropped by an inactive interface, such as a bond's spare.");

class NetdevCollector final : public Collector {
 public:
  NetdevCollector(const Roots& roots, ReadBuffer& buffer)
      : file_(JoinPath(roots.procfs, "net/dev"), buffer, Records::kShort),
        folder_(JoinPath(roots.sysfs, "class/net")) {}

  Status Collect(Time now, MetricSet& out) override {
    if (forget_.Renew(now, kScanPeriod)) no_handler_.clear();
    Status status = file_.ForEachLine([&](std::string_view line) { return AddLine(line, out); });
    table_.AddTotals(out);
    return status;
  }

 private:
  bool AddLine(std::string_view line, MetricSet& out) {
    const size_t colon = line.rfind(':');
    if (colon == std::string_view::npos) return line.contains('|');  // One of the two headings.
    const std::string_view device = Trim(line.substr(0, colon));
    std::array<uint64_t, kColumns.size()> storage;
    const auto values = ParseColumns(line.substr(colon + 1), storage);
    if (device.empty() || values.size() < kColumns.size()) return false;

    if (device == "lo") return true;  // As in Debian's node_exporter.
    table_.AddRow(device, values, out);
    AddNoHandler(device, out);
    return true;
  }

  // The one counter that the table lacks.
  void AddNoHandler(std::string_view device, MetricSet& out) {
    auto found = no_handler_.find(device);
    if (found == no_handler_.end()) {
      Attribute attribute(fmt::format("{}/{}/statistics/rx_nohandler", folder_, device),
                          no_handler_.size() < kMostOpenAttributes);
      found = no_handler_.emplace(device, std::move(attribute)).first;
    }
    std::optional<Attribute>& attribute = found->second;
    if (!attribute) return;
    const auto text = attribute->Read(attribute_buffer_);
    if (!text) {
      attribute.reset();
    } else if (const auto count = ParseNumber<uint64_t>(*text)) {
      out.Add(kNoHandler, {{"device", device}}, static_cast<double>(*count));
    }
  }

  KernelFile file_;
  std::string folder_;
  ReadBuffer attribute_buffer_;  // The shared one still holds the table.
  std::map<std::string, std::optional<Attribute>, std::less<>> no_handler_;  // Empty if it cannot be read.
  Cooldown forget_;
  DeviceTable table_{kColumns, IsPhysicalInterface};
};

}  // namespace

std::unique_ptr<Collector> MakeNetdevCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<NetdevCollector>(roots, buffer);
}

}  // namespace fleetlens
