#include "store/ledger/run_search.h"

#include <algorithm>
#include <array>
#include <deque>

#include "base/text.h"
#include "store/ledger/run_table.h"

namespace fleetlens {
namespace {

constexpr int64_t kManyRuns = 5000;  // Fewer are sorted in a few milliseconds.

struct SortKey {
  std::string_view name;
  std::string_view expression;  // A number. ?1 is the present time.
};

constexpr auto kSortKeys = std::to_array<SortKey>({
    {"start", "listed_time"},
    {"end", "end_time"},
    {"submit", "submit_time"},
    {"id", "CAST(job_id AS INTEGER)"},
    {"elapsed", "coalesce(end_time, ?1) - start_time"},
    {"cpu", "cpu_efficiency"},
    {"memory", "memory_peak_bytes"},
    {"gpus", "coalesce(accelerators, gpus)"},
    {"gpu", "accelerator_utilization"},
    {"coverage", "coverage"},
});

// The place after the last run of a page. It keeps the first page's time, so that "elapsed" holds still.
struct Cursor {
  Time now;
  double value = 0;
  int64_t id = 0;
};

std::string FormatCursor(const Cursor& cursor) {
  return fmt::format("{}_{}_{}", UnixMillis(cursor.now), cursor.value, cursor.id);
}

Result<Cursor> ParseCursor(std::string_view text) {
  std::vector<std::string_view> parts = Split(text, "_");
  parts.resize(3);
  const auto now = ParseNumber<int64_t>(parts[0]);
  const auto value = ParseNumber<double>(parts[1]);
  const auto id = ParseNumber<int64_t>(parts[2]);
  if (!now || !value || !id) return Invalid("cursor: '{}' is not the next_cursor of a listing", text);
  return Cursor{FromUnixMillis(*now), *value, *id};
}

// A list as one parameter, for json_each, so that the statement does not depend on its length.
std::string JsonArray(const std::vector<std::string>& values) {
  std::string json;
  for (const std::string& value : values) {
    json += json.empty() ? "[\"" : ",\"";
    for (const char c : value) {
      const bool plain = static_cast<uint8_t>(c) >= ' ' && c != '"' && c != '\\';
      json += plain ? std::string(1, c) : fmt::format("\\u{:04x}", static_cast<int>(c));
    }
    json += '"';
  }
  return json + "]";
}

// A WHERE clause in the making. The Bind functions return the placeholder of what they are given.
class Conditions {
 public:
  explicit Conditions(Time now) : parameters_{now} {}

  std::string Bind(SqlValue value) {
    parameters_.push_back(value);
    return fmt::format("?{}", parameters_.size());
  }

  std::string BindList(const std::vector<std::string>& values) {
    return Bind(lists_.emplace_back(JsonArray(values)));
  }

  void Add(std::string_view condition) { sql_ += fmt::format(" AND ({})", condition); }

  // What follows a column for it to be one of `values`. A single value lets an index give the order too.
  std::string OneOf(const std::vector<std::string>& values) {
    if (values.size() == 1) return "= " + Bind(values.front());
    return fmt::format("IN (SELECT value FROM json_each({}))", BindList(values));
  }

  const std::string& sql() const { return sql_; }
  const std::vector<SqlValue>& parameters() const { return parameters_; }

 private:
  std::string sql_ = "?1 NOT NULL";
  std::vector<SqlValue> parameters_;
  std::deque<std::string> lists_;
};

void AddFilters(const RunSearch& search, Conditions& where) {
  if (!search.users.empty()) where.Add("user " + where.OneOf(search.users));
  if (!search.accounts.empty()) where.Add("account " + where.OneOf(search.accounts));
  if (!search.states.empty()) where.Add("state " + where.OneOf(search.states));
  if (!search.partitions.empty()) {
    // A waiting job may name several.
    where.Add(fmt::format(
        "EXISTS (SELECT 1 FROM json_each({}) WHERE instr(',' || partition || ',', ',' || value || ','))",
        where.BindList(search.partitions)));
  }
  if (!search.nodes.empty()) {
    where.Add(fmt::format("id IN (SELECT run_id FROM run_hosts WHERE host {})", where.OneOf(search.nodes)));
  }
  if (!search.name.empty()) where.Add(fmt::format("instr(lower(name), lower({}))", where.Bind(search.name)));
  if (!search.findings.empty()) {
    uint64_t kinds = 0;
    for (const FindingKind kind : search.findings) kinds |= uint64_t{1} << std::to_underlying(kind);
    where.Add(fmt::format("id IN (SELECT run_id FROM findings WHERE (1 << kind) & {})", where.Bind(kinds)));
  }
  // As the index has it.
  if (search.since) where.Add("coalesce(end_time, 9223372036854775807) >= " + where.Bind(*search.since));
  if (search.until) where.Add("listed_time < " + where.Bind(*search.until));
}

// An index, and the part of a search that it answers.
struct Lead {
  std::string_view index;
  RunSearch part;
  bool in_time_order = false;
};

std::vector<Lead> LeadsOf(const RunSearch& search) {
  std::vector<Lead> leads;
  if (!search.users.empty())
    leads.push_back({"runs_by_user", {.users = search.users}, search.users.size() == 1});
  if (search.since) leads.push_back({"runs_by_end", {.since = search.since}});
  if (!search.accounts.empty())
    leads.push_back({"runs_by_account", {.accounts = search.accounts}, search.accounts.size() == 1});
  if (!search.states.empty())
    leads.push_back({"runs_by_state", {.states = search.states}, search.states.size() == 1});
  return leads;
}

// Up to kManyRuns.
Result<int64_t> CountAlong(Database& database, const Lead& lead, Time now) {
  Conditions where(now);
  AddFilters(lead.part, where);
  const std::string sql =
      fmt::format("SELECT count(*) FROM (SELECT 1 FROM runs INDEXED BY {} WHERE {} LIMIT {})", lead.index,
                  where.sql(), kManyRuns);
  ASSIGN_OR_RETURN(const auto counts, Select<int64_t>(database, sql, where.parameters()));
  return counts.front();
}

// What follows FROM. SQLite cannot know that few runs are PENDING and most COMPLETED, so we look. Where every
// filter passes many, a page `by_time` is soonest filled by going through the runs in that order.
Result<std::string> ChooseSource(Database& database, const RunSearch& search, bool by_time, Time now) {
  if (!search.nodes.empty() || !search.findings.empty()) return "runs NOT INDEXED";  // Those give ids.
  const std::vector<Lead> leads = LeadsOf(search);
  if (leads.empty()) return "runs";
  const auto ordered = std::ranges::find_if(leads, &Lead::in_time_order);
  std::string_view index = leads.front().index;
  if (by_time) index = ordered == leads.end() ? "runs_by_time" : ordered->index;
  int64_t fewest = kManyRuns;
  for (const Lead& lead : leads) {
    ASSIGN_OR_RETURN(const int64_t count, CountAlong(database, lead, now));
    if (count >= fewest) continue;
    fewest = count;
    index = lead.index;
  }
  return fmt::format("runs INDEXED BY {}", index);
}

}  // namespace

std::vector<std::string_view> RunSortKeys() {
  std::vector<std::string_view> names;
  names.reserve(kSortKeys.size());
  for (const SortKey& key : kSortKeys) names.push_back(key.name);
  return names;
}

Result<RunPage> SearchRuns(Database& database, const RunSearch& search, Time now) {
  const auto* key = std::ranges::find(kSortKeys, search.sort, &SortKey::name);
  if (key == kSortKeys.end()) {
    return Invalid("sort: there is no key '{}'; {}", search.sort, Suggest(search.sort, RunSortKeys()));
  }
  // The default order is never null, and is left bare for its index.
  const bool by_time = key == kSortKeys.begin();
  const std::string value =
      by_time ? std::string(key->expression)
              : fmt::format("coalesce({}, {})", key->expression, search.descending ? "-1e30" : "1e30");
  Cursor cursor{.now = now};
  if (!search.cursor.empty()) {
    ASSIGN_OR_RETURN(cursor, ParseCursor(search.cursor));
  }
  Conditions where(cursor.now);
  AddFilters(search, where);
  if (!search.cursor.empty()) {
    const std::string after = where.Bind(cursor.value);
    where.Add(fmt::format("({}, id) {} ({}, {})", value, search.descending ? '<' : '>', after,
                          where.Bind(cursor.id)));
  }
  ASSIGN_OR_RETURN(const std::string source, ChooseSource(database, search, by_time, now));
  const std::string sql = fmt::format(
      "SELECT {0}, id, coverage, cpu_efficiency, memory_peak_bytes, accelerators, accelerator_utilization "
      "FROM {1} WHERE {2} ORDER BY {0} {3}, id {3} LIMIT {4}",
      value, source, where.sql(), search.descending ? "DESC" : "ASC", where.Bind(search.limit + 1));

  RunPage page;
  RETURN_IF_ERROR(database.Query(sql, where.parameters(), [&](SqlRow& row) {
    if (std::ssize(page.items) == search.limit) {
      page.next_cursor = FormatCursor(cursor);
      return;
    }
    auto& [run, headline] = page.items.emplace_back();
    row.Scan(cursor.value, cursor.id, headline.coverage, headline.cpu_efficiency, headline.memory_peak_bytes,
             headline.accelerators, headline.accelerator_utilization);
    run.id = cursor.id;
  }));
  for (ListedRun& item : page.items) {
    ASSIGN_OR_RETURN(item.run, LoadRun(database, item.run.id));
  }
  return page;
}

Result<int64_t> CountRuns(Database& database, const RunSearch& search, Time now) {
  Conditions where(now);
  AddFilters(search, where);
  ASSIGN_OR_RETURN(const std::string source, ChooseSource(database, search, /*by_time=*/false, now));
  const std::string sql = fmt::format("SELECT count(*) FROM {} WHERE {}", source, where.sql());
  ASSIGN_OR_RETURN(const auto counts, Select<int64_t>(database, sql, where.parameters()));
  return counts.front();
}

}  // namespace fleetlens
