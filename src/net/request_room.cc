#include "net/request_room.h"

#include <algorithm>

namespace fleetlens {

bool RequestRoom::MayRead(ConnectionId id, SteadyTime now) {
  Guest& guest =
      guests_.try_emplace(id, Guest{.turn = next_turn_++, .lags_at = now + kPatience}).first->second;
  if (held_bytes_ >= capacity_ && overdrawing_ != id) {
    queue_.emplace(guest.turn, id);
    if (!guest.waiting_since) guest.waiting_since = now;
    if (Next() != id) return false;
    overdrawing_ = id;
  }
  if (const auto since = std::exchange(guest.waiting_since, std::nullopt)) {
    guest.lags_at += now - *since;
    guest.waited += now - *since;
    queue_.erase(guest.turn);
  }
  return true;
}

void RequestRoom::Hold(ConnectionId id, int64_t bytes, SteadyTime now) {
  Guest& guest = guests_.at(id);
  const int64_t growth = bytes - std::exchange(guest.bytes, bytes);
  held_bytes_ += growth;
  const auto earned = std::chrono::microseconds(1s) * std::max<int64_t>(growth, 0) / kSlowestBytesPerSecond;
  guest.lags_at = std::min(std::max(guest.lags_at, now) + earned, now + kPatience);
}

void RequestRoom::Complete(ConnectionId id) {
  guests_.at(id).lags_at = SteadyTime::max();
  if (overdrawing_ == id) overdrawing_.reset();
}

void RequestRoom::Leave(ConnectionId id) {
  const auto guest = guests_.extract(id);
  if (!guest) return;
  held_bytes_ -= guest.mapped().bytes;
  queue_.erase(guest.mapped().turn);
  if (overdrawing_ == id) overdrawing_.reset();
}

std::optional<ConnectionId> RequestRoom::Next() const {
  // Unfinished requests pass the capacity by one read at most, so what is above this leaves by itself.
  const int64_t limit = overdrawing_ ? capacity_ : capacity_ + capacity_ / 2;
  if (queue_.empty() || held_bytes_ >= limit) return std::nullopt;
  return queue_.begin()->second;
}

std::vector<ConnectionId> RequestRoom::Laggards(SteadyTime now) const {
  std::vector<ConnectionId> laggards;
  if (queue_.empty()) return laggards;
  for (const auto& [id, guest] : guests_) {
    if (guest.waiting_since.value_or(now) > guest.lags_at) laggards.push_back(id);
  }
  return laggards;
}

std::vector<ConnectionId> RequestRoom::Overdue(SteadyTime now) const {
  std::vector<ConnectionId> overdue;
  for (const auto& [turn, id] : queue_) {
    const Guest& guest = guests_.at(id);
    if (guest.waited + (now - *guest.waiting_since) >= kLongestWait) overdue.push_back(id);
  }
  return overdue;
}

}  // namespace fleetlens
