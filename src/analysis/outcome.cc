#include "analysis/outcome.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace fleetlens {
namespace {

struct Phrase {
  std::string_view state;
  std::string_view text;
};

constexpr auto kPhrases = std::to_array<Phrase>({
    {"BOOT_FAIL", "a node failed to boot"},
    {"CANCELLED", "cancelled"},
    {"COMPLETED", "finished normally"},
    {"DEADLINE", "reached its deadline"},
    {"NODE_FAIL", "a node failed"},
    {"OUT_OF_MEMORY", "ran out of memory"},
    {"PREEMPTED", "preempted by another job"},
    {"REQUEUED", "put back in the queue"},
    {"TIMEOUT", "reached its time limit"},
    {kUnknownState, "left the scheduler's list with no outcome on record"},
});

std::string Cause(const Job& job) {
  if (!job.kind.empty() && job.state == "CANCELLED")
    return job.reason.empty() ? "deleted" : "deleted (" + job.reason + ")";
  const auto* phrase = std::ranges::find(kPhrases, job.state, &Phrase::state);
  if (phrase != kPhrases.end()) return std::string(phrase->text);
  if (job.signal.value_or(0) != 0) return fmt::format("killed by signal {}", *job.signal);
  if (job.exit_code.value_or(0) != 0) return fmt::format("exited with code {}", *job.exit_code);
  return job.reason.empty() ? ToLower(job.state) : fmt::format("{} ({})", ToLower(job.state), job.reason);
}

}  // namespace

std::string DescribeOutcome(const Job& job, std::optional<int64_t> oom_kills) {
  if (!job.end) return "";
  std::string outcome = Cause(job);
  if (!job.start && job.state != kUnknownState) outcome += " before it started";
  if (const int64_t kills = oom_kills.value_or(0); kills > 0) {
    outcome += fmt::format("; the kernel killed {} {} for lack of memory", kills,
                           kills == 1 ? "process" : "processes");
  }
  return outcome;
}

}  // namespace fleetlens
