#include "net/connection_set.h"

#include <algorithm>

#include "base/log.h"
#include "net/http_connection.h"

namespace fleetlens {
namespace {

constexpr int64_t kMostStrangers = 2048;
constexpr int64_t kModestBody = 256 * kKiB;  // Several times what the agent of the largest node sends.
constexpr Duration kBetweenSweeps = 100ms;
constexpr Duration kBetweenWarnings = 10min;

// The other half of the descriptors is for the ledger, the series' files, commands and outputs.
ConnectionRoster::Limits LimitsFor(const HttpAdmission& admission, int64_t most_descriptors) {
  const int64_t connections = std::min(admission.most_connections, most_descriptors / 2);
  return {connections, std::min(connections, kMostStrangers), admission.most_unsent_bytes};
}

}  // namespace

ConnectionSet::ConnectionSet(HttpAdmission admission, int64_t largest_body, int64_t most_descriptors,
                             std::function<void()> tend_soon)
    : admission_(std::move(admission)),
      largest_body_(largest_body),
      limits_(LimitsFor(admission_, most_descriptors)),
      tend_soon_(std::move(tend_soon)),
      roster_(limits_) {}

bool ConnectionSet::IsNews(Shortage shortage) {
  std::optional<SteadyTime>& last = logged_at_.at(shortage);
  if (last && SteadyNow() - *last < kBetweenWarnings) return false;
  last = SteadyNow();
  return true;
}

bool ConnectionSet::MakeWay() {
  if (!roster_.IsFull()) return true;
  if (IsNews(kConnections)) {
    const int64_t open = std::ssize(connections_);
    const bool short_of_descriptors = open >= limits_.connections && open < admission_.most_connections;
    LogWarning("{} HTTP connections are open, so the longest idle make way for new ones; {}", open,
               short_of_descriptors ? "raise the limit on open files (LimitNOFILE, or ulimit -n)"
                                    : "'ss -tnp' shows whose they are");
  }
  if (const auto id = roster_.Dispensable(SteadyNow())) Find(*id)->Close();
  return !roster_.IsFull();
}

void ConnectionSet::Add(std::shared_ptr<HttpConnection> connection) {
  const ConnectionId id = connection->id();
  roster_.Add(id, SteadyNow());
  connections_.emplace(id, std::move(connection));
  Find(id)->AwaitRequest();
}

void ConnectionSet::Remove(ConnectionId id) {
  roster_.Remove(id);
  connections_.erase(id);
}

RequestRoom& ConnectionSet::RoomFor(bool trusted, std::optional<int64_t> announced_bytes) {
  if (!trusted) return strangers_room_;
  return announced_bytes && *announced_bytes <= kModestBody ? modest_room_ : large_room_;
}

bool ConnectionSet::MayRead(RequestRoom& room, ConnectionId id) {
  if (room.MayRead(id, SteadyNow())) return true;
  tend_soon_();
  return false;
}

void ConnectionSet::Complete(RequestRoom& room, ConnectionId id) {
  room.Complete(id);
  if (room.has_queue()) tend_soon_();
}

void ConnectionSet::Leave(RequestRoom& room, ConnectionId id) {
  room.Leave(id);
  if (room.has_queue()) tend_soon_();
}

void ConnectionSet::AwaitClient(ConnectionId id, int64_t unsent_bytes) {
  roster_.AwaitClient(id, unsent_bytes, SteadyNow());
  if (unsent_bytes == 0) return;
  while (const auto slowest = roster_.SlowestReader(id)) {
    if (IsNews(kUnsent)) {
      LogWarning("over {} of HTTP answers lie unread, so the slowest readers are cut off",
                 FormatBytes(static_cast<double>(limits_.unsent_bytes)));
    }
    Find(*slowest)->Close();
  }
}

bool ConnectionSet::Tend() {
  const SteadyTime now = SteadyNow();
  const bool sweep = now >= next_sweep_;  // That looks at every request, and this runs after each.
  if (sweep) next_sweep_ = now + kBetweenSweeps;
  bool waiting = false;
  for (RequestRoom* room : {&strangers_room_, &modest_room_, &large_room_}) {
    if (sweep) Sweep(*room, now);
    while (const auto next = room->Next()) Find(*next)->OnReadable();
    waiting = waiting || room->has_queue();
  }
  return waiting;
}

void ConnectionSet::Sweep(const RequestRoom& room, SteadyTime now) {
  // No 408, at which Prometheus would drop the samples.
  for (const ConnectionId id : room.Laggards(now)) {
    if (IsNews(kLaggard))
      LogWarning("HTTP requests wait for memory, so senders that have stalled are cut off");
    Find(id)->Close();
  }
  for (const ConnectionId id : room.Overdue(now)) {
    if (connections_.contains(id)) Find(id)->Respond(Busy());
  }
}

HttpResponse ConnectionSet::Busy() {
  if (IsNews(kBusy))
    LogWarning("HTTP requests come faster than they are answered, so some are told to try again");
  return {503,
          {{"content-type", "application/json"}, {"retry-after", "1"}},
          "{\"error\":\"the server has too many requests waiting; try again\"}\n"};
}

}  // namespace fleetlens
