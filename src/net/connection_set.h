#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>

#include "base/bytes.h"
#include "net/connection_roster.h"
#include "net/http_admission.h"
#include "net/request_room.h"

namespace fleetlens {

class HttpConnection;

// The connections of an HTTP server, and what they share. It carries out what the roster and the rooms
// decide, and logs it. Not thread-safe.
class ConnectionSet {
 public:
  static constexpr int64_t kReadBytes = 16 * kKiB;

  // `tend_soon` must lead to a call of Tend, once the present call has returned.
  ConnectionSet(HttpAdmission admission, int64_t largest_body, int64_t most_descriptors,
                std::function<void()> tend_soon);

  // For the server.

  // Closes a connection if that is needed for another. False if none can go yet.
  bool MakeWay();
  void Add(std::shared_ptr<HttpConnection> connection);

  // Lets waiting requests go on, and ends those that hold them up or have waited too long. While it returns
  // true, some still wait, and it must be called again several times a second.
  bool Tend();

  // For the connections.

  const HttpAdmission& admission() const { return admission_; }
  int64_t largest_body() const { return largest_body_; }
  ConnectionRoster& roster() { return roster_; }
  ConnectionId NewId() { return ConnectionId{next_id_++}; }

  // There is one for all, so that an idle connection has none.
  std::span<char> read_buffer() { return read_buffer_; }

  // Each kind of request has its own, so that strangers never hold up the trusted, nor uploads the agents.
  RequestRoom& RoomFor(bool trusted, std::optional<int64_t> announced_bytes);

  // These do what the room's and the roster's do, and see to the consequences for other connections.
  bool MayRead(RequestRoom& room, ConnectionId id);
  void Complete(RequestRoom& room, ConnectionId id);
  void Leave(RequestRoom& room, ConnectionId id);
  void AwaitClient(ConnectionId id, int64_t unsent_bytes);

  void Remove(ConnectionId id);

  // The answer to a request for which there is no room.
  HttpResponse Busy();

 private:
  enum Shortage : uint8_t { kConnections, kLaggard, kUnsent, kBusy, kShortages };

  // A reference of the caller's own, since the call that it makes may close the connection.
  std::shared_ptr<HttpConnection> Find(ConnectionId id) const { return connections_.at(id); }
  void Sweep(const RequestRoom& room, SteadyTime now);
  bool IsNews(Shortage shortage);

  const HttpAdmission admission_;
  const int64_t largest_body_;
  const ConnectionRoster::Limits limits_;
  const std::function<void()> tend_soon_;
  ConnectionRoster roster_;
  RequestRoom strangers_room_{8 * kMiB};
  RequestRoom modest_room_{8 * kMiB};
  RequestRoom large_room_{16 * kMiB};
  std::unordered_map<ConnectionId, std::shared_ptr<HttpConnection>> connections_;
  uint64_t next_id_ = 0;
  SteadyTime next_sweep_;
  std::array<std::optional<SteadyTime>, kShortages> logged_at_;
  std::array<char, kReadBytes> read_buffer_;
};

}  // namespace fleetlens
