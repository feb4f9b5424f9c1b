#include "collect/host/host.h"
#include "collect/host/socket_table.h"

namespace fleetlens {
namespace {

constexpr Metric kQueues = Gauge("node_udp_queues", "Bytes of kernel memory that queued UDP datagrams take.");

Status Add(Time now, ProcFile& table, std::string_view ip, MetricSet& out) {
  SocketTotals totals;
  RETURN_IF_ERROR(AddUpSockets(now, table, totals));
  out.Add(kQueues, {{"ip", ip}, {"queue", "rx"}}, static_cast<double>(totals.receive_bytes));
  out.Add(kQueues, {{"ip", ip}, {"queue", "tx"}}, static_cast<double>(totals.send_bytes));
  return {};
}

class UdpQueuesCollector final : public Collector {
 public:
  UdpQueuesCollector(const Roots& roots, ReadBuffer& buffer)
      : ipv4_(roots, "net/udp", buffer), ipv6_(roots, "net/udp6", buffer) {}

  Status Collect(Time now, MetricSet& out) override {
    return Combine({Add(now, ipv4_, "v4", out), Add(now, ipv6_, "v6", out)});
  }

 private:
  ProcFile ipv4_;
  ProcFile ipv6_;
};

}  // namespace

std::unique_ptr<Collector> MakeUdpQueuesCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<UdpQueuesCollector>(roots, buffer);
}

}  // namespace fleetlens
