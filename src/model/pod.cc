#include "model/pod.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/series_source.h"

namespace fleetlens {

PodRequests& PodRequests::operator+=(const PodRequests& other) {
  cpus += other.cpus;
  memory_bytes += other.memory_bytes;
  accelerators =
      accelerators && other.accelerators ? std::optional(*accelerators + *other.accelerators) : std::nullopt;
  return *this;
}

TimeSpan SpanOf(const Pod& pod) {
  return {pod.start, std::max<Time>(pod.end.value_or(Time::max()), pod.start + 1s)};
}

std::vector<TimeSpan> MergedSpans(std::vector<TimeSpan> spans) {
  std::ranges::sort(spans, {}, &TimeSpan::from);
  std::vector<TimeSpan> merged;
  for (const TimeSpan span : spans) {
    if (span.to <= span.from) continue;
    if (merged.empty() || merged.back().to < span.from) merged.push_back(span);
    merged.back().to = std::max(merged.back().to, span.to);
  }
  return merged;
}

PodRequests PeakRequests(std::span<const Pod> pods) {
  std::map<Time, PodRequests> changes;
  for (const Pod& pod : pods) {
    const auto& [cpus, memory_bytes, accelerators] = pod.requests;
    changes[pod.start] += pod.requests;
    changes[SpanOf(pod).to] += {-cpus, -memory_bytes, -accelerators.value_or(0)};
  }
  // Requests come in thousandths, and their sum must not creep past a whole number.
  const auto rounded = [](double sum) { return std::round(sum * 1e6) / 1e6; };
  PodRequests held;
  PodRequests peak;
  for (const auto& [time, change] : changes) {
    held += change;
    peak.cpus = std::max(peak.cpus, rounded(held.cpus));
    peak.memory_bytes = std::max(peak.memory_bytes, held.memory_bytes);
    if (held.accelerators) peak.accelerators = std::max(*peak.accelerators, rounded(*held.accelerators));
  }
  if (!held.accelerators) peak.accelerators.reset();
  return peak;
}

std::string PodNameOf(const Series& share) {
  const std::vector<std::string>& labels = share.details;
  const bool renamed = !labels.at(4).empty();
  return (renamed && !labels.at(3).empty() ? labels.at(3) : labels.at(0)) + "/" + labels.at(renamed ? 4 : 1);
}

}  // namespace fleetlens
