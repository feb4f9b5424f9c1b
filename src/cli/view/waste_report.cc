#include "cli/view/waste_report.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "base/utf8.h"
#include "cli/view/table.h"

namespace fleetlens {
namespace {

constexpr size_t kWidth = 80;
constexpr size_t kBarWidth = 16;

struct UseView {
  std::string_view name;
  Tone tone;
  std::string_view meaning;
};

constexpr auto kUses = std::to_array<UseView>({
    {"useful", Tone::kGood, "at work"},
    {"underused", Tone::kWarning, "held, lightly used"},
    {"idle", Tone::kBad, "held, not used"},
    {"unallocated", Tone::kWarning, "held by no job"},
    {"broken", Tone::kBad, "down, drained, faulty"},
    {"unmeasured", Tone::kDim, "no data"},
});

double HoursOf(Field amount) { return amount["hours"].Number().value_or(0); }

// "12,345", "123.4" or "0.012".
std::string Figure(double number, int decimals) {
  std::string text = fmt::format("{:.{}f}", number, std::round(number) >= 1000 ? 0 : decimals);
  for (size_t at = std::min(text.find('.'), text.size()); at > 3; at -= 3) text.insert(at - 3, ",");
  return text;
}

std::string ShowHours(Field amount) {
  const double hours = HoursOf(amount);
  if (hours == 0) return "0";
  return Figure(hours, hours < 1 ? 3 : 1);
}

// Empty where nothing has a price, so that the column is left out.
std::string ShowCost(Field amount, Field total, Field currency) {
  if (!total["paid.cost"]) return "";
  const auto cost = amount["cost"].Number();
  if (!cost) return std::string(kDash);
  const std::string figure = (amount["unpriced_hours"].Number() > 0 ? "≥" : "");
  if (currency.Text() == "USD") return figure + "$" + Figure(*cost, 2);
  return figure + Figure(*cost, 2) + (currency ? " " + ShowText(currency) : "");
}

double ShareOf(Field tally, std::string_view use) {
  return HoursOf(tally["paid"]) > 0 ? HoursOf(tally[use]) / HoursOf(tally["paid"]) : 0;
}

Cell ShareCell(Field tally, std::string_view use) {
  const double share = ShareOf(tally, use);
  if (share == 0) return {"·", Tone::kDim};
  return share < 0.005 ? "<1%" : fmt::format("{:.0f}%", share * 100);
}

std::vector<Field> OfUnit(Field list, Field total) {
  std::vector<Field> items = list.Items();
  std::erase_if(items, [&](Field item) { return item["unit"].Text() != total["unit"].Text(); });
  return items;
}

// Cuts one column as far as is needed for the table to fit.
std::string FitTable(const std::vector<std::string_view>& headings, std::vector<Row> rows, size_t column,
                     Style style) {
  constexpr size_t kNarrowest = 6;
  size_t widest = 0;
  const std::string plain = FormatTable(headings, rows, {});
  for (const std::string_view line : Split(plain, "\n")) widest = std::max(widest, DisplayWidth(line));
  size_t width = 0;
  for (const Row& row : rows) width = std::max(width, DisplayWidth(row[column].text));
  const size_t excess = widest - std::min(widest, kWidth);
  for (Row& row : rows)
    row[column].text = Ellipsize(row[column].text, std::max(width - std::min(width, excess), kNarrowest));
  return FormatTable(headings, rows, style);
}

std::string ClassTable(Field total, Field currency, Style style) {
  std::vector<Row> rows;
  for (const UseView& use : kUses) {
    const double share = ShareOf(total, use.name);
    rows.push_back({std::string(use.name),
                    ShowHours(total[use.name]),
                    ShareCell(total, use.name),
                    ShowCost(total[use.name], total, currency),
                    {Bar(share, kBarWidth, use.tone, {}), share > 0 ? use.tone : Tone::kDim},
                    {std::string(use.meaning), Tone::kDim}});
  }
  return FitTable({"USE", ">HOURS", ">SHARE", ">COST", "", ""}, std::move(rows), 5, style);
}

std::string JobTable(std::span<const Field> jobs, Field total, Field currency, Style style) {
  std::vector<Row> rows;
  for (const Field job : jobs) {
    const std::string attempt = job["attempt"].Number() > 1 ? " #" + ShowText(job["attempt"]) : "";
    rows.push_back({Ellipsize(ShowText(job["display_id"]), 14) + attempt, ShowText(job["name"]),
                    Ellipsize(ShowText(job["user"]), 10), ShowHours(job["paid"]), ShowHours(job["underused"]),
                    ShowHours(job["idle"]), ShowCost(job["wasted"], total, currency)});
  }
  return FitTable({"WORST JOBS", "NAME", "USER", ">HOURS", ">UNDER", ">IDLE", ">WASTED"}, std::move(rows), 1,
                  style);
}

std::string GroupTable(Field answer, Field total, Style style) {
  const std::string by = answer["by"].Text();
  const std::string nameless = by == "instance_type" ? "(unknown)" : "(none)";
  std::vector<Row> rows;
  for (const Field group : OfUnit(answer["items"], total)) {
    Row& row = rows.emplace_back();
    row.push_back(group["key"] ? Cell(ShowText(group["key"])) : Cell(nameless, Tone::kDim));
    row.emplace_back(ShowHours(group["paid"]));
    for (const UseView& use : kUses) row.push_back(ShareCell(group, use.name));
    row.emplace_back(ShowCost(group["wasted"], total, answer["currency"]));
  }
  const std::string heading = by == "instance_type" ? "TYPE" : ToUpper(Printable(by));
  return FitTable(
      {heading, ">HOURS", ">USEFUL", ">UNDER", ">IDLE", ">UNALL", ">BROKEN", ">UNMEAS", ">WASTED"},
      std::move(rows), 0, style);
}

std::string WasteHeadline(Field total, Field currency, Style style) {
  const auto with_cost = [&](Field amount, const std::string& text) {
    return amount["cost"] ? fmt::format("{} ({})", text, ShowCost(amount, total, currency)) : text;
  };
  const std::string paid = fmt::format("{} {}-hours", ShowHours(total["paid"]), ShowText(total["unit"]));
  const std::string wasted = fmt::format("{:.0f}% wasted", ShareOf(total, "wasted") * 100);
  const bool all_unmeasured = HoursOf(total["unmeasured"]) == HoursOf(total["paid"]);
  return style.Paint(
             fmt::format("{}, {}", with_cost(total["paid"], paid),
                         all_unmeasured ? "none of them measured" : with_cost(total["wasted"], wasted)),
             Tone::kBold) +
         "\n";
}

std::string Footnotes(Field answer, Style style) {
  std::vector<std::string> types;
  bool unknown_type = false;
  for (const Field type : answer["unpriced_types"].Items()) {
    if (type) types.push_back(ShowText(type));
    unknown_type |= !type;
  }
  std::string notes;
  const auto note = [&](const std::string& text) { notes += style.Paint(text, Tone::kDim) + "\n"; };
  if (!types.empty())
    note(fmt::format("No price for {}; see the server's --prices.", Ellipsize(Join(types, ", "), 38)));
  const std::vector<Field> totals = answer["totals"].Items();
  const auto any = [&](auto holds) { return std::ranges::any_of(totals, holds); };
  if (unknown_type && any([](Field total) { return static_cast<bool>(total["paid.cost"]); }))
    note("Nodes whose instance type is not known have no price.");
  if (any([](Field total) { return total["spot_at_on_demand_price"].IsTrue(); }))
    note("Spot time with no spot price is counted at the on-demand price.");
  if (any([](Field total) { return total["unit"].Text() == "node"; }))
    note("Node-hours are those of machines whose size is not known.");
  return notes.empty() ? notes : "\n" + notes;
}

}  // namespace

std::string FormatWasteReport(Field answer, Style style) {
  const Field currency = answer["currency"];
  std::string text = fmt::format("From {} to {}\n", ShowTime(answer["from"]), ShowTime(answer["to"]));
  for (const Field total : answer["totals"].Items()) {
    text += "\n" + WasteHeadline(total, currency, style) + "\n" + ClassTable(total, currency, style);
    if (const std::vector<Field> jobs = OfUnit(answer["worst_jobs"], total); !jobs.empty())
      text += "\n" + JobTable(jobs, total, currency, style);
    text += "\n" + GroupTable(answer, total, style);
  }
  return text + Footnotes(answer, style);
}

std::string FormatWasteCsv(Field answer) {
  std::vector<std::string> paths = {"key", "unit"};
  for (const std::string_view figure : {"hours", "cost"}) {
    for (const std::string_view sum : {"paid", "wasted"}) paths.push_back(fmt::format("{}.{}", sum, figure));
    for (const UseView& use : kUses) paths.push_back(fmt::format("{}.{}", use.name, figure));
  }
  paths.emplace_back("paid.unpriced_hours");
  return FormatCsv(std::vector<std::string_view>(paths.begin(), paths.end()), answer["items"].Items());
}

}  // namespace fleetlens
