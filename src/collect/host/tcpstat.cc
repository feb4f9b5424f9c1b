#include "collect/host/host.h"
#include "collect/host/socket_table.h"

namespace fleetlens {
namespace {

constexpr Metric kStates =
    Gauge("node_tcp_connection_states", "TCP sockets in each state, and the bytes queued in all.");

// From the kernel's state 1 on.
constexpr auto kNames =
    std::to_array<std::string_view>({"established", "syn_sent", "syn_recv", "fin_wait1", "fin_wait2",
                                     "time_wait", "close", "close_wait", "last_ack", "listen", "closing"});

class TcpstatCollector final : public Collector {
 public:
  TcpstatCollector(const Roots& roots, ReadBuffer& buffer)
      : ipv4_(roots, "net/tcp", buffer), ipv6_(roots, "net/tcp6", buffer) {}

  Status Collect(Time now, MetricSet& out) override {
    SocketTotals totals;
    RETURN_IF_ERROR(Combine({AddUpSockets(now, ipv4_, totals), AddUpSockets(now, ipv6_, totals)}));
    for (size_t i = 0; i < kNames.size(); ++i) {
      if (const uint64_t count = totals.in_state[i + 1])
        out.Add(kStates, {{"state", kNames[i]}}, static_cast<double>(count));
    }
    out.Add(kStates, {{"state", "rx_queued_bytes"}}, static_cast<double>(totals.receive_bytes));
    out.Add(kStates, {{"state", "tx_queued_bytes"}}, static_cast<double>(totals.send_bytes));
    return {};
  }

 private:
  ProcFile ipv4_;
  ProcFile ipv6_;
};

}  // namespace

std::unique_ptr<Collector> MakeTcpstatCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<TcpstatCollector>(roots, buffer);
}

}  // namespace fleetlens
