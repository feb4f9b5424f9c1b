#include "slurm/saved_text.h"

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "slurm/accounting_record.h"
#include "slurm/gres.h"
#include "slurm/saved_lines.h"
#include "slurm/saved_table.h"
#include "slurm/saved_times.h"

namespace fleetlens::slurm {
namespace {

// The last columns of which a part looks like the whole, and would be a wrong fact.
constexpr auto kEasilyCut = std::to_array<std::string_view>(
    {"jobid", "jobidraw", "nodelist", "alloctres", "ncpus", "alloccpus", "elapsedraw", "reqmem"});

// After these, the same id may have another record from that very second.
constexpr auto kStatesBeforeAnother =
    std::to_array<std::string_view>({"RESIZING", "REQUEUED", "NODE_FAIL", "PREEMPTED"});

bool IsFromTerminal(std::string_view line) {
  return line.contains("sacct ") || line.starts_with("sacct:") || line.starts_with('#');
}

Status CheckHeader(const TableHeader& header) {
  if (header.aligned())
    return Invalid("its columns are aligned, which cuts values short; run: {}", kSacctToSave);
  std::vector<std::string> missing;
  if (!header.Has("state")) missing.emplace_back("State");
  const bool length = header.Has("elapsed") || header.Has("elapsedraw");
  if (!header.Has("start") && !(length && header.Has("end"))) missing.emplace_back("Start");
  if (!header.Has("end") && !length) missing.emplace_back("End");
  if (!header.Has("nodelist")) missing.emplace_back("NodeList");
  if (missing.empty()) return {};
  return Invalid("it has no column {}; run: {}", Join(missing, ", "), kSacctToSave);
}

// Before 21.08 it is "4Gn" for each node, or "500Mc" for each CPU.
std::optional<int64_t> RequestedMemory(std::string_view text, const JobRecord& record) {
  int64_t times = 1;
  if (text.ends_with('c')) times = record.cpus.value_or(0);
  if (text.ends_with('n'))
    times = std::ssize(ExpandHostlist(record.nodes).value_or(std::vector<std::string>()));
  if (text.ends_with('c') || text.ends_with('n')) text.remove_suffix(1);
  const int64_t each = ParseBytes(IsDigits(text) ? fmt::format("{}M", text) : std::string(text)).value_or(0);
  int64_t total = 0;
  return __builtin_mul_overflow(each, times, &total) || total <= 0 ? std::nullopt : std::optional(total);
}

// What stands in for AllocTRES.
std::string ResourcesOf(const Row& row, const JobRecord& record) {
  const Tres requested = ParseTres(record.tres_requested);
  std::string tres;
  if (const auto cpus = record.cpus ? record.cpus : requested.cpus) tres += fmt::format("cpu={},", *cpus);
  if (const auto bytes =
          requested.memory_bytes ? requested.memory_bytes : RequestedMemory(row["reqmem"], record))
    tres += fmt::format("mem={},", *bytes / kMiB);
  const auto gpus = CountGpus(row["allocgres"]);
  if (gpus || requested.gpus) tres += fmt::format("gres/gpu={},", gpus ? *gpus : *requested.gpus);
  return tres;
}

class TableReader {
 public:
  TableReader(std::string_view text, const ResolveTime& resolve)
      : rest_(text), open_ended_(!text.ends_with('\n')), resolve_(resolve) {}

  Result<SavedAccounting> Read() && {
    while (!rest_.empty()) {
      ++line_;
      ReadLine(TakeLine(rest_));
    }
    if (!any_usable_) {
      if (refusal_) return std::unexpected(*refusal_);
      return Invalid("it has no header; run: {}", kSacctToSave);
    }
    if (open_ended_ && header_ && last_job_line_ == line_ &&
        std::ranges::count(kEasilyCut, columns_.back()) > 0) {
      saved_.notes.push_back(
          fmt::format("the last line has no end, so check that its {} is whole", columns_.back()));
    }
    saved_.unfinished = jobs_.unfinished();
    saved_.jobs = std::move(jobs_).Take();
    return std::move(saved_);
  }

 private:
  struct Allocation {
    std::string id;
    Time until;
  };

  void Adopt(TableHeader header) {
    header_.reset();
    allocation_ = {};
    if (const Status usable = CheckHeader(header); !usable) {
      refusal_ = usable.error();
      saved_.unread.push_back({line_, "this table is left out: " + refusal_->message});
      return;
    }
    any_usable_ = true;
    header_ = std::move(header);
    columns_.assign(header_->columns.begin(), header_->columns.end());
  }

  // A job may be named like a header, but no header reads as a job.
  void ReadLine(std::string_view line) {
    if (header_) {
      std::vector<std::string> pieces = SplitRecord(line, *header_);
      if (pieces.size() == columns_.size() && Add(std::move(pieces))) return;
    }
    if (auto header = ParseTableHeader(line)) {
      Adopt(*std::move(header));
      return;
    }
    if (!header_ || IsBlankOrTitle(line, *header_)) return;

    const std::string_view record = FindRecord({line.begin(), rest_.end()}, *header_).value_or(line);
    const int64_t first_line = line_;
    for (int64_t more = std::ranges::count(record, '\n'); more > 0; --more, ++line_) TakeLine(rest_);
    const Status added = Add(SplitRecord(record, *header_));
    if (!added && !IsFromTerminal(line)) saved_.unread.push_back({first_line, added.error().message});
  }

  Status Add(std::vector<std::string> pieces) {
    ASSIGN_OR_RETURN(const std::vector<std::string> texts, FitToColumns(std::move(pieces), *header_));
    std::vector<std::string_view> fields(texts.size());
    std::ranges::transform(texts, fields.begin(), Trim);
    const Row row(columns_, fields);
    ASSIGN_OR_RETURN(JobRecord record, AccountingRecordOf(row));
    RETURN_IF_ERROR(CheckIdsAreWhole(row));
    if (IsStep(row)) return {};
    ASSIGN_OR_RETURN(const SavedTimes times, ReadSavedTimes(row, resolve_));
    if (IsFirstStep(row, times)) return {};
    if (record.state.phase == JobPhase::kFinished) {
      if (row.Raw("nodelist").empty() && times.start && times.end > times.start)
        return Invalid("it has no nodes");
      if (!times.end && row.Raw("end").empty()) return Invalid("it has no end; add End to sacct's columns");
      if (times.end && times.end < times.start) return Invalid("it ends before it starts");
    }
    if (IsCutInResources(row)) return Invalid("it ends within its AllocTRES");
    std::tie(record.submit, record.start, record.end) = std::tie(times.submit, times.start, times.end);
    const std::string resources = record.tres_allocated.empty() ? ResourcesOf(row, record) : "";
    if (record.tres_allocated.empty()) record.tres_allocated = resources;
    const bool goes_on = std::ranges::count(kStatesBeforeAnother, record.state.word) > 0;
    RETURN_IF_ERROR(jobs_.Add(std::move(record)));
    allocation_ = {IdOf(row), times.end ? *times.end + (goes_on ? 0s : 1s) : Time::max()};
    saved_.local_times |= times.local;
    last_job_line_ = line_;
    counts_nodes_ |= row["alloctres"].contains("node=");
    return {};
  }

  // sacct sorts resources by name, so that the count of nodes comes after all that we read.
  bool IsCutInResources(const Row& row) const {
    const std::string_view tres = row["alloctres"];
    return open_ended_ && rest_.empty() && columns_.back() == "alloctres" && counts_nodes_ && !tres.empty() &&
           !ParseTres(tres).nodes;
  }

  static std::string IdOf(const Row& row) { return fmt::format("{} {}", row["jobid"], row["jobidraw"]); }

  // Job 17 comes back from a spreadsheet as 17.0 or 1.7E+01, and would pass for a step. But a step has
  // neither user nor partition, unless they were filled down from its job.
  Status CheckIdsAreWhole(const Row& row) const {
    const bool has_owner = !row["user"].empty() || !row["partition"].empty();
    for (const std::string_view id : {row["jobid"], row["jobidraw"]}) {
      if (IsDigits(id) || !ParseNumber<double>(id)) continue;
      const bool follows_its_job = std::ranges::count(Split(allocation_.id, " "), Cut(id, ".").first) > 0;
      if (ToLower(id).contains('e') || (has_owner && id.contains('.') && !follows_its_job))
        return Invalid("its id has been rewritten as the number {}; import the file as sacct wrote it", id);
    }
    return {};
  }

  // A spreadsheet makes the number 17 of step 17.0. Like any step, it has no user and no partition.
  bool IsFirstStep(const Row& row, const SavedTimes& times) const {
    return row["user"].empty() && row["partition"].empty() && IdOf(row) == allocation_.id && times.start &&
           *times.start < allocation_.until;
  }

  std::string_view rest_;
  bool open_ended_;  // The last line has no newline.
  const ResolveTime& resolve_;
  int64_t line_ = 0;
  int64_t last_job_line_ = 0;
  std::optional<TableHeader> header_;  // Of the table that is being read, if that can be used.
  std::vector<std::string_view> columns_;
  bool any_usable_ = false;
  bool counts_nodes_ = false;  // An earlier AllocTRES did.
  std::optional<Error> refusal_;
  Allocation allocation_;  // The last record that was not a step.
  FinishedJobs jobs_;
  SavedAccounting saved_;
};

// As with --noheader.
bool IsBareRecord(std::string_view line) {
  const std::vector<std::string_view> fields = Split(line, "|");
  return fields.size() >= 3 && std::ranges::any_of(fields, [](std::string_view field) {
           return field == ToUpper(field) && ParseAccountingState(std::array{field}).has_value();
         });
}

}  // namespace

bool IsSavedText(std::string_view start) {
  while (!start.empty()) {
    const std::string_view line = TakeLine(start);
    if (ParseTableHeader(line) || IsBareRecord(line)) return true;
  }
  return false;
}

Result<SavedAccounting> ReadSavedText(std::string_view text, const ResolveTime& resolve) {
  return TableReader(text, resolve).Read();
}

}  // namespace fleetlens::slurm
