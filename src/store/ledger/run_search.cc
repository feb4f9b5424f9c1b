#include "store/ledger/run_search.h"

#include <algorithm>
#include <array>
#include <compare>
#include <optional>

#include "base/text.h"
#include "store/ledger/run_conditions.h"
#include "store/ledger/run_sources.h"
#include "store/ledger/run_table.h"

namespace fleetlens {
namespace {

// The runs that a walk along an order reads before it gives up, which is some 20 ms of either. By time they
// lie side by side in the file.
constexpr int kLongestWalkByTime = 80'000;
constexpr int kLongestWalk = 10'000;

struct SortKey {
  std::string_view name;
  std::string_view figure;                // A number. The index ended_by_NAME has it in just this spelling.
  std::string_view at_any_time = figure;  // The same for open runs too. ?1 is the present time.

  // The default order is never null, and its index has every run.
  bool by_time() const { return name == "start"; }
};

constexpr auto kSortKeys = std::to_array<SortKey>({
    {"start", "listed_time"},
    {"end", "end_time"},
    {"submit", "submit_time"},
    {"id", "CAST(job_id AS INTEGER)"},
    {"elapsed", "end_time - start_time", "coalesce(end_time, ?1) - start_time"},
    {"cpu", "cpu_efficiency"},
    {"memory", "memory_peak_bytes"},
    {"gpus", "coalesce(accelerators, gpus)"},
    {"gpu", "accelerator_utilization"},
    {"coverage", "coverage"},
});

// Where a run stands in an order.
struct Place {
  double value = 0;
  int64_t id = 0;

  auto operator<=>(const Place&) const = default;
};

Place ToPlace(SqlRow& row) {
  Place place;
  row.Scan(place.value, place.id);
  return place;
}

// The last run of a page. It keeps the first page's time, so that "elapsed" holds still.
struct Cursor {
  Time now;
  Place last;
};

std::string FormatCursor(const Cursor& cursor) {
  return fmt::format("{}_{}_{}", UnixMillis(cursor.now), cursor.last.value, cursor.last.id);
}

Result<Cursor> ParseCursor(std::string_view text) {
  std::vector<std::string_view> parts = Split(text, "_");
  parts.resize(3);
  const auto now = ParseNumber<int64_t>(parts[0]);
  const auto value = ParseNumber<double>(parts[1]);
  const auto id = ParseNumber<int64_t>(parts[2]);
  if (!now || !value || !id) return Invalid("cursor: '{}' is not the next_cursor of a listing", text);
  return Cursor{FromUnixMillis(*now), {*value, *id}};
}

// Finds the places of one page, and of one run more if there is another page.
class PageFinder {
 public:
  PageFinder(Database& database, const RunSearch& search, const SortKey& key, Time now,
             std::optional<Place> after)
      : database_(database), search_(search), key_(key), now_(now), after_(after) {}

  Result<std::vector<Place>> Find() const {
    ASSIGN_OR_RETURN(SearchPlan plan, PlanSearch(database_, search_, now_));
    std::vector<Place> places;
    if (!plan.narrow && !(key_.by_time() && plan.in_time_order)) {
      ASSIGN_OR_RETURN(std::vector<Place> walked, Walk());
      if (std::ssize(walked) == wanted()) {
        if (key_.by_time()) return walked;
        places = std::move(walked);
        plan.sources = {kOpenRuns};
      }
    }
    for (const RunSource& source : plan.sources) {
      ASSIGN_OR_RETURN(const std::vector<Place> sorted, Sort(source));
      places.insert(places.end(), sorted.begin(), sorted.end());
    }
    std::ranges::sort(places);
    if (search_.descending) std::ranges::reverse(places);
    return places;
  }

 private:
  int wanted() const { return search_.limit + 1; }

  std::string OrderBy(std::string_view value) const {
    return fmt::format("ORDER BY {0} {1}, id {1}", value, search_.descending ? "DESC" : "ASC");
  }

  // Spelled so that an index of `value` starts at the cursor.
  std::string PastCursor(std::string_view value, RunConditions& where) const {
    if (!after_) return "1";
    const std::string last = where.Bind(after_->value);
    return fmt::format("{0} {1}= {2} AND ({0} {1} {2} OR id {1} {3})", value, search_.descending ? '<' : '>',
                       last, where.Bind(after_->id));
  }

  // Where many runs pass, a page is soonest filled by going along the index of its order. This is the start
  // of those in that index which have the figure. It falls short if the runs that pass lie far along.
  Result<std::vector<Place>> Walk() const {
    RunConditions where(search_, now_);
    std::string index = fmt::format("ended_by_{} WHERE end_time IS NOT NULL", key_.name);
    if (key_.by_time())
      index = "runs_by_time WHERE listed_time < " + where.Bind(search_.until.value_or(Time::max()));
    const std::string along = fmt::format(
        "SELECT {0} AS figure, id FROM runs INDEXED BY {1} AND {0} IS NOT NULL AND {2} {3} LIMIT {4}",
        key_.figure, index, PastCursor(key_.figure, where), OrderBy(key_.figure),
        key_.by_time() ? kLongestWalkByTime : kLongestWalk);
    // CROSS JOIN keeps the order of its left side. An ORDER BY would have all of that read first.
    const std::string sql =
        fmt::format("SELECT figure, id FROM ({}) CROSS JOIN runs USING (id) WHERE {} LIMIT {}", along,
                    where.sql(), where.Bind(wanted()));
    return Select(database_, sql, where.parameters(), ToPlace);
  }

  Result<std::vector<Place>> Sort(const RunSource& source) const {
    const std::string value = key_.by_time() ? std::string(key_.figure)
                                             : fmt::format("coalesce({}, {})", key_.at_any_time,
                                                           search_.descending ? "-1e30" : "1e30");
    RunConditions where(search_, now_);
    where.Add(PastCursor(value, where));
    const std::string sql =
        fmt::format("SELECT {}, id FROM {} WHERE {} AND {} {} LIMIT {}", value, source.tables,
                    source.condition, where.sql(), OrderBy(value), where.Bind(wanted()));
    return Select(database_, sql, where.parameters(), ToPlace);
  }

  Database& database_;
  const RunSearch& search_;
  const SortKey& key_;
  Time now_;
  std::optional<Place> after_;
};

Result<ListedRun> LoadListedRun(Database& database, int64_t id) {
  ListedRun item;
  ASSIGN_OR_RETURN(item.run, LoadRun(database, id));
  Headline& headline = item.headline;
  RETURN_IF_ERROR(database.Query(
      "SELECT coverage, cpu_efficiency, memory_peak_bytes, accelerators, accelerator_utilization "
      "FROM runs WHERE id = ?",
      {id}, [&](SqlRow& row) {
        row.Scan(headline.coverage, headline.cpu_efficiency, headline.memory_peak_bytes,
                 headline.accelerators, headline.accelerator_utilization);
      }));
  return item;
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
  std::optional<Place> after;
  if (!search.cursor.empty()) {
    ASSIGN_OR_RETURN(const Cursor cursor, ParseCursor(search.cursor));
    now = cursor.now;
    after = cursor.last;
  }
  ASSIGN_OR_RETURN(std::vector<Place> places, PageFinder(database, search, *key, now, after).Find());

  RunPage page;
  if (std::ssize(places) > search.limit) {
    places.resize(static_cast<size_t>(search.limit));
    page.next_cursor = FormatCursor({now, places.back()});
  }
  for (const Place& place : places) {
    ASSIGN_OR_RETURN(page.items.emplace_back(), LoadListedRun(database, place.id));
  }
  return page;
}

Result<int64_t> CountRuns(Database& database, const RunSearch& search, Time now) {
  ASSIGN_OR_RETURN(const SearchPlan plan, PlanSearch(database, search, now));
  const RunConditions where(search, now);
  int64_t total = 0;
  for (const RunSource& source : plan.sources) {
    RETURN_IF_ERROR(database.Query(
        fmt::format("SELECT count(*) FROM {} WHERE {} AND {}", source.tables, source.condition, where.sql()),
        where.parameters(), [&](SqlRow& row) { total += row.Get<int64_t>(); }));
  }
  return total;
}

}  // namespace fleetlens
