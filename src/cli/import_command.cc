#include <algorithm>

#include "base/json_object.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/import_upload.h"
#include "cli/installed_server.h"
#include "cli/log_notes.h"
#include "server/access/tokens.h"
#include "slurm/saved_accounting.h"

namespace fleetlens {
namespace {

constexpr size_t kMostShown = 5;
constexpr Duration kProgressPeriod = 2s;

// What was in the files and did not reach the server.
struct Skipped {
  int64_t unfinished = 0;
  int64_t unread_records = 0;
  int64_t unread_lines = 0;
};

class Importer {
 public:
  Importer(ApiClient client, std::optional<TimeZone> zone, std::string own_cluster)
      : upload_(std::move(client), [this](size_t items) { ShowProgress(items); }),
        zone_(std::move(zone)),
        own_cluster_(std::move(own_cluster)) {}
  Importer(const Importer&) = delete;
  Importer& operator=(const Importer&) = delete;

  // Fails only if the server does. What is wrong with the files is in the report.
  Result<LogReport> Run(const std::vector<std::string>& paths) {
    RETURN_IF_ERROR(upload_.Knock());
    LogReading reading = ReadLogs({
        .paths = paths,
        .zone = zone_,
        .zone_hints = upload_.outcome().zone_hints,
        .is_other = slurm::IsSavedAccounting,
        .take_other = [this](const std::string& path, std::string text) -> Status {
          TakeAccounting(path, std::move(text));
          return {};
        },
        .on_file =
            [](const std::string& path) { PrintNote("reading " + (path == "-" ? "standard input" : path)); },
    });
    for (const auto& [path, text] : std::exchange(awaiting_zone_, {}))
      SendAccounting(path, text, *reading.zone);
    RETURN_IF_ERROR(sent_);
    std::ranges::move(refusals_, std::back_inserter(reading.report.failures));
    StartSending(reading.clues.size(), "clue");
    RETURN_IF_ERROR(reading.clues.ForEach([&](const Clue& clue) -> Status {
      const Status valid = CheckImported(clue);
      if (valid) return upload_.SendClue(clue);
      ++reading.report.unread_count;
      if (reading.report.unread.size() < kMostShown)
        reading.report.unread.push_back({clue.place, clue.line, valid.error().message});
      return {};
    }));
    RETURN_IF_ERROR(upload_.Flush());
    skipped_.unread_lines = reading.report.unread_count;
    return std::move(reading.report);
  }

  const ImportOutcome& outcome() const { return upload_.outcome(); }
  const Skipped& skipped() const { return skipped_; }
  bool found_accounting() const { return found_accounting_; }

 private:
  void TakeAccounting(const std::string& path, std::string text) {
    if (!zone_ && slurm::MayHaveLocalTimes(text)) {
      awaiting_zone_.emplace_back(path, std::move(text));
    } else {
      SendAccounting(path, text, ZoneFinder(zone_));
    }
  }

  void SendAccounting(const std::string& path, std::string_view text, const ZoneFinder& zone) {
    if (!sent_) return;
    bool may_miss_summer_time = false;
    auto saved = slurm::ReadSavedAccounting(text, [&](WrittenTime written) {
      may_miss_summer_time |= zone.MayMissSummerTime(written);
      return zone.Resolve(written);
    });
    if (!saved) return refusals_.push_back(Wrap("cannot import " + path, saved.error()).error());
    found_accounting_ = true;
    skipped_.unfinished += saved->unfinished;
    ShowUnread(path, *saved);
    // Even where the logs reveal the head node's zone, sacct may have run in another.
    const bool zone_assumed = saved->local_times && !zone_;
    if (zone_assumed) {
      saved->notes.push_back(fmt::format(
          "its times are taken to be in {}; if sacct ran in another, import it again with --timezone",
          zone.Describe()));
    }
    if (may_miss_summer_time) saved->notes.emplace_back(kSummerTimeNote);
    if (std::ranges::any_of(saved->jobs, [](const Job& job) { return !IsDigits(job.job_id); })) {
      saved->notes.emplace_back(
          "it has no JobIDRaw, so array tasks that are new to the server lack their own CPU and memory use");
    }
    for (const std::string& note : saved->notes) PrintNote(fmt::format("{}: {}", path, note));
    for (Job& job : saved->jobs) {
      if (ToLower(job.cluster) == own_cluster_) job.cluster.clear();
    }
    StartSending(std::ssize(saved->jobs), "run");
    sent_ = upload_.SendJobs(std::move(saved->jobs), zone_assumed);
  }

  // Also takes out the jobs that the server would refuse, and their whole batch with them.
  void ShowUnread(const std::string& path, slurm::SavedAccounting& saved) {
    std::vector<std::string> lines;
    lines.reserve(saved.unread.size());
    for (const auto& [line, why] : saved.unread) lines.push_back(fmt::format("  {}:{}: {}", path, line, why));
    std::erase_if(saved.jobs, [&](const Job& job) {
      const Status valid = CheckImported(job);
      if (!valid)
        lines.push_back(fmt::format("  {}: job {:.40}: {}", path, job.display_id, valid.error().message));
      return !valid;
    });
    if (lines.empty()) return;
    skipped_.unread_records += std::ssize(lines);
    PrintNote(fmt::format("{} could not be read{}:", Counted(std::ssize(lines), "record"),
                          lines.size() > kMostShown ? "; the first are" : ""));
    lines.resize(std::min(lines.size(), kMostShown));
    for (const std::string& line : lines) PrintNote(line);
  }

  void StartSending(int64_t total, std::string_view thing) {
    if (total > 0) PrintNote("sending " + Counted(total, thing));
    total_ = total;
    done_ = 0;
    shown_at_ = Now();
  }

  void ShowProgress(size_t items) {
    done_ += static_cast<int64_t>(items);
    if (Now() - shown_at_ < kProgressPeriod) return;
    shown_at_ = Now();
    PrintNote(fmt::format("  {} of {} ({}%)", done_, total_, done_ * 100 / total_));
  }

  ImportUpload upload_;
  std::optional<TimeZone> zone_;
  std::string own_cluster_;
  // Paths and texts of sacct's. A log that comes later may reveal their zone.
  std::vector<std::pair<std::string, std::string>> awaiting_zone_;
  Status sent_;
  std::vector<Error> refusals_;
  Skipped skipped_;
  bool found_accounting_ = false;
  int64_t total_ = 0;
  int64_t done_ = 0;
  Time shown_at_;
};

int64_t CountLeftOutForCluster(const ImportOutcome& outcome) {
  int64_t count = 0;
  for (const auto& [name, runs] : outcome.other_clusters) count += outcome.other_clusters_left_out ? runs : 0;
  return count;
}

std::string FormatJson(const ImportOutcome& outcome, const Skipped& skipped, const LogReport& report) {
  const JsonObject runs = JsonObject()
                              .Add("added", outcome.runs.added)
                              .Add("updated", outcome.runs.updated)
                              .Add("unchanged", outcome.runs.unchanged)
                              .Add("unfinished", skipped.unfinished)
                              .Add("unread", skipped.unread_records)
                              .Add("shifted", outcome.runs.shifted)
                              .Add("other_cluster", CountLeftOutForCluster(outcome));
  const JsonObject clues = JsonObject()
                               .Add("added", outcome.clues_added)
                               .Add("unchanged", outcome.clues_unchanged)
                               .Add("unread", skipped.unread_lines);
  return JsonObject()
      .Add("runs", runs)
      .Add("clues", clues)
      .Add("failed_files", std::ssize(report.failures))
      .Pretty();
}

std::string FormatText(const ImportOutcome& outcome, const Skipped& skipped, bool found_accounting) {
  const auto also = [](int64_t count, std::string_view what) {
    return count == 0 ? "" : fmt::format(", {} {}", count, what);
  };
  const ImportCounts& runs = outcome.runs;
  std::string text;
  if (found_accounting) {
    text += fmt::format(
        "Runs:  {} added{}, {} already there{}{}\n", runs.added, also(runs.updated, "updated"),
        runs.unchanged, also(skipped.unfinished, "skipped as not finished"),
        also(skipped.unread_records + runs.shifted + CountLeftOutForCluster(outcome), "left out"));
  }
  if (outcome.clues_added + outcome.clues_unchanged > 0) {
    text += fmt::format("Clues: {} added, {} already there\n", outcome.clues_added, outcome.clues_unchanged);
  }
  return text;
}

void ExplainOutcome(const ImportOutcome& outcome) {
  for (const auto& [name, runs] : outcome.other_clusters) {
    PrintNote(
        outcome.other_clusters_left_out
            ? fmt::format("left out {} of cluster '{}', since the server's is '{}'; if they are the same, "
                          "add --from-cluster {}",
                          Counted(runs, "run"), name, outcome.cluster, name)
            : fmt::format("the ledger now has {} of cluster '{}' beside those of '{}'; a server with "
                          "--cluster-name takes only its own",
                          Counted(runs, "run"), name, outcome.cluster));
  }
  if (outcome.runs.shifted > 0) {
    PrintNote(
        fmt::format("left out {} that the server has at times of another zone; import the file again with "
                    "the --timezone that sacct ran in, which also corrects the others",
                    Counted(outcome.runs.shifted, "run")));
  }
}

Error WithTokenAdvice(Error error) {
  if (error.code == ErrorCode::kDenied) {
    error.message += fmt::format("; unless the server has its own --data, that is {}",
                                 TokenPath(UsualDataFolder(), Role::kAdmin));
  }
  return error;
}

Status ImportFiles(const Arguments& arguments) {
  std::optional<TimeZone> zone;
  if (arguments.Has("timezone")) {
    auto named = TimeZone::Parse(arguments.Value("timezone"));
    if (!named) return Wrap("--timezone", named.error());
    zone = *std::move(named);
  }
  ASSIGN_OR_RETURN(ApiClient client, ApiClient::For(arguments));
  Importer importer(std::move(client), std::move(zone), ToLower(arguments.Value("from-cluster")));
  const Result<LogReport> report = importer.Run(arguments.operands);
  if (!report) return std::unexpected(WithTokenAdvice(report.error()));

  const ImportOutcome& outcome = importer.outcome();
  const Skipped& skipped = importer.skipped();
  const Status all_read = ReportReading(*report);
  ExplainOutcome(outcome);
  RETURN_IF_ERROR(Print(arguments.Has("json") ? FormatJson(outcome, skipped, *report)
                                              : FormatText(outcome, skipped, importer.found_accounting())));
  RETURN_IF_ERROR(all_read);
  if (!importer.found_accounting() && outcome.clues_added + outcome.clues_unchanged == 0) {
    return Fail(ErrorCode::kNotFound,
                "found neither sacct's output nor logs that tell of jobs or instances in {}",
                Join(arguments.operands, ", "));
  }
  if (skipped.unread_records + skipped.unread_lines + outcome.runs.shifted + CountLeftOutForCluster(outcome) >
      0)
    return Fail(ErrorCode::kNotFound, "imported only in part, for the reasons above");
  return {};
}

}  // namespace

CommandSpec ImportCommand() {
  return {
      .name = "import",
      .summary = "Load sacct's output and cluster logs into the server's history",
      .operand = {.name = "PATH",
                  .help = "Files or folders, or - for standard input. It needs the server's admin.token",
                  .repeatable = true},
      .flags = WithClientFlags({
          {"timezone", "ZONE",
           "Of times that name none, like Asia/Tokyo (default what the logs reveal, or this machine's)"},
          {"from-cluster", "NAME", "The name that the server's own cluster has in sacct, if that differs"},
      }),
      .examples =
          "  fleetlens import /var/log/parallelcluster --token-file /var/lib/fleetlens/admin.token\n"
          "  sacct -a -X -D -S now-30days --json | fleetlens import -\n"
          "  fleetlens import old-cluster/ --timezone America/New_York",
      .run = ImportFiles};
}

}  // namespace fleetlens
