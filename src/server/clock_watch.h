#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "analysis/findings/nodes/clocks.h"
#include "base/time.h"

namespace fleetlens {

// How far an agent's clock was ahead of the server's when its last request came.
struct ClockOffset {
  Duration ahead{};
  Time measured;
  // The agent told its time. Otherwise this is from its stamps, and below zero they may have been held up.
  bool told = false;
  SampleFate fate = SampleFate::kKept;

  // What it is certainly off by.
  Duration error() const { return told || ahead > 0s ? std::chrono::abs(ahead) : Duration(); }
};

using ClockOffsets = std::map<std::string, ClockOffset>;  // By node.

// Knows the clocks of the agents that have pushed lately. Thread-safe.
class ClockWatch {
 public:
  // Takes note of a request with that `newest` stamp, which the agent may say that it `sent` at some time.
  //
  // The samples of a clock that is far behind would be taken for those of earlier jobs, or of the machine
  // that had its name before, and those of one that is far ahead cannot be stored. But either are dropped
  // only while most agents agree with the server, whose own clock may be the wrong one.
  ClockOffset Note(const std::string& node, Time newest, std::optional<Time> sent, Time now);

  ClockOffsets Recent(Time now) const;

 private:
  SampleFate FateOf(const ClockOffset& clock, Time now) const;
  bool MostAgree(Time now) const;

  mutable std::mutex mutex_;  // Guards all below.
  ClockOffsets clocks_;
  Time pruned_;
};

}  // namespace fleetlens
