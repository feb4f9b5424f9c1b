#include "slurm/job_state.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace fleetlens::slurm {
namespace {

using enum JobPhase;

// Where a job has several of these, the first one wins.
constexpr auto kStates = std::to_array<JobState>({
    kCompletingState,
    {"STAGE_OUT", kCompleting},

    {"COMPLETED", kFinished},
    {"FAILED", kFinished},
    {"CANCELLED", kFinished},
    {"TIMEOUT", kFinished},
    {"OUT_OF_MEMORY", kFinished},
    {"NODE_FAIL", kFinished},
    {"PREEMPTED", kFinished},
    {"BOOT_FAIL", kFinished},
    {"DEADLINE", kFinished},
    {"REVOKED", kFinished},

    {"CONFIGURING", kWaiting},
    {"POWER_UP_NODE", kWaiting},

    {"STOPPED", kActive},
    {"SUSPENDED", kActive},
    {"RUNNING", kActive},

    {"SPECIAL_EXIT", kWaiting},
    {"REQUEUE_HOLD", kWaiting},
    {"REQUEUE_FED", kWaiting},
    {"REQUEUED", kWaiting},
    {"RESV_DEL_HOLD", kWaiting},
    {"EXPEDITING", kWaiting},
    {"PENDING", kWaiting},

    // Passing flags, for the formats that show them in place of the base state.
    {"SIGNALING", kActive},
    {"RESIZING", kActive},
});

// Slurm's own error numbers pass for higher ones: a job that cannot open its output has "signal 53".
constexpr int kLastOrdinarySignal = 31;

}  // namespace

Result<JobState> ParseJobState(std::span<const std::string_view> words) {
  const auto* state = std::ranges::find_first_of(kStates, words, {}, &JobState::word);
  if (state == kStates.end()) return Invalid("'{}' is not a known job state", fmt::join(words, "+"));
  return *state;
}

Result<JobState> ParseJobState(std::string_view word) { return ParseJobState(std::span(&word, 1)); }

Exit DecodeWaitStatus(std::optional<int64_t> status) {
  if (!status || *status < 0 || *status > 0xFFFF) return {};
  const int bits = static_cast<int>(*status);
  if (const int signal = bits & 0x7F; signal != 0) return {.signal = signal};
  return {.code = bits >> 8};
}

Exit MeaningfulExit(const JobState& state, Exit exit) {
  const bool failed = state.word == "FAILED";
  if (!failed && state.word != "COMPLETED") return {};
  if (exit.signal > kLastOrdinarySignal) return {};
  if (exit.signal > 0) return {.signal = exit.signal};
  if (failed && exit.code == 0) return {};
  return {.code = exit.code};
}

}  // namespace fleetlens::slurm
