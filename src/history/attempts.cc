#include "history/attempts.h"

#include <algorithm>
#include <tuple>
#include <unordered_set>

namespace fleetlens {
namespace {

constexpr std::string_view kRequeuedState = "REQUEUED";
constexpr std::string_view kSuspendedState = "SUSPENDED";
constexpr Duration kLongestGuess = 5min;
constexpr Duration kShortestIdReuse = 24h * 30;

enum class Source : uint8_t { kQueue, kAccounting };

bool RestartedSince(const Job& run, const Job& record) {
  return run.restarts && record.restarts && *record.restarts > *run.restarts;
}

// A requeue resets the submit time, so it tells attempts apart where the start does not.
bool SameSubmission(const Job& run, const Job& record) {
  return run.submit && run.submit == record.submit && !RestartedSince(run, record) &&
         !RestartedSince(record, run);
}

bool Overlap(const Job& a, const Job& b) {
  return *a.start < b.end.value_or(Time::max()) && *b.start < a.end.value_or(Time::max());
}

template <typename Predicate>
Run* FindRun(std::vector<Run>& runs, Predicate matches) {
  const auto found = std::ranges::find_if(runs, matches);
  return found == runs.end() ? nullptr : &*found;
}

Run* FindAttempt(std::vector<Run>& runs, const Job& record, Source source) {
  if (record.start) {
    if (Run* same = FindRun(runs, [&](const Run& run) { return run.job.start == record.start; })) return same;
    // Slurm moves the start when a job's nodes have booted, or when it is resized.
    Run* moved = FindRun(runs, [&](const Run& run) {
      return run.job.start && SameSubmission(run.job, record) && Overlap(run.job, record);
    });
    if (moved != nullptr) return moved;
  }
  // A run that has only waited so far becomes the attempt that it waited for.
  return FindRun(runs, [&](const Run& run) {
    if (run.job.start) return false;
    if (source == Source::kQueue && !run.job.end) return true;
    if (!SameSubmission(run.job, record)) return false;
    const bool outcome_known = run.job.end && !run.end_estimated;
    if (outcome_known) return !record.start && record.end.has_value();
    return record.state != kRequeuedState || run.job.restarts.value_or(0) == 0;
  });
}

bool NamesDevices(const Job& job) {
  return std::ranges::any_of(job.shares, [](const NodeShare& share) { return !share.grants.empty(); });
}

void Update(Run& run, Job record, Source source) {
  Job& known = run.job;
  if (known.end && !run.end_estimated && (source == Source::kAccounting || !record.end)) return;
  if (known.start) {
    record.start = known.start;
    // A job that is cancelled while it is being requeued ends with the count of an attempt that never was.
    if (known.restarts) record.restarts = known.restarts;
    record.suspended = known.suspended;
    const bool shrunk = record.shares.size() < known.shares.size();
    if (shrunk) {
      std::tie(record.cpus, record.memory_bytes, record.node_count) =
          std::tie(known.cpus, known.memory_bytes, known.node_count);
    }
    // Slurm forgets which GPUs a job had as soon as it ends.
    if (shrunk || !NamesDevices(record) || NamesDevices(known)) record.shares = std::move(known.shares);
    if (shrunk || !record.gpus) record.gpus = known.gpus;
  }
  if (source == Source::kAccounting) {
    record.name = std::move(known.name);  // Accounting keeps only the ASCII of it.
    record.restarts = known.restarts;
    if (!record.time_limit) record.time_limit = known.time_limit;
  }
  if (record.sluid.empty()) record.sluid = std::move(known.sluid);
  known = std::move(record);
  run.end_estimated = false;
}

// Notes what happened to a run between two looks at both of which it was active.
void NoteProgress(Job& known, const Job& record, Look look) {
  // A change came at some moment in between, so half of that time is the best guess.
  const Duration between = TimeSpan{look.previous, look.now}.length();
  const int suspended_looks = int{known.state == kSuspendedState} + int{record.state == kSuspendedState};
  known.suspended += suspended_looks == 2 ? between : std::min(between, kLongestGuess) * suspended_looks / 2;

  if (record.shares.empty() || record.shares.size() >= known.shares.size()) return;
  std::unordered_set<std::string_view> kept;
  for (const NodeShare& share : record.shares) kept.insert(share.node);
  for (NodeShare& share : known.shares) {
    // The earliest that it can have been, so that the node's next job does not count as this one.
    if (!share.released && !kept.contains(share.node)) share.released = look.previous;
  }
}

Run& Apply(std::vector<Run>& runs, const Job& record, Source source) {
  Run* run = FindAttempt(runs, record, source);
  if (run == nullptr) return runs.emplace_back(Run{.job = record});
  Update(*run, record, source);
  return *run;
}

void EndByEstimate(Run& run, std::string_view state, Time end) {
  Job& job = run.job;
  job.phase = JobPhase::kFinished;
  job.state = state;
  job.reason.clear();
  job.end = std::max(end, job.start.value_or(job.submit.value_or(end)));
  run.end_estimated = true;
}

// `successor` is what the id is doing now.
void EndAsSuperseded(Run& run, const Job& successor, Look look) {
  if (!RestartedSince(run.job, successor)) {
    EndByEstimate(run, kUnknownState, look.previous);
    return;
  }
  // The next attempt was submitted at the moment at which this one was requeued.
  const bool next = *successor.restarts == *run.job.restarts + 1;
  const Time requeued = next ? successor.submit.value_or(look.previous) : look.previous;
  EndByEstimate(run, kRequeuedState,
                std::min(std::max(requeued, look.previous), successor.start.value_or(look.now)));
}

// While a requeued job is cleaned up, its record has the next attempt's count and a start that never was.
void ApplyCompleting(std::vector<Run>& runs, const Job& record, Look look) {
  for (Run& run : runs) {
    if (run.job.end) continue;
    if (run.job.start && RestartedSince(run.job, record)) {
      EndByEstimate(run, kRequeuedState, look.now);
    } else {
      run.job.state = record.state;
      run.job.phase = record.phase;
    }
  }
}

// Accounting before Slurm 24.11 has no restart count, so there an attempt is known by how the last ended.
bool Continues(const Job& earlier, const Job& later) {
  const std::string& state = earlier.state;
  return earlier.user == later.user &&
         (state == kRequeuedState || state == "NODE_FAIL" || state == "PREEMPTED");
}

}  // namespace

bool IsSameTask(const Job& a, const Job& b) {
  const auto agree = [](const std::string& x, const std::string& y) {
    return x.empty() || y.empty() || x == y;
  };
  const auto began = [](const Job& job) {
    return job.start.value_or(job.end.value_or(job.submit.value_or(Time())));
  };
  return a.display_id == b.display_id && agree(a.cluster, b.cluster) && agree(a.user, b.user) &&
         std::chrono::abs(began(a) - began(b)) < kShortestIdReuse;
}

void NumberAttempts(std::vector<Run>& runs) {
  std::vector<Run*> ordered;
  ordered.reserve(runs.size());
  for (Run& run : runs) ordered.push_back(&run);
  std::ranges::stable_sort(ordered, {}, [](const Run* run) {
    const Job& job = run->job;  // An imported one may lack its submit time.
    return std::tuple(job.submit ? job.submit : job.start ? job.start : job.end, !job.start, job.start);
  });
  const Run* earlier = nullptr;
  for (Run* run : ordered) {
    const bool continues = earlier != nullptr && Continues(earlier->job, run->job);
    run->attempt = 1 + run->job.restarts.value_or(continues ? earlier->attempt : 0);
    earlier = run;
  }
}

void ApplyQueueRecord(std::vector<Run>& runs, const Job& record, Look look) {
  if (record.phase == JobPhase::kCompleting) {
    ApplyCompleting(runs, record, look);
    return;
  }
  if (Run* known = FindAttempt(runs, record, Source::kQueue);
      known != nullptr && known->job.phase == JobPhase::kActive && record.phase == JobPhase::kActive) {
    NoteProgress(known->job, record, look);
  }
  const Run& current = Apply(runs, record, Source::kQueue);
  for (Run& run : runs) {
    if (&run != &current && !run.job.end) EndAsSuperseded(run, record, look);
  }
  NumberAttempts(runs);
}

bool AccruesTime(const Job& record) { return record.state == kSuspendedState; }

void ApplyAbsence(std::vector<Run>& runs, Look look) {
  for (Run& run : runs) {
    if (!run.job.end) EndByEstimate(run, kUnknownState, look.previous);
  }
}

void ApplyAccountingRecord(std::vector<Run>& runs, const Job& record) {
  Apply(runs, record, Source::kAccounting);
  NumberAttempts(runs);
}

}  // namespace fleetlens
