#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "base/time.h"

namespace fleetlens {

// How far an agent's clock was ahead of the server's when its last request came.
struct ClockOffset {
  Duration ahead{};
  Time measured;
  // The agent told its time. Otherwise this is from its stamps, and below zero they may have been held up.
  bool told = false;
  bool dropped = false;  // For this, its samples were not kept.

  // What it is certainly off by.
  Duration error() const { return told || ahead > 0s ? std::chrono::abs(ahead) : Duration(); }
};

using ClockOffsets = std::map<std::string, ClockOffset>;  // By node.

// Knows the clocks of the agents that have pushed lately. Thread-safe.
class ClockWatch {
 public:
  // Takes note of a request with that `newest` stamp, which the agent may say that it `sent` at some time.
  //
  // Returns whether to drop it, since the agent's clock is far behind: its samples would be taken for those
  // of earlier jobs, or of the machine that had its name before. That needs most agents to agree with the
  // server, whose own clock may be the wrong one.
  bool NoteAndRefuse(const std::string& node, Time newest, std::optional<Time> sent, Time now);

  ClockOffsets Recent(Time now) const;

 private:
  bool MostAgree(Time now) const;

  mutable std::mutex mutex_;  // Guards all below.
  ClockOffsets clocks_;
  Time pruned_;
};

}  // namespace fleetlens
