#include "collect/host/socket_table.h"

namespace fleetlens {

Status AddUpSockets(Time now, ProcFile& table, SocketTotals& totals) {
  // Slot, local address, remote address, state, and the two queues as "SEND:RECEIVE".
  return table.ForEachLine(now, [&](std::string_view line) {
    if (TakeWord(line) == "sl") return true;
    TakeWord(line);
    TakeWord(line);
    const auto [front, back] = Cut(line, ":");
    std::array<uint64_t, 2> state_and_send{};
    std::array<uint64_t, 1> receive{};
    if (ParseHexColumns(front, state_and_send).size() < 2 || ParseHexColumns(back, receive).empty())
      return false;
    const auto [state, send] = state_and_send;
    if (state >= totals.in_state.size()) return false;
    ++totals.in_state[state];
    totals.send_bytes += send;
    totals.receive_bytes += receive[0];
    return true;
  });
}

}  // namespace fleetlens
