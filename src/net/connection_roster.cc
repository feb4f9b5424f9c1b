#include "net/connection_roster.h"

#include <algorithm>

namespace fleetlens {

ConnectionRoster::Line& ConnectionRoster::LineOf(const Entry& entry) {
  if (entry.with_handler) return entry.trusted ? trusted_with_handler_ : strangers_with_handler_;
  return entry.trusted ? trusted_ : strangers_;
}

void ConnectionRoster::Add(ConnectionId id, SteadyTime now) {
  places_[id] = strangers_.insert(strangers_.end(), {.id = id, .since = now});
}

void ConnectionRoster::Remove(ConnectionId id) {
  const auto entry = places_.at(id);
  unsent_bytes_ -= entry->unsent_bytes;
  LineOf(*entry).erase(entry);
  places_.erase(id);
}

void ConnectionRoster::Trust(ConnectionId id, SteadyTime now) {
  const auto entry = places_.at(id);
  Line& from = LineOf(*entry);
  entry->trusted = true;
  entry->since = now;
  LineOf(*entry).splice(LineOf(*entry).end(), from, entry);
}

void ConnectionRoster::AwaitClient(ConnectionId id, int64_t unsent_bytes, SteadyTime now) {
  const auto entry = places_.at(id);
  Line& from = LineOf(*entry);
  unsent_bytes_ += unsent_bytes - std::exchange(entry->unsent_bytes, unsent_bytes);
  entry->with_handler = false;
  entry->since = now;
  LineOf(*entry).splice(LineOf(*entry).end(), from, entry);
}

bool ConnectionRoster::AwaitHandler(ConnectionId id) {
  const auto entry = places_.at(id);
  if (!entry->trusted && std::ssize(strangers_with_handler_) * 4 >= limits_.strangers) return false;
  Line& from = LineOf(*entry);
  entry->with_handler = true;
  LineOf(*entry).splice(LineOf(*entry).end(), from, entry);
  return true;
}

bool ConnectionRoster::IsFull() const {
  return std::ssize(places_) >= limits_.connections ||
         std::ssize(strangers_) + std::ssize(strangers_with_handler_) >= limits_.strangers;
}

std::optional<ConnectionId> ConnectionRoster::Dispensable(SteadyTime now) const {
  // A few strangers are left their place in line, for every sender starts as one.
  const bool many_strangers = std::ssize(strangers_) * 4 > limits_.strangers;
  const bool stranger_first =
      !strangers_.empty() && (trusted_.empty() || strangers_.front().since < trusted_.front().since);
  const Line& line = many_strangers || stranger_first ? strangers_ : trusted_;
  if (line.empty() || now - line.front().since < kLeastStay) return std::nullopt;
  return line.front().id;
}

std::optional<ConnectionId> ConnectionRoster::SlowestReader(ConnectionId spared) const {
  if (unsent_bytes_ <= limits_.unsent_bytes) return std::nullopt;
  const Entry* slowest = nullptr;
  for (const Line* line : {&strangers_, &trusted_}) {
    const auto first = std::ranges::find_if(
        *line, [&](const Entry& entry) { return entry.unsent_bytes > 0 && entry.id != spared; });
    if (first != line->end() && (slowest == nullptr || first->since < slowest->since)) slowest = &*first;
  }
  return slowest == nullptr ? std::nullopt : std::optional(slowest->id);
}

}  // namespace fleetlens
