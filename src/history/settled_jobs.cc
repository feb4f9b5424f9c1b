#include "history/settled_jobs.h"

#include <functional>

#include "store/ledger/ledger.h"
#include "store/ledger/run_table.h"

namespace fleetlens {
namespace {

// Looks are numbered from 1, so none matches 0.
constexpr std::string_view kSettledLookFact = "settled_look";

}  // namespace

Status SettledJobs::BeginLook(Database& database) {
  ASSIGN_OR_RETURN(const auto committed, GetFact(database, kSettledLookFact));
  if (committed != look_) {
    records_.clear();
    RETURN_IF_ERROR(ForEachJobThatOnlyWaited(database, std::bind_front(&SettledJobs::Add, this)));
  }
  look_ = committed.value_or(0) + 1;
  return SetFact(database, kSettledLookFact, look_);
}

bool SettledJobs::Contains(const Job& record) const {
  const auto found = records_.find(record.job_id);
  return found != records_.end() && found->second == record;
}

void SettledJobs::Add(Job record) {
  std::string job_id = record.job_id;
  records_.insert_or_assign(std::move(job_id), std::move(record));
}

void SettledJobs::KeepOnly(const std::unordered_set<std::string_view>& job_ids) {
  std::erase_if(records_, [&](const auto& entry) { return !job_ids.contains(entry.first); });
}

Status UnsettleJobs(Database& database) { return SetFact(database, kSettledLookFact, 0); }

}  // namespace fleetlens
