// What `fleetlens import` reads: sacct's tables and JSON as people save them, with their times and zones; and
// the batch that it sends, as the server decodes, checks and merges it.
#include "slurm/saved_accounting.h"

#include "fuzz/jobs_and_clues.h"
#include "history/import_batch.h"
#include "history/import_merge.h"

namespace fleetlens {
namespace {

// Summer time makes it repeat an hour.
const TimeZone& Zone() {
  static const TimeZone kZone = TimeZone::Parse("Europe/Paris").value_or(TimeZone::Fixed(1h));
  return kZone;
}

// As if all were attempts of one job.
void Merge(std::vector<Job> jobs, bool zone_assumed) {
  std::ranges::stable_sort(jobs, {}, &Job::end);
  std::vector<Run> runs;
  ImportCounts counts;
  const size_t half = jobs.size() / 2;
  MergeImported(runs, std::span(jobs).first(half), zone_assumed, counts);
  MergeImported(runs, std::span(jobs).subspan(half), zone_assumed, counts);
  Require(counts.added + counts.updated + counts.unchanged + counts.shifted == std::ssize(jobs),
          "each record is counted once");
}

void ReadSaved(std::string_view input) {
  if (!slurm::IsSavedAccounting(input)) return;
  const auto saved = slurm::ReadSavedAccounting(input, Zone());
  if (!Accepted(saved)) return;
  for (const slurm::UnreadRecord& unread : saved->unread) {
    Require(!unread.why.empty() && unread.line >= 1 && unread.line <= std::ranges::count(input, '\n') + 1,
            "an unread record has a reason and a line");
  }
  ImportBatch batch;
  for (const Job& job : saved->jobs) {
    CheckJob(job);
    if (Accepted(CheckImported(job))) batch.jobs.push_back(job);
  }
  const auto sent = DecodeImportBatch(EncodeImportBatch(batch));
  Require(sent && sent->jobs.size() == batch.jobs.size(), "the server takes what the command has checked");
  Merge(sent->jobs, saved->local_times);
}

void ReadBatch(std::string_view input) {
  const auto batch = DecodeImportBatch(input);
  if (!Accepted(batch)) return;
  std::ranges::for_each(batch->jobs, CheckJob);
  std::ranges::for_each(batch->clues, CheckClue);
  const auto again = DecodeImportBatch(EncodeImportBatch(*batch));
  Require(again && *again == *batch, "a batch survives its JSON");
  Merge(batch->jobs, batch->zone_assumed);
}

}  // namespace

void Fuzz(std::string_view input) {
  if (HasWideHostlist(input)) return;
  ReadSaved(input);
  ReadBatch(input);
}

}  // namespace fleetlens
