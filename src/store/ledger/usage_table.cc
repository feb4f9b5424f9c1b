#include "store/ledger/usage_table.h"

#include "store/ledger/usage_codec.h"

namespace fleetlens {

Result<StoredUsage> LoadUsage(Database& database, int64_t run_id) {
  StoredUsage stored;
  RETURN_IF_ERROR(database.Query("SELECT stale_from, revision FROM runs WHERE id = ?", {run_id},
                                 [&](SqlRow& row) { row.Scan(stored.stale_from, stored.revision); }));
  std::vector<std::string> encoded;
  RETURN_IF_ERROR(database.Query(
      "SELECT from_time, to_time, settled, usage FROM usage_blocks WHERE run_id = ? ORDER BY from_time",
      {run_id}, [&](SqlRow& row) {
        UsageBlock& block = stored.blocks.emplace_back();
        row.Scan(block.span.from, block.span.to, block.settled, encoded.emplace_back());
      }));
  for (size_t i = 0; i < encoded.size(); ++i) {
    auto usage = DecodeUsage(encoded[i]);
    if (!usage)
      return Fail(ErrorCode::kFailed, "the ledger's usage of run {}: {}", run_id, usage.error().message);
    stored.blocks[i].usage = *std::move(usage);
  }
  return stored;
}

Status SaveUsage(Database& database, int64_t run_id, const UsageUpdate& update) {
  RETURN_IF_ERROR(database.Execute("DELETE FROM usage_blocks WHERE run_id = ? AND from_time >= ?",
                                   {run_id, update.replace_from}));
  for (const UsageBlock& block : update.blocks) {
    RETURN_IF_ERROR(database.Execute(
        "INSERT INTO usage_blocks VALUES (?, ?, ?, ?, ?)",
        {run_id, block.span.from, block.span.to, block.settled, Blob{EncodeUsage(block.usage)}}));
  }
  const Headline& headline = update.headline;
  RETURN_IF_ERROR(database.Execute(
      "UPDATE runs SET coverage = ?, cpu_efficiency = ?, memory_peak_bytes = ?, accelerators = ?, "
      "accelerator_utilization = ? WHERE id = ?",
      {headline.coverage, headline.cpu_efficiency, headline.memory_peak_bytes, headline.accelerators,
       headline.accelerator_utilization, run_id}));
  return database.Execute("UPDATE runs SET stale_from = ?, refresh_time = ? WHERE id = ? AND revision = ?",
                          {update.stale_from, update.refresh_time, run_id, update.revision});
}

Status MarkRunStale(Database& database, int64_t run_id, Time from) {
  return database.Execute(
      "UPDATE runs SET stale_from = min(coalesce(stale_from, ?1), ?1), refresh_time = 0, "
      "  judge_from = min(coalesce(judge_from, ?1), ?1), revision = revision + 1 WHERE id = ?2",
      {from, run_id});
}

Status MarkHostStale(Database& database, std::string_view host, TimeSpan span) {
  RETURN_IF_ERROR(
      database.Execute("INSERT INTO hosts_to_judge VALUES (?1, ?2) ON CONFLICT DO UPDATE SET from_time = ?2 "
                       "WHERE from_time > ?2",
                       {host, span.from}));
  return database.Execute(
      "UPDATE runs SET stale_from = min(coalesce(stale_from, ?2), ?2), revision = revision + 1, "
      "  judge_from = min(coalesce(judge_from, ?2), ?2), "
      "  refresh_time = iif(end_time IS NULL, refresh_time, 0) "
      "WHERE id IN (SELECT run_id FROM run_hosts WHERE host = ?1 AND end_time >= ?2) AND start_time < ?3",
      {host, span.from, span.to});
}

Result<std::vector<int64_t>> LoadRunsToRefresh(Database& database, Time now) {
  return Select<int64_t>(database,
                         "SELECT id FROM runs INDEXED BY runs_to_refresh WHERE refresh_time <= ? "
                         "ORDER BY coalesce(end_time < ?, 0), refresh_time, id",
                         {now, now - 1h});
}

}  // namespace fleetlens
