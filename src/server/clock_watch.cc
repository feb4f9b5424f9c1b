#include "server/clock_watch.h"

#include "base/log.h"
#include "model/series_source.h"

namespace fleetlens {
namespace {

constexpr Duration kClockMemory = 6min;  // Longer than the longest interval.

// The server's own clock may have been set either way.
bool IsForgotten(const ClockOffset& clock, Time now) {
  return std::chrono::abs(now - clock.measured) > kClockMemory;
}

void DropOldClocks(ClockOffsets& clocks, Time now) {
  std::erase_if(clocks, [&](const auto& entry) { return IsForgotten(entry.second, now); });
}

}  // namespace

ClockOffset ClockWatch::Note(const std::string& node, Time newest, std::optional<Time> sent, Time now) {
  const std::lock_guard lock(mutex_);
  if (std::chrono::abs(now - pruned_) > kClockMemory) {
    DropOldClocks(clocks_, now);
    pruned_ = now;
  }
  ClockOffset& clock = clocks_[node];
  const SampleFate before = clock.fate;
  clock = {.ahead = sent.value_or(newest) - now, .measured = now, .told = sent.has_value()};
  clock.fate = FateOf(clock, now);
  if (clock.fate != SampleFate::kKept && clock.fate != before) {
    LogWarning("{} the samples of node {}, whose clock is {} this machine's; run an NTP client on both",
               clock.fate == SampleFate::kDropped ? "dropping" : "putting off", node,
               DescribeOffset(clock.ahead));
  }
  return clock;
}

SampleFate ClockWatch::FateOf(const ClockOffset& clock, Time now) const {
  using enum SampleFate;
  if (clock.error() <= kEarliestSample) return kKept;
  // One that does not tell its time is a Prometheus, where other nodes' samples would wait behind these.
  if (!clock.told || MostAgree(now)) return kDropped;
  if (clock.ahead > 0s) return kPutOff;
  return clock.error() > kLatestSample ? kPutOff : kKept;
}

bool ClockWatch::MostAgree(Time now) const {
  int64_t lead = 0;
  for (const auto& [node, clock] : clocks_) {
    // Other stamps may be those of a Prometheus on the server's own machine.
    if (clock.told && !IsForgotten(clock, now)) lead += clock.error() <= kEarliestSample ? 1 : -1;
  }
  return lead > 0;
}

ClockOffsets ClockWatch::Recent(Time now) const {
  const std::lock_guard lock(mutex_);
  ClockOffsets recent = clocks_;
  DropOldClocks(recent, now);
  return recent;
}

}  // namespace fleetlens
