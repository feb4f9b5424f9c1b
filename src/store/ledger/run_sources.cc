#include "store/ledger/run_sources.h"

#include <cstdint>
#include <string>
#include <utility>

#include "base/text.h"
#include "store/ledger/run_conditions.h"

namespace fleetlens {
namespace {

constexpr int64_t kManyRuns = 5000;  // Fewer are sorted in a few milliseconds.

// With USING, a filter on the column is tried on the short table, once for each value.
constexpr RunSource kEndedByName{"ended_names CROSS JOIN runs INDEXED BY ended_by_name USING (name)",
                                 "end_time IS NOT NULL"};
constexpr RunSource kEndedByPartition{
    "ended_partitions CROSS JOIN runs INDEXED BY ended_by_partition USING (partition)",
    "end_time IS NOT NULL"};

// A part of a search, and the plan that answers it from an index.
struct Lead {
  RunSearch part;
  SearchPlan plan;
};

// Those that tend to pass the fewest runs come first.
std::vector<Lead> LeadsOf(const RunSearch& search) {
  std::vector<Lead> leads;
  const auto add = [&](RunSearch part, std::vector<RunSource> sources, bool in_time_order = false) {
    leads.push_back({std::move(part), {.sources = std::move(sources), .in_time_order = in_time_order}});
  };
  if (!search.users.empty())
    add({.users = search.users}, {{"runs INDEXED BY runs_by_user"}}, search.users.size() == 1);
  if (search.since) add({.since = search.since}, {{"runs INDEXED BY runs_by_end"}});
  if (!search.name.empty()) add({.name = search.name}, {kEndedByName, kOpenRuns});
  if (!search.accounts.empty())
    add({.accounts = search.accounts}, {{"runs INDEXED BY runs_by_account"}}, search.accounts.size() == 1);
  if (!search.states.empty())
    add({.states = search.states}, {{"runs INDEXED BY runs_by_state"}}, search.states.size() == 1);
  if (!search.partitions.empty()) add({.partitions = search.partitions}, {kEndedByPartition, kOpenRuns});
  return leads;
}

// Up to `most`, in its first source. The open runs are left out, since all of them would be read.
Result<int64_t> CountAlong(Database& database, const Lead& lead, int64_t most, Time now) {
  const RunSource& source = lead.plan.sources.front();
  RunConditions where(lead.part, now);
  const std::string sql = fmt::format("SELECT count(*) FROM (SELECT 1 FROM {} WHERE {} AND {} LIMIT {})",
                                      source.tables, source.condition, where.sql(), where.Bind(most));
  ASSIGN_OR_RETURN(const auto counts, Select<int64_t>(database, sql, where.parameters()));
  return counts.front();
}

}  // namespace

Result<SearchPlan> PlanSearch(Database& database, const RunSearch& search, Time now) {
  // These filters give ids.
  if (!search.nodes.empty() || !search.findings.empty())
    return SearchPlan{.sources = {{"runs NOT INDEXED"}}, .narrow = true};
  const std::vector<Lead> leads = LeadsOf(search);
  if (leads.empty()) return SearchPlan{.sources = {{"runs"}}, .in_time_order = true};
  SearchPlan plan = leads.front().plan;
  int64_t fewest = kManyRuns;
  for (const Lead& lead : leads) {
    ASSIGN_OR_RETURN(const int64_t count, CountAlong(database, lead, fewest, now));
    if (count >= fewest) continue;
    fewest = count;
    plan = lead.plan;
    plan.narrow = true;
  }
  return plan;
}

}  // namespace fleetlens
