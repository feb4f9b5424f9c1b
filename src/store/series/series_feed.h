#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "model/series_source.h"

namespace fleetlens {

// For each node, a span that holds all the samples that came.
using SeriesChanges = std::map<std::string, TimeSpan>;

void Widen(SeriesChanges& changes, const std::string& node, TimeSpan span);

// A source that also tells which of its series have grown. Thread-safe.
class SeriesFeed : public SeriesSource {
 public:
  // Hands over what has come since the last call that succeeded.
  Status ReportChanges(const std::function<Status(const SeriesChanges&)>& receive);

 protected:
  // Call it once the samples can be read.
  void NoteChange(const std::string& node, TimeSpan span);

 private:
  std::mutex changes_mutex_;
  SeriesChanges changes_;
};

}  // namespace fleetlens
