// What the targets share whose parsers make jobs or clues.
#pragma once

#include <algorithm>
#include <string_view>

#include "base/text.h"
#include "base/utf8.h"
#include "fuzz/fuzz.h"
#include "model/clue.h"
#include "model/job.h"

namespace fleetlens {

// Whether the brackets of a line stand for thousands of names. Each record may have a million, so a few lines
// could rightly take minutes and gigabytes. Hostlists are fuzzed by themselves, up to that limit.
inline bool HasWideHostlist(std::string_view input) {
  constexpr double kMostNames = 2000;
  for (const std::string_view line : Split(input, "\n")) {
    double names = 1;
    for (std::string_view rest = Cut(line, "[").second; !rest.empty(); rest = Cut(rest, "[").second) {
      double numbers = 0;
      for (const std::string_view range : Split(TakeWhile(rest, "0123456789,-"), ",")) {
        const auto [low, high] = Cut(range, "-");
        const double span = ParseNumber<double>(high).value_or(0) - ParseNumber<double>(low).value_or(0);
        numbers += std::max(span, 0.0) + 1;
      }
      if (rest.starts_with(']')) names *= std::max(numbers, 1.0);
    }
    if (names > kMostNames) return true;
  }
  return false;
}

inline void CheckJob(const Job& job) {
  for (const std::string* text : {&job.name, &job.user, &job.account, &job.partition, &job.qos})
    Require(IsValidUtf8(*text), "what users chose is valid UTF-8");
  for (const auto count : {job.cpus, job.gpus, job.node_count, job.restarts})
    Require(count.value_or(0) >= 0, "no count is negative");
  Require(job.memory_bytes.value_or(0) >= 0, "no memory is negative");
  Require(job.end.has_value() == (job.phase == JobPhase::kFinished), "just the finished jobs have an end");
  if (const auto held = HeldSpan(job, kFuzzNow)) {
    for (const NodeShare& share : job.shares)
      Require(HeldTime(share, *held) <= held->length(), "a node is held only while its job runs");
  }
}

inline void CheckClue(const Clue& clue) {
  Require(!NameOf(clue.kind).empty() && !NameOf(clue.witness).empty(), "a clue has a kind and a witness");
  Require(clue.until >= clue.time, "a clue does not end before it starts");
}

}  // namespace fleetlens
