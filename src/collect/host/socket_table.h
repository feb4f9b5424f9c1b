#pragma once

#include <array>
#include <cstdint>

#include "collect/host/proc_file.h"

namespace fleetlens {

struct SocketTotals {
  std::array<uint64_t, 16> in_state{};  // By the kernel's number for the state.
  uint64_t send_bytes = 0;
  uint64_t receive_bytes = 0;
};

// Adds the sockets of a table like /proc/net/udp to `totals`, which after a fault lack some.
Status AddUpSockets(Time now, ProcFile& table, SocketTotals& totals);

}  // namespace fleetlens
