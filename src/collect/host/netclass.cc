#include <array>

#include "collect/host/attributes.h"
#include "collect/host/host.h"

namespace fleetlens {
namespace {

constexpr Metric kUp = Gauge("node_network_up", "1 if the interface's operational state is up, else 0.");
constexpr Metric kInfo = Gauge("node_network_info", "Always 1; the labels describe the interface.");

constexpr auto kRows = std::to_array<AttributeRow>({
    {"addr_assign_type", Gauge("node_network_address_assign_type", "How it got its hardware address.")},
    {"carrier", Gauge("node_network_carrier", "1 if the link has a carrier.")},
    {"carrier_changes",
     Counter("node_network_carrier_changes_total", "Times that the carrier came or went.")},
    {"carrier_down_count",
     Counter("node_network_carrier_down_changes_total", "Times that the carrier went.")},
    {"carrier_up_count", Counter("node_network_carrier_up_changes_total", "Times that the carrier came.")},
    {"dev_id", Gauge("node_network_device_id", "Tells apart interfaces with one hardware address.")},
    {"dormant", Gauge("node_network_dormant", "1 if it waits for an event such as authentication.")},
    {"flags", Gauge("node_network_flags", "Its IFF_ flags.")},
    {"ifindex", Gauge("node_network_iface_id", "Its index.")},
    {"iflink", Gauge("node_network_iface_link", "The index of the interface that it sends through.")},
    {"link_mode", Gauge("node_network_iface_link_mode", "1 if a program decides when it is up.")},
    {"mtu", Gauge("node_network_mtu_bytes", "The largest packet that it sends.")},
    {"name_assign_type", Gauge("node_network_name_assign_type", "How it got its name.")},
    {"netdev_group", Gauge("node_network_net_dev_group", "The group that it is in.")},
    {.file = "speed",
     .metric = Gauge("node_network_speed_bytes", "The link's speed in bytes a second."),
     .times = 1e6 / 8,
     .lowest = 0},
    {"tx_queue_len", Gauge("node_network_transmit_queue_length", "Packets that its send queue holds.")},
    {"type", Gauge("node_network_protocol_type", "Its ARPHRD_ hardware type.")},
});

Status Scan(const Roots& roots, AttributeCollector& series) {
  const std::string root = JoinPath(roots.sysfs, "class/net");
  ASSIGN_OR_RETURN(const auto devices, ListFolder(root, Entries::kFolders));
  for (const std::string& device : devices) {
    const std::string folder = JoinPath(root, device);
    // The counters, the carrier and the speed change only along with one of these two.
    series.Watch(folder, "carrier_changes");
    const std::string state = series.Watch(folder, "operstate");
    if (!state.empty()) series.AddValue(kUp, {{"device", device}}, state == "up" ? 1 : 0);
    series.AddValue(kInfo,
                    {{"address", series.Text(folder, "address")},
                     {"broadcast", series.Text(folder, "broadcast")},
                     {"device", device},
                     {"duplex", series.Text(folder, "duplex")},
                     {"ifalias", series.Text(folder, "ifalias")},
                     {"operstate", state}},
                    1);
    series.Add(folder, kRows, {{"device", device}});
  }
  return {};
}

}  // namespace

std::unique_ptr<Collector> MakeNetclassCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<AttributeCollector>(roots, buffer, Scan);
}

}  // namespace fleetlens
