#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace fleetlens {

// Turns one collection after another into request bodies, with a stale marker for each series that has ended.
// It takes the messages of a WriteRequestBuilder. Not thread-safe.
class StaleTracker {
 public:
  // The series of some metrics get a last reading after they have left the collections. A marker would be in
  // its way, since nothing older may follow one, so these get theirs only after that reading.
  explicit StaleTracker(bool (*has_last_reading)(std::string_view metric) = nullptr)
      : has_last_reading_(has_last_reading) {}

  // `last_readings` are older than the collection, which has the time `time`. One that was sent is left out.
  std::string Follow(std::string_view last_readings, std::string_view collection, Time time);

  // The markers for all series. Empty if there are none.
  std::string End(Time time);

  // Starts afresh, and marks nothing.
  void Forget() { *this = StaleTracker(has_last_reading_); }

 private:
  bool Awaits(std::string_view series) const;
  void MarkThoseThatLeft(const std::vector<size_t>& present, Time time, std::string& message) const;

  bool (*has_last_reading_)(std::string_view);

  // The last body holds the labels in a tenth of the memory, and is opened only when a series has left.
  std::string previous_body_;
  std::vector<size_t> previous_;                      // The hashes of its collection's labels, sorted.
  std::map<std::string, Time, std::less<>> awaited_;  // By their encoded labels: when each was last sent.
};

}  // namespace fleetlens
