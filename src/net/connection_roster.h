#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <unordered_map>

#include "base/time.h"
#include "net/connection_id.h"

namespace fleetlens {

// Knows who each connection of a server is waiting for, and so which to close when there are too many or
// they hold too much. A connection is a stranger's until it is trusted. Strangers can win only a few
// places from the trusted, and a request that is with a handler is never given up. Not thread-safe.
class ConnectionRoster {
 public:
  struct Limits {
    int64_t connections = 0;
    int64_t strangers = 0;
    int64_t unsent_bytes = 0;  // Of responses that their clients have yet to take.
  };

  // No connection makes way for another before its client has had this long to speak.
  static constexpr Duration kLeastStay = 100ms;

  explicit ConnectionRoster(Limits limits) : limits_(limits) {}

  void Add(ConnectionId id, SteadyTime now);
  void Remove(ConnectionId id);
  void Trust(ConnectionId id, SteadyTime now);

  // From `now` on it is up to the client: to send a request, or to take more of a response.
  void AwaitClient(ConnectionId id, int64_t unsent_bytes, SteadyTime now);

  // False, with nothing changed, for a stranger while a quarter of their limit already do.
  bool AwaitHandler(ConnectionId id);

  // Whether another connection would be one too many.
  bool IsFull() const;

  // Which should make way for another: the one whose client has been quiet longest, and a stranger's if
  // those are many. None while that one has not had kLeastStay.
  std::optional<ConnectionId> Dispensable(SteadyTime now) const;

  // While the unsent bytes are too many: the one that has left its response alone longest, but not `spared`.
  std::optional<ConnectionId> SlowestReader(ConnectionId spared) const;

 private:
  struct Entry {
    ConnectionId id{};
    SteadyTime since;
    int64_t unsent_bytes = 0;
    bool trusted = false;
    bool with_handler = false;
  };
  using Line = std::list<Entry>;  // The one that has waited longest is first.

  Line& LineOf(const Entry& entry);

  const Limits limits_;
  std::unordered_map<ConnectionId, Line::iterator> places_;
  Line strangers_;
  Line trusted_;
  Line strangers_with_handler_;
  Line trusted_with_handler_;
  int64_t unsent_bytes_ = 0;
};

}  // namespace fleetlens
