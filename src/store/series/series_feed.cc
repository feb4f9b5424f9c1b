#include "store/series/series_feed.h"

#include <utility>

namespace fleetlens {

void Widen(SeriesChanges& changes, const std::string& node, TimeSpan span) {
  TimeSpan& known = changes.try_emplace(node, span).first->second;
  known = {std::min(known.from, span.from), std::max(known.to, span.to)};
}

Status SeriesFeed::ReportChanges(const std::function<Status(const SeriesChanges&)>& receive) {
  std::unique_lock lock(changes_mutex_);
  const SeriesChanges changes = std::exchange(changes_, {});
  lock.unlock();
  Status received = changes.empty() ? Status() : receive(changes);
  if (!received) {
    for (const auto& [node, span] : changes) NoteChange(node, span);
  }
  return received;
}

void SeriesFeed::NoteChange(const std::string& node, TimeSpan span) {
  const std::lock_guard lock(changes_mutex_);
  Widen(changes_, node, span);
}

}  // namespace fleetlens
