#include "store/ledger/clue_table.h"

#include <tuple>
#include <utility>

#include "store/ledger/node_table.h"
#include "store/ledger/stale_hours.h"

namespace fleetlens {
namespace {

// The columns of a clue, and its fields after the three enums in the same order.
constexpr std::string_view kColumns =
    "kind, witness, market, time, until, node, instance_id, job_id, display_id, address, instance_type, "
    "zone, "
    "text, place, line, utc_offset, zone_assumed";

auto PlainFields(auto& clue) {
  return std::tie(clue.time, clue.until, clue.node, clue.instance_id, clue.job_id, clue.display_id,
                  clue.address, clue.instance_type, clue.zone, clue.text, clue.place, clue.line,
                  clue.utc_offset, clue.zone_assumed);
}

Clue ToClue(SqlRow& row) {
  Clue clue;
  clue.kind = static_cast<ClueKind>(row.Get<int>());
  clue.witness = static_cast<Witness>(row.Get<int>());
  clue.market = static_cast<Market>(row.Get<int>());
  std::apply([&](auto&... fields) { row.Scan(fields...); }, PlainFields(clue));
  return clue;
}

// `known` with what `fresh`, the same clue read again, adds to it.
Clue Corrected(Clue known, const Clue& fresh) {
  const Duration length = std::max(known.until - known.time, fresh.until - fresh.time);
  if (!fresh.zone_assumed) {
    known.time = fresh.time;
    known.utc_offset = fresh.utc_offset;
    known.zone_assumed = false;
  }
  known.until = known.time + length;
  for (const auto field :
       {&Clue::display_id, &Clue::address, &Clue::instance_type, &Clue::zone, &Clue::text}) {
    if ((known.*field).empty()) known.*field = fresh.*field;
  }
  if (known.market == Market::kUnknown) known.market = fresh.market;
  return known;
}

using StoredClue = std::pair<int64_t, Clue>;

Result<std::vector<StoredClue>> SelectStored(Database& database, std::string_view condition,
                                             const std::vector<SqlValue>& parameters) {
  return Select<StoredClue>(database, fmt::format("SELECT id, {} FROM clues WHERE {}", kColumns, condition),
                            parameters, [](SqlRow& row) {
                              const auto id = row.Get<int64_t>();
                              return StoredClue(id, ToClue(row));
                            });
}

Status Put(Database& database, std::optional<int64_t> id, const Clue& clue) {
  static const std::string kReplace = fmt::format(
      "INSERT OR REPLACE INTO clues (id, {}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      kColumns);
  return std::apply(
      [&](const auto&... fields) {
        return database.Execute(kReplace,
                                {id, std::to_underlying(clue.kind), std::to_underlying(clue.witness),
                                 std::to_underlying(clue.market), fields...});
      },
      PlainFields(clue));
}

}  // namespace

Result<bool> SaveClue(Database& database, const Clue& clue) {
  ASSIGN_OR_RETURN(
      const auto same,
      SelectStored(database,
                   "node = ? AND kind = ? AND time + utc_offset = ? AND +instance_id = ? AND +job_id = ? "
                   "AND (kind != 2 OR witness = ?)",
                   {clue.node, std::to_underlying(clue.kind), clue.time + clue.utc_offset, clue.instance_id,
                    clue.job_id, std::to_underlying(clue.witness)}));
  if (same.empty()) {
    RETURN_IF_ERROR(Put(database, std::nullopt, clue));
    RETURN_IF_ERROR(MarkHoursStale(database, clue, clue.time));
    return true;
  }
  const auto& [id, known] = same.front();
  const Clue corrected = Corrected(known, clue);
  if (corrected == known) return false;
  RETURN_IF_ERROR(Put(database, id, corrected));
  RETURN_IF_ERROR(MarkHoursStale(database, corrected, std::min(known.time, corrected.time)));
  return true;
}

constexpr const char* kLastSighting =
    "node = ? AND kind = 2 AND witness = ? ORDER BY time + utc_offset DESC LIMIT 1";

Result<std::optional<Clue>> LoadLastSighting(Database& database, std::string_view node, Witness witness) {
  ASSIGN_OR_RETURN(const auto last,
                   SelectStored(database, kLastSighting, {node, std::to_underlying(witness)}));
  return last.empty() ? std::nullopt : std::optional(last.front().second);
}

Status SaveSighting(Database& database, const Clue& clue) {
  ASSIGN_OR_RETURN(const auto last,
                   SelectStored(database, kLastSighting, {clue.node, std::to_underlying(clue.witness)}));
  if (last.empty() || last.front().second.instance_id != clue.instance_id) {
    RETURN_IF_ERROR(SaveClue(database, clue));
    return {};
  }
  const auto& [id, known] = last.front();
  Clue longer = clue;
  longer.time = known.time;
  longer = Corrected(known, longer);
  const bool same_price = longer.instance_type == known.instance_type && longer.market == known.market;
  RETURN_IF_ERROR(MarkHoursStale(database, clue.node, {same_price ? known.until : known.time, longer.until}));
  return Put(database, id, longer);
}

Result<LedgerClues> LedgerClues::Load(Database& database) {
  LedgerClues clues(database);
  ASSIGN_OR_RETURN(clues.aliases_, LoadAliases(database));
  for (const auto& [name, aliases] : clues.aliases_) {
    for (const std::string& alias : aliases) clues.owners_[alias] = name;
  }
  return clues;
}

std::string LedgerClues::NodeNamed(std::string_view host) const {
  const auto owner = owners_.find(host);
  return owner == owners_.end() ? std::string(host) : owner->second;
}

Status LedgerClues::AddStored(std::string_view condition, std::string_view value,
                              std::vector<Clue>& clues) const {
  return database_->Query(fmt::format("SELECT {} FROM clues WHERE {}", kColumns, condition), {value},
                          [&](SqlRow& row) { clues.push_back(ToClue(row)); });
}

Status LedgerClues::AddObserved(std::string_view condition, std::string_view value,
                                std::vector<Clue>& clues) const {
  const std::string sql = fmt::format(
      "SELECT node, instance_id, instance_type, addresses, first_seen, last_seen FROM instance_observations "
      "WHERE {}",
      condition);
  return database_->Query(sql, {value}, [&](SqlRow& row) {
    Clue& clue = clues.emplace_back(Clue{.kind = ClueKind::kSeen, .witness = Witness::kAgent});
    row.Scan(clue.place, clue.instance_id, clue.instance_type, clue.address, clue.time, clue.until);
    clue.node = NodeNamed(clue.place);
  });
}

Result<std::vector<Clue>> LedgerClues::OfNode(std::string_view node) const {
  return OfNodeWhere("node = ?1", node);
}

Result<std::vector<Clue>> LedgerClues::OfInstancesOfNode(std::string_view node) const {
  return OfNodeWhere("node = ?1 AND kind IN (1, 2, 6, 8, 12) AND (kind != 12 OR +instance_id != '')", node);
}

Result<std::vector<Clue>> LedgerClues::OfNodeWhere(std::string_view condition, std::string_view node) const {
  std::vector<Clue> clues;
  RETURN_IF_ERROR(AddStored(condition, node, clues));
  RETURN_IF_ERROR(AddObserved("node = ?1", node, clues));
  if (const auto aliases = aliases_.find(std::string(node)); aliases != aliases_.end()) {
    for (const std::string& alias : aliases->second) RETURN_IF_ERROR(AddObserved("node = ?1", alias, clues));
  }
  return clues;
}

Result<std::vector<Clue>> LedgerClues::OfInstance(std::string_view instance_id) const {
  std::vector<Clue> clues;
  RETURN_IF_ERROR(AddStored("instance_id = ?1", instance_id, clues));
  RETURN_IF_ERROR(AddObserved("instance_id = ?1", instance_id, clues));
  return clues;
}

Result<std::vector<Clue>> LedgerClues::OfAddress(std::string_view address) const {
  std::vector<Clue> clues;
  RETURN_IF_ERROR(AddStored("instr(',' || address || ',', ',' || ?1 || ',')", address, clues));
  RETURN_IF_ERROR(AddObserved("instr(',' || addresses || ',', ',' || ?1 || ',')", address, clues));
  return clues;
}

Result<std::vector<Clue>> LedgerClues::OfJob(std::string_view id) const {
  std::vector<Clue> clues;
  // Ranges, for the index: ',' follows '+', and '`' follows '_'.
  RETURN_IF_ERROR(
      AddStored("job_id = ?1 OR display_id = ?1 OR display_id > ?1 || '+' AND display_id < ?1 || ',' "
                "OR display_id > ?1 || '_' AND display_id < ?1 || '`'",
                id, clues));
  return clues;
}

}  // namespace fleetlens
