// The records of a queue that are known to leave their runs as they are. Most of a long queue is the same at
// every look, and for these the ledger need not be asked.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "model/job.h"
#include "store/database.h"

namespace fleetlens {

// Forgetting is always safe. Not thread-safe.
class SettledJobs {
 public:
  // Call it in each look's transaction, before the rest. It forgets everything unless the last look was
  // committed and nobody has called UnsettleJobs since.
  Status BeginLook(Database& database);

  bool Contains(const Job& record) const;
  void Add(Job record);
  void Forget(const std::string& job_id) { records_.erase(job_id); }
  void KeepOnly(const std::unordered_set<std::string_view>& job_ids);

 private:
  std::unordered_map<std::string, Job> records_;  // By raw id.
  int64_t look_ = 0;                              // The number that the last look wrote into the ledger.
};

// For whoever changes runs and has no SettledJobs to tell, in the same transaction.
Status UnsettleJobs(Database& database);

}  // namespace fleetlens
