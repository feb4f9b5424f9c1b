// The records of a queue that are known to leave their runs as they are. Most of a long queue is the same at
// every look, and for these the ledger need not be asked.
#pragma once

#include <cstdint>
#include <memory_resource>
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
  // Call it in each look's transaction, before the rest. Unless the last look was committed and nobody has
  // called UnsettleJobs since, it starts again from the jobs that have done nothing but wait.
  Status BeginLook(Database& database);

  bool Contains(const Job& record) const;
  void Add(Job record);
  void Forget(const std::string& job_id) { records_.erase(job_id); }
  void KeepOnly(const std::unordered_set<std::string_view>& job_ids);

 private:
  std::pmr::unsynchronized_pool_resource pool_;  // A thread's own heap would grow by a system call a page.
  std::pmr::unordered_map<std::string, Job> records_{&pool_};  // By raw id.
  int64_t look_ = 0;  // The number that the last look wrote into the ledger.
};

// For whoever changes runs and has no SettledJobs to tell, in the same transaction.
Status UnsettleJobs(Database& database);

}  // namespace fleetlens
