#include "store/ledger/present_table.h"

namespace fleetlens {

Result<std::map<int64_t, Headline>> LoadActiveHeadlines(Database& database) {
  std::map<int64_t, Headline> headlines;
  RETURN_IF_ERROR(database.Query(
      "SELECT id, coverage, cpu_efficiency, memory_peak_bytes, accelerators, accelerator_utilization "
      "FROM runs INDEXED BY runs_open WHERE end_time IS NULL AND start_time NOT NULL",
      {}, [&](SqlRow& row) {
        Headline& headline = headlines[row.Get<int64_t>()];
        row.Scan(headline.coverage, headline.cpu_efficiency, headline.memory_peak_bytes,
                 headline.accelerators, headline.accelerator_utilization);
      }));
  return headlines;
}

Result<Market> LoadMarket(Database& database, std::string_view instance_id) {
  if (instance_id.empty()) return Market::kUnknown;
  ASSIGN_OR_RETURN(
      const auto markets,
      Select<int>(database, "SELECT market FROM clues WHERE instance_id = ? AND market ORDER BY time LIMIT 1",
                  {instance_id}));
  return markets.empty() ? Market::kUnknown : static_cast<Market>(markets.front());
}

}  // namespace fleetlens
