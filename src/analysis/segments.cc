#include "analysis/segments.h"

#include <algorithm>
#include <cmath>

#include "model/node.h"

namespace fleetlens {
namespace {

constexpr Duration kShortestInterval = 1s;
constexpr Duration kLongestInterval = 5min;

// The kernel derives the boot time from the clock, so it moves a little when that is set.
constexpr double kBootTimeDriftSeconds = 60;

// The longest gap that does not mean a lost sample. The second is for schedulers' rounded times.
Duration Tolerance(const Sampling& sampling) { return sampling.interval * 3 / 2 + 1s; }
static_assert(kLongestInterval * 3 / 2 + 1s <= kLongestSegment);

Duration MedianSpacing(std::span<const Bucket> buckets) {
  std::vector<Duration> spacings;
  for (size_t i = 1; i < buckets.size(); ++i)
    spacings.push_back(buckets[i].first_time - buckets[i - 1].first_time);
  const auto median = spacings.begin() + (std::ssize(spacings) - 1) / 2;
  std::ranges::nth_element(spacings, median);
  return *median;
}

void AddChangesOfInstance(std::span<const Series> all, std::vector<Time>& restarts) {
  std::vector<std::string> identities;
  std::vector<std::pair<Time, size_t>> sightings;
  for (const Series& series : all) {
    if (series.signal != Signal::kNodeInfo) continue;
    const Instance instance = InstanceOf(series);
    for (const Bucket& bucket : series.buckets) sightings.emplace_back(bucket.first_time, identities.size());
    identities.push_back(instance.instance_id + " " + instance.boot_id);
  }
  std::ranges::sort(sightings);
  for (size_t i = 1; i < sightings.size(); ++i) {
    if (identities[sightings[i].second] != identities[sightings[i - 1].second])
      restarts.push_back(sightings[i].first);
  }
}

void AddChangesOfBootTime(std::span<const Bucket> buckets, std::vector<Time>& restarts) {
  for (size_t i = 1; i < buckets.size(); ++i) {
    if (std::abs(buckets[i].last - buckets[i - 1].last) > kBootTimeDriftSeconds)
      restarts.push_back(buckets[i].first_time);
  }
}

struct Reading {
  Time time;
  double value = 0;
};

}  // namespace

Sampling InferSampling(std::span<const Series> series) {
  Sampling sampling;
  std::span<const Bucket> densest;
  for (const Series& one : series) {
    if (one.buckets.size() > densest.size()) densest = one.buckets;
    if (one.signal == Signal::kNodeBootTime) AddChangesOfBootTime(one.buckets, sampling.restarts);
  }
  if (densest.size() > 1)
    sampling.interval = std::clamp(MedianSpacing(densest), kShortestInterval, kLongestInterval);
  AddChangesOfInstance(series, sampling.restarts);
  std::ranges::sort(sampling.restarts);
  return sampling;
}

std::vector<Segment> GaugeSegments(std::span<const Bucket> buckets, TimeSpan span, const Sampling& sampling) {
  const auto begin = std::ranges::lower_bound(buckets, span.from, {}, &Bucket::first_time);
  const auto end = std::ranges::lower_bound(buckets, span.to, {}, &Bucket::first_time);
  std::vector<Segment> segments;
  for (auto bucket = begin; bucket < end; ++bucket) {
    const Time time = bucket->first_time;
    const Time next = bucket + 1 < end ? bucket[1].first_time : span.to;
    const bool leads = bucket == begin && time - span.from <= Tolerance(sampling);
    const bool next_is_due = next - time <= Tolerance(sampling);
    segments.push_back({{leads ? span.from : time, next_is_due ? next : time + sampling.interval},
                        bucket->mean(),
                        bucket->max});
  }
  return segments;
}

std::vector<Segment> RateSegments(std::span<const Bucket> buckets, TimeSpan span, const Sampling& sampling) {
  std::vector<Segment> segments;
  const auto add = [&](Reading from, Reading to) {
    if (to.time <= from.time || to.time - from.time > kLongestSegment) return;
    if (!span.Contains(from.time) && !span.Contains(to.time)) return;
    const auto restart = std::ranges::upper_bound(sampling.restarts, from.time);
    if (restart != sampling.restarts.end() && *restart <= to.time) return;
    const double increase = to.value >= from.value ? to.value - from.value : to.value;
    segments.push_back({{from.time, to.time}, increase / Seconds(to.time - from.time), to.value});
  };
  for (size_t i = 0; i < buckets.size(); ++i) {
    const Reading first{buckets[i].first_time, buckets[i].first};
    if (i > 0) add({buckets[i - 1].last_time, buckets[i - 1].last}, first);
    add(first, {buckets[i].last_time, buckets[i].last});
  }
  return segments;
}

}  // namespace fleetlens
