#include "cli/import_upload.h"

#include <algorithm>
#include <tuple>

#include "base/bytes.h"

namespace fleetlens {
namespace {

// Far below the server's limits, so that it is never long away from its other work.
constexpr size_t kBatchBytes = 1 * kMiB;

// These roughly tell the size of the JSON, and bound the count of items and of nodes too.
constexpr size_t kItemBytes = 500;
constexpr size_t kShareBytes = 50;

size_t WeightOf(const Job& job) {
  return kItemBytes + job.name.size() + job.display_id.size() + job.shares.size() * kShareBytes;
}

size_t WeightOf(const Clue& clue) { return kItemBytes + clue.text.size() + clue.place.size(); }

int64_t Count(Field field) { return field.Integer().value_or(0); }

}  // namespace

Status ImportUpload::Knock() { return Post({}); }

Status ImportUpload::SendJobs(std::vector<Job> jobs, bool zone_assumed) {
  std::ranges::stable_sort(
      jobs, {}, [](const Job& job) { return std::tuple(job.job_id.size(), std::string_view(job.job_id)); });
  RETURN_IF_ERROR(Flush());
  for (Job& job : jobs) {
    const bool same_job = !waiting_.jobs.empty() && waiting_.jobs.back().job_id == job.job_id;
    if (waiting_bytes_ + WeightOf(job) > kBatchBytes * (same_job ? 2 : 1)) RETURN_IF_ERROR(Flush());
    waiting_bytes_ += WeightOf(job);
    waiting_.zone_assumed = zone_assumed;
    waiting_.jobs.push_back(std::move(job));
  }
  return Flush();
}

Status ImportUpload::SendClue(const Clue& clue) {
  waiting_bytes_ += WeightOf(waiting_.clues.emplace_back(clue));
  return waiting_bytes_ < kBatchBytes ? Status() : Flush();
}

Status ImportUpload::Flush() {
  if (std::exchange(waiting_bytes_, 0) == 0) return {};
  const ImportBatch batch = std::exchange(waiting_, {});
  RETURN_IF_ERROR(Post(batch));
  progress_(batch.jobs.size() + batch.clues.size());
  return {};
}

Status ImportUpload::Post(const ImportBatch& batch) {
  ASSIGN_OR_RETURN(const Document answer, client_.Post("import", EncodeImportBatch(batch)));
  const Field root = answer.root();
  outcome_.runs.added += Count(root["runs.added"]);
  outcome_.runs.updated += Count(root["runs.updated"]);
  outcome_.runs.unchanged += Count(root["runs.unchanged"]);
  outcome_.runs.shifted += Count(root["runs.shifted"]);
  outcome_.clues_added += Count(root["clues.added"]);
  outcome_.clues_unchanged += Count(root["clues.unchanged"]);
  for (const Field& hint : root["zone_hints"].Items()) {
    const Duration offset = hint["utc_offset_seconds"].Length().value_or(0s);
    if (const auto time = hint["time"].Moment())
      outcome_.zone_hints.push_back({WrittenTime(time->time_since_epoch() + offset), offset});
  }
  if (root["cluster"]) outcome_.cluster = root["cluster"].Text();
  for (const Field& other : root["other_clusters"].Items()) {
    outcome_.other_clusters[other["name"].Text()] += Count(other["runs"]);
    outcome_.other_clusters_left_out |= other["left_out"].IsTrue();
  }
  return {};
}

}  // namespace fleetlens
