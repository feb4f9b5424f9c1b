// Slurm's words for the state of a job, and how it ended.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/result.h"
#include "model/job.h"

namespace fleetlens::slurm {

struct JobState {
  std::string_view word;  // Lasts as long as the program.
  JobPhase phase = JobPhase::kWaiting;
};

constexpr JobState kCompletingState = {"COMPLETING", JobPhase::kCompleting};

// The one of a job's base state and flags that says most. Unknown words are an error only if all are.
Result<JobState> ParseJobState(std::span<const std::string_view> words);
Result<JobState> ParseJobState(std::string_view word);

// As Slurm reports it, which need not mean anything.
struct Exit {
  std::optional<int> code;
  std::optional<int> signal;

  bool operator==(const Exit&) const = default;
};

// From a status as wait(2) gives it.
Exit DecodeWaitStatus(std::optional<int64_t> status);

// The part of `exit` that tells how the job's own program ended. Where Slurm ended the job, the numbers
// are made up and differ between its commands, so nothing is left.
Exit MeaningfulExit(const JobState& state, Exit exit);

}  // namespace fleetlens::slurm
