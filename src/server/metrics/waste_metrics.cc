#include "server/metrics/waste_metrics.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "store/ledger/stale_hours.h"

namespace fleetlens {
namespace {

constexpr std::string_view kOtherGroups = "(other)";

// The series of one way to group the hours.
struct WasteFamily {
  std::string_view label;
  Metric hours;
  Metric cost;
  // For partitions, which are few and lasting. Only they have series that are 0, and the unpriced hours.
  std::optional<Metric> unpriced_hours;
};

constexpr WasteFamily kByPartition{
    "partition", Gauge("fleetlens_waste_hours", "The paid hours of the window, by what became of them."),
    Gauge("fleetlens_waste_cost", "The cost of those of the window's hours that have a price."),
    Gauge("fleetlens_waste_unpriced_hours", "Those of the window's hours that have no price.")};
constexpr WasteFamily kByUser{
    "user", Gauge("fleetlens_waste_user_hours", "The hours of the window that a user's jobs held."),
    Gauge("fleetlens_waste_user_cost", "The cost of the hours that a user's jobs held.")};
constexpr WasteFamily kByAccount{
    "account", Gauge("fleetlens_waste_account_hours", "The hours of the window that an account's jobs held."),
    Gauge("fleetlens_waste_account_cost", "The cost of the hours that an account's jobs held.")};
constexpr WasteFamily kByRun{
    "job_id", Gauge("fleetlens_waste_run_hours", "The hours of the window that one of the worst runs held."),
    Gauge("fleetlens_waste_run_cost", "The cost of the hours that one of the worst runs held.")};

constexpr Metric kWasteAccounted =
    Gauge("fleetlens_waste_accounted_timestamp_seconds", "Where the windows of the waste series end.");

void AddTally(const WasteFamily& family, std::vector<Label> labels, const waste::Tally& tally,
              std::string_view currency, MetricSet& out) {
  const size_t given = labels.size();
  for (const waste::Use use : waste::kUses) {
    const waste::Amount& amount = tally[use];
    if (amount.hours == 0 && !family.unpriced_hours) continue;
    labels.resize(given);
    labels.push_back({"class", NameOf(use)});
    out.Add(family.hours, labels, amount.hours);
    if (family.unpriced_hours) out.Add(*family.unpriced_hours, labels, amount.unpriced_hours);
    // Hours that have no price have no cost, which is not a cost of 0.
    if (!tally.priced || (amount.hours > 0 && amount.unpriced_hours >= amount.hours)) continue;
    labels.push_back({"currency", currency});
    out.Add(family.cost, labels, amount.cost);
  }
}

void Merge(const waste::Tally& from, waste::Tally& into) {
  for (size_t i = 0; i < from.by_use.size(); ++i) into.by_use.at(i) += from.by_use.at(i);
  into.priced |= from.priced;
}

// Returns how many groups have no series of their own.
size_t AddWasteGroups(const WasteFamily& family, std::string_view window, const waste::Totals& totals,
                      std::string_view currency, size_t most, MetricSet& out) {
  using Group = decltype(totals.groups)::value_type;
  std::vector<const Group*> ranked;
  for (const Group& group : totals.groups) {
    // What no run held has no user or account.
    if (family.unpriced_hours || !group.first.second.empty()) ranked.push_back(&group);
  }
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const Group* group) { return group->second.Wasted().hours; });

  std::map<std::pair<waste::Unit, std::string_view>, waste::Tally> shown;
  std::map<waste::Unit, size_t> counts;
  size_t omitted = 0;
  for (const Group* group : ranked) {
    const auto& [unit, name] = group->first;
    const bool fits = ++counts[unit] <= most;
    omitted += fits ? 0 : 1;
    Merge(group->second, shown[{unit, fits ? LabelText(name) : kOtherGroups}]);
  }
  for (const auto& [key, tally] : shown) {
    AddTally(family, {{"window", window}, {"unit", NameOf(key.first)}, {family.label, key.second}}, tally,
             currency, out);
  }
  return omitted;
}

void AddWorstRuns(std::span<const WastefulRun> worst, std::string_view currency, MetricSet& out) {
  // Two runs have the same id and attempt once Slurm has started to count anew.
  std::set<std::tuple<waste::Unit, std::string_view, int>> added;
  for (const auto& [run, unit, tally] : worst) {
    if (!added.emplace(unit, run.job.job_id, run.attempt).second) continue;
    const std::string attempt = std::to_string(run.attempt);
    AddTally(kByRun,
             {{"window", "24h"},
              {"unit", NameOf(unit)},
              {kByRun.label, run.job.job_id},
              {"display_id", run.job.display_id},
              {"attempt", attempt},
              {"job_name", LabelText(run.job.name)},
              {"user", LabelText(run.job.user)}},
             tally, currency, out);
  }
}

}  // namespace

Result<std::optional<WasteWindows>> LoadWasteWindows(const Ledger& ledger, const PriceList& prices,
                                                     bool on_hyperpod, const MetricLimits& limits) {
  ASSIGN_OR_RETURN(const Sweeps sweeps, ledger.Read(LoadSweeps));
  if (sweeps.finished == Time()) return std::nullopt;
  WasteWindows windows{.end = sweeps.finished};
  const auto tally = [&](Duration window, waste::Grouping by, size_t runs, waste::Totals& totals) -> Status {
    ASSIGN_OR_RETURN(WasteReport report,
                     MakeWasteReport({.period = {windows.end - window, windows.end}, .by = by}, runs, ledger,
                                     prices, on_hyperpod));
    totals = std::move(report.totals);
    if (runs > 0) windows.worst_runs_of_day = std::move(report.worst_runs);
    return {};
  };
  RETURN_IF_ERROR(tally(1h, waste::Grouping::kPartition, 0, windows.hour_by_partition));
  RETURN_IF_ERROR(tally(24h, waste::Grouping::kPartition, limits.waste_runs, windows.day_by_partition));
  RETURN_IF_ERROR(tally(24h, waste::Grouping::kUser, 0, windows.day_by_user));
  RETURN_IF_ERROR(tally(24h, waste::Grouping::kAccount, 0, windows.day_by_account));
  return windows;
}

void AddWasteMetrics(const WasteWindows& windows, std::string_view currency, const MetricLimits& limits,
                     MetricSet& out) {
  const auto add = [&](const WasteFamily& family, std::string_view window, const waste::Totals& totals) {
    return AddWasteGroups(family, window, totals, currency, limits.waste_groups, out);
  };
  out.Add(kWasteAccounted, Seconds(windows.end.time_since_epoch()));
  add(kByPartition, "1h", windows.hour_by_partition);  // The day has all the hour's partitions.
  AddOmitted("waste_partitions", add(kByPartition, "24h", windows.day_by_partition), out);
  AddOmitted("waste_users", add(kByUser, "24h", windows.day_by_user), out);
  AddOmitted("waste_accounts", add(kByAccount, "24h", windows.day_by_account), out);
  AddWorstRuns(windows.worst_runs_of_day, currency, out);
}

}  // namespace fleetlens
