// The server's own backup of its ledger, and the restore of it on a new head node.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "backup/options.h"
#include "backup/place.h"
#include "base/log.h"
#include "store/ledger/ledger.h"

namespace fleetlens::backup {

// Call it before the ledger is opened. If the data folder has none and a backup exists, that is restored.
// Not to know whether one exists is an error: a ledger that had started empty could never be joined to it.
Status RestoreIfNew(const DailyOptions& options, const std::string& data_folder);

struct DailyStatus {
  bool enabled = false;
  std::optional<Time> last_success;  // When the backup that is there was made, also by an earlier server.
  std::string error;                 // Of the last attempt.
};

// Thread-safe, but Tend is for one thread.
class Daily {
 public:
  // Contacts nothing. It gives the ledger its id even without a folder, for the sake of `fleetlens backup`.
  static Result<std::unique_ptr<Daily>> Open(const DailyOptions& options, std::string data_folder,
                                             Ledger& ledger);

  // Makes a backup if one is due. After a failure it waits, longer each time, before it tries again.
  void Tend(Time now, const std::stop_token& stop = {});

  Duration period() const;  // How often to call Tend.
  DailyStatus status() const;

 private:
  Daily(Duration interval, std::string data_folder, Ledger& ledger);
  Result<Time> BackUpIfDue(Time now, const std::stop_token& stop);  // Returns when the newest was made.

  const Duration interval_;
  const std::string data_folder_;
  Ledger& ledger_;
  std::unique_ptr<Place> place_;  // Null if there are no backups.
  TimeSpan rest_;                 // Nothing is done within it.
  Duration pause_{};              // After the last failure.
  OutcomeLog log_{"backing up the ledger"};

  mutable std::mutex mutex_;
  DailyStatus status_;  // Guarded by mutex_.
};

}  // namespace fleetlens::backup
