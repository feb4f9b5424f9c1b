#pragma once

#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "base/log.h"
#include "server/cloud/source_status.h"
#include "store/ledger/ledger.h"
#include "store/series/series_store.h"

namespace fleetlens {

// More work that must be done from the series before they expire.
struct Duty {
  std::string name;  // For the log.
  // One bounded round. It says whether nothing is left that is due.
  std::function<Result<bool>(Time, const std::stop_token&)> work;
  // If set, it is called within the transaction that notes new samples.
  std::function<Status(Database&, const SeriesChanges&)> note_changes;
};

// Carries what the series say into the ledger before they expire, and keeps the series store in bounds.
// For one thread.
class Bookkeeper {
 public:
  Bookkeeper(Ledger& ledger, SeriesStore& store, Retention retention, std::vector<Duty> duties = {});

  // For series that another program keeps.
  Bookkeeper(Ledger& ledger, SeriesFeed& series, std::vector<Duty> duties);

  // The time of the newest sample that a server with this ledger has taken note of.
  static Result<std::optional<Time>> NotedUntil(Database& database);

  // One round of all that is due. Each part logs its own trouble, and is tried again in the next round.
  // Returns whether it left no backlog.
  bool Tend(Time now, const std::stop_token& stop = {});

  // The first step of a round. Until it is done, reports may lack samples that came late.
  Status NoteNewSamples();

  // Leaves the store with no log to replay.
  Status Checkpoint(Time now);

  // The first trouble of the last round, and when a round last had none. This alone is thread-safe.
  SourceStatus status() const;

 private:
  Status NoteChanges(const SeriesChanges& changes);
  Result<bool> RefreshRuns(Time now, const std::stop_token& stop);
  Status Expire(bool backlog, Time now);

  Ledger& ledger_;
  SeriesFeed& series_;
  SeriesStore* store_ = nullptr;  // The same, if it is ours.
  Retention retention_;
  std::vector<std::pair<Duty, OutcomeLog>> duties_;
  Time expiry_due_;
  OutcomeLog changes_log_{"noting new samples in the ledger"};
  OutcomeLog refresh_log_{"summarising runs"};
  OutcomeLog checkpoint_log_{"writing series to disk"};
  OutcomeLog expiry_log_{"removing old series"};
  Status expired_;  // It is not tried in every round.

  mutable std::mutex status_mutex_;
  SourceStatus status_;
};

}  // namespace fleetlens
