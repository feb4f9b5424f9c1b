#include "backup/daily.h"

#include <algorithm>
#include <utility>

#include "backup/create.h"
#include "backup/restore.h"
#include "base/bytes.h"

namespace fleetlens::backup {
namespace {

constexpr Duration kFirstPause = 1min;
constexpr Duration kLongestPause = 2h;

Status RestoreFrom(Place& place, const std::string& data_folder) {
  ASSIGN_OR_RETURN(std::optional<Source> source, place.Read({}));
  if (!source) {
    LogInfo("there is no backup at {}, so the ledger starts empty", place.location());
    return {};
  }
  LogInfo("{} has no ledger; restoring {}", data_folder, place.location());
  ASSIGN_OR_RETURN(const Restored restored, Restore(*std::move(source), place.location(), data_folder));
  LogInfo("restored the ledger as it was at {}", FormatRfc3339(restored.created));
  return {};
}

}  // namespace

Status RestoreIfNew(const DailyOptions& options, const std::string& data_folder) {
  if (options.folder.empty() || !options.restore || PathExists(JoinPath(data_folder, kLedgerFile))) return {};
  ASSIGN_OR_RETURN(const auto place, Place::At(DailyFileIn(options.folder), options.aws));
  const Status restored = RestoreFrom(*place, data_folder);
  if (restored) return {};
  return Fail(ErrorCode::kFailed, "{}; or start with an empty ledger, by --backup-restore false",
              restored.error().message);
}

Daily::Daily(Duration interval, std::string data_folder, Ledger& ledger)
    : interval_(interval), data_folder_(std::move(data_folder)), ledger_(ledger) {}

Result<std::unique_ptr<Daily>> Daily::Open(const DailyOptions& options, std::string data_folder,
                                           Ledger& ledger) {
  // A full disk must not keep the server from starting.
  if (const Status named = ledger.Write(EnsureLedgerId); !named) LogWarning("{}", named.error().message);
  std::unique_ptr<Daily> daily(new Daily(options.interval, std::move(data_folder), ledger));
  if (options.folder.empty()) return daily;
  ASSIGN_OR_RETURN(daily->place_, Place::At(DailyFileIn(options.folder), options.aws));
  daily->status_.enabled = true;
  return daily;
}

Duration Daily::period() const { return std::min(interval_ / 10, kFirstPause); }

DailyStatus Daily::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

void Daily::Tend(Time now, const std::stop_token& stop) {
  if (!place_ || rest_.Contains(now)) return;
  const Result<Time> newest = BackUpIfDue(now, stop);
  if (stop.stop_requested()) return;
  log_.Report(newest ? Status() : std::unexpected(newest.error()));
  pause_ = newest ? Duration() : std::min({std::max(2 * pause_, kFirstPause), kLongestPause, interval_});
  rest_ = {now, newest ? *newest + interval_ : now + pause_};

  const std::lock_guard lock(mutex_);
  status_.error = newest ? "" : newest.error().message;
  if (newest) status_.last_success = *newest;
}

// The backup itself tells when the next is due, so neither a restart nor a new folder needs any other record.
Result<Time> Daily::BackUpIfDue(Time now, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Lineage lineage, ledger_.Read(LoadLineage));
  // Before the generation advances, or a ledger that is behind the backup would get ahead by trying.
  ASSIGN_OR_RETURN(const std::optional<Manifest> last, CheckReplaceable(*place_, lineage, stop));
  if (last) {
    if (TimeSpan{last->created, last->created + interval_}.Contains(now)) return last->created;
    const std::lock_guard lock(mutex_);
    status_.last_success = last->created;
  }
  RETURN_IF_ERROR(ledger_.Write([&](Database& database) { return AdvanceGeneration(database, now); }));
  ASSIGN_OR_RETURN(const Created created, Create({data_folder_, Scope::kLedger}, *place_, now, stop));
  LogInfo("backed up the ledger to {}: {}", place_->location(),
          FormatBytes(static_cast<double>(created.bytes)));
  return now;
}

}  // namespace fleetlens::backup
