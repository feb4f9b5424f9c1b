#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"
#include "net/connection_id.h"

namespace fleetlens {

// Shares memory among the requests that are being received or wait for their handler. When it is full they
// are not read, which makes TCP hold their senders back, and they go on in the order in which they came.
//
// Only bytes that have come are counted, so to announce a large body takes nothing from the others. Halves of
// requests could then fill the room for good, so one request at a time may go on to its end regardless. The
// room thus holds at most one and a half times its capacity, and that request. Not thread-safe.
class RequestRoom {
 public:
  // A sender lags once it is this far behind this pace. Being ahead earns nothing.
  static constexpr Duration kPatience = 2s;
  static constexpr int64_t kSlowestBytesPerSecond = 256 * kKiB;

  // Shorter than the 30 s for which Prometheus and our agent wait for an answer.
  static constexpr Duration kLongestWait = 20s;

  explicit RequestRoom(int64_t capacity) : capacity_(capacity) {}

  // For a request of which more has arrived. If not, it waits until Next names it, and then asks again.
  bool MayRead(ConnectionId id, SteadyTime now);

  // After a read: the request now has `bytes` in all.
  void Hold(ConnectionId id, int64_t bytes, SteadyTime now);

  // The request is whole. Its bytes count until it leaves.
  void Complete(ConnectionId id);
  void Leave(ConnectionId id);

  // The waiting request whose turn has come.
  std::optional<ConnectionId> Next() const;

  // The unfinished requests whose senders lag, if any request waits.
  std::vector<ConnectionId> Laggards(SteadyTime now) const;

  // The requests that have waited for kLongestWait in all.
  std::vector<ConnectionId> Overdue(SteadyTime now) const;

  bool has_queue() const { return !queue_.empty(); }
  int64_t held_bytes() const { return held_bytes_; }

 private:
  struct Guest {
    uint64_t turn = 0;
    int64_t bytes = 0;
    SteadyTime lags_at;
    std::optional<SteadyTime> waiting_since;  // That time is not the sender's fault.
    SteadyTime::duration waited{};            // Before that.
  };

  const int64_t capacity_;
  int64_t held_bytes_ = 0;
  uint64_t next_turn_ = 0;
  std::unordered_map<ConnectionId, Guest> guests_;
  std::map<uint64_t, ConnectionId> queue_;  // By turn.
  std::optional<ConnectionId> overdrawing_;
};

}  // namespace fleetlens
