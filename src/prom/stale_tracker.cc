#include "prom/stale_tracker.h"

#include <algorithm>
#include <set>

#include "prom/remote_write.h"

namespace fleetlens {
namespace {

// By then Prometheus has ended a series by itself.
constexpr Duration kLookBack = 5min;

size_t IdentityOf(std::string_view series) { return std::hash<std::string_view>()(EncodedLabels(series)); }

TimedValue OnlySample(std::string_view series) {
  WrittenSeries decoded;
  return DecodeSeries(series, decoded) && !decoded.samples.empty() ? decoded.samples.front() : TimedValue{};
}

}  // namespace

bool StaleTracker::Awaits(std::string_view series) const {
  return has_last_reading_ != nullptr && has_last_reading_(MetricNameOf(series));
}

std::string StaleTracker::Follow(std::string_view last_readings, std::string_view collection, Time time) {
  std::string older;
  std::set<std::string_view> ended;
  for (const std::string_view series : SplitMessage(last_readings)) {
    ended.insert(EncodedLabels(series));
    Time& sent = awaited_[std::string(EncodedLabels(series))];
    const Time read_at = OnlySample(series).time;
    if (read_at > sent) AppendEncodedSeries(series, older);
    sent = std::max(sent, read_at);
  }

  std::vector<size_t> present;
  present.reserve(previous_.size());
  for (const std::string_view series : SplitMessage(collection)) {
    present.push_back(IdentityOf(series));
    if (!Awaits(series)) continue;
    awaited_[std::string(EncodedLabels(series))] = time;
    ended.erase(EncodedLabels(series));  // A requeued job goes on under its id.
  }
  std::ranges::sort(present);
  std::string markers;
  if (!std::ranges::includes(present, previous_)) MarkThoseThatLeft(present, time, markers);
  for (const std::string_view labels : ended) {
    const auto entry = awaited_.find(labels);
    AppendStaleMarker(labels, std::max(time, entry->second + 1ms), markers);
    awaited_.erase(entry);
  }
  std::erase_if(awaited_, [&](const auto& entry) { return entry.second < time - kLookBack; });

  previous_ = std::move(present);
  // Most collections have neither, and are then not copied.
  previous_body_ = older.empty() && markers.empty()
                       ? CompressMessage(collection)
                       : CompressMessage(older.append(collection).append(markers));
  return previous_body_;
}

void StaleTracker::MarkThoseThatLeft(const std::vector<size_t>& present, Time time,
                                     std::string& message) const {
  const std::string previous = DecompressBody(previous_body_).value_or("");
  for (const std::string_view series : SplitMessage(previous)) {
    const size_t identity = IdentityOf(series);
    const bool left =
        std::ranges::binary_search(previous_, identity) && !std::ranges::binary_search(present, identity);
    if (left && !Awaits(series)) AppendStaleMarker(EncodedLabels(series), time, message);
  }
}

std::string StaleTracker::End(Time time) {
  std::string message;
  if (!previous_.empty()) MarkThoseThatLeft({}, time, message);
  for (const auto& [labels, sent] : awaited_) AppendStaleMarker(labels, std::max(time, sent + 1ms), message);
  Forget();
  return message.empty() ? "" : CompressMessage(message);
}

}  // namespace fleetlens
