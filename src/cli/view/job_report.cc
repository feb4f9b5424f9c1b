#include "cli/view/job_report.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "base/utf8.h"
#include "cli/view/job_list.h"
#include "cli/view/table.h"

namespace fleetlens {
namespace {

constexpr size_t kBarWidth = 20;
constexpr size_t kSparklineWidth = 20;
constexpr size_t kLineWidth = 70;  // After the label, for 80 in all.
constexpr size_t kMostAccelerators = 8;
constexpr size_t kMostOtherRuns = 3;
constexpr size_t kMostParts = 18;

std::string Meter(std::string_view label, Field ratio, Tone tone, std::string_view detail, Style style) {
  return LabelledLine(
      label,
      fmt::format("{} {:>4}  {}", Bar(ratio.Number(), kBarWidth, tone, style), ShowPercent(ratio), detail),
      style);
}

std::string Counted(Field count, std::string_view thing) {
  return fmt::format("{} {}{}", ShowText(count), thing, count.Number() == 1 ? "" : "s");
}

// An asterisk marks figures that are not the job's alone; Notes explains it.
std::string_view Mark(Field resource) { return resource["scope"].Text().ends_with("node") ? " *" : ""; }

std::string Heading(Field run, Style style) {
  std::string title = "Job " + Ellipsize(ShowText(run["display_id"]), 24);
  if (run["attempt"].Number() > 1) title += ", attempt " + ShowText(run["attempt"]);
  std::string who = ShowText(run["user"]);
  if (run["account"]) who += ", account " + ShowText(run["account"]);
  if (run["partition"]) who += ", partition " + ShowText(run["partition"]);
  std::string outcome = run["outcome"] ? ": " + ShowText(run["outcome"]) : "";
  return fmt::format("{}  {}\n", style.Paint(title, Tone::kBold), Ellipsize(ShowText(run["name"]), 48)) +
         LabelledLine("State", style.Paint(ShowRunState(run), ToneOfJobState(run["state"].Text())) + outcome,
                      style) +
         LabelledLine("User", Ellipsize(who, kLineWidth), style);
}

std::string Waiting(Field run, Style style) {
  std::vector<std::string> asks;
  if (run["node_count"]) asks.push_back(Counted(run["node_count"], "node"));
  if (run["cpu.count"]) asks.push_back(Counted(run["cpu.count"], "CPU"));
  if (run["memory.total_requested_bytes"].Number() > 0)
    asks.push_back(ShowBytes(run["memory.total_requested_bytes"]));
  if (run["accelerators.count"].Number() > 0) asks.push_back(Counted(run["accelerators.count"], "GPU"));
  if (run["time_limit_seconds"]) asks.push_back("for " + ShowSeconds(run["time_limit_seconds"]));
  return LabelledLine("Reason", run["reason"] ? ShowText(run["reason"]) : "none given", style) +
         LabelledLine(run["end"] ? "Waited" : "Waiting",
                      fmt::format("{}, since {}", ShowSeconds(run["wait_seconds"]), ShowTime(run["submit"])),
                      style) +
         LabelledLine("Request", Join(asks, ", "), style);
}

std::string WhenAndWhere(Field run, Style style) {
  std::string when = "since " + ShowTime(run["start"]);
  if (run["end"]) {
    const std::string start = ShowTime(run["start"]);
    std::string end = ShowTime(run["end"]);
    if (Cut(start, " ").first == Cut(end, " ").first) end = std::string(Cut(end, " ").second);
    when = fmt::format("{} to {}{}", start, run["end_estimated"].IsTrue() ? "about " : "", end);
  }
  std::vector<std::string> instances;
  std::set<std::string> types;
  for (const Field node : run["nodes"].Items()) {
    if (node["instance_id"]) instances.push_back(ShowText(node["instance_id"]));
    if (node["instance_type"]) types.insert(ShowText(node["instance_type"]));
  }
  std::string where = ShowText(run["node_list"]);
  for (const std::string& type : types) where += ", " + type;
  if (!instances.empty()) where += ": " + Join(instances, ", ");
  return LabelledLine(run["end"] ? "Ran" : "Running",
                      when + ", after waiting " + ShowSeconds(run["wait_seconds"]), style) +
         LabelledLine("Nodes", Ellipsize(where, kLineWidth), style);
}

std::string AcceleratorMeter(Field totals, Style style) {
  if (totals["count"].Number().value_or(0) == 0) return "";
  std::set<std::string> models;
  for (const Field device : totals["devices"].Items()) {
    if (device["model"]) models.insert(ShowText(device["model"]));
  }
  std::string detail = models.size() == 1 ? ShowText(totals["count"]) + " × " + *models.begin()
                                          : Counted(totals["count"], "GPU");
  if (totals["energy_joules"]) detail += ", " + ShowEnergy(totals["energy_joules"]);
  if (!totals["utilization"]) detail += ", not measured";
  return Meter("GPU", totals["utilization"], ToneOfRatio(totals["utilization"].Number(), 0.15, 0.25), detail,
               style);
}

std::string Meters(Field run, Style style) {
  const Field cpu = run["cpu"];
  const Field memory = run["memory"];
  const std::string cpus = Counted(cpu["count"], "CPU");
  const std::string cpu_detail =
      cpu["seconds"] ? fmt::format("{} of CPU time on {}{}", ShowSeconds(cpu["seconds"]), cpus, Mark(cpu))
                     : cpus + ", not measured";
  std::string memory_detail =
      memory["peak_bytes"] ? "peak " + ShowBytes(memory["peak_bytes"]) : "not measured";
  if (memory["peak_bytes"] && memory["requested_bytes"])
    memory_detail += " of " + ShowBytes(memory["requested_bytes"]);
  if (memory["peak_bytes"] && run["node_count"].Number() > 1) memory_detail += " a node";
  const std::string limit =
      run["time_limit_seconds"] ? " of " + ShowSeconds(run["time_limit_seconds"]) : ", no limit";
  const auto near_limit = [](Field ratio) { return ratio.Number() > 0.95 ? Tone::kBad : Tone::kPlain; };
  return AcceleratorMeter(run["accelerators"], style) +
         Meter("CPU", cpu["efficiency"], ToneOfRatio(cpu["efficiency"].Number(), 0.1, 0.65), cpu_detail,
               style) +
         Meter("Memory", memory["efficiency"], near_limit(memory["efficiency"]),
               memory_detail.append(Mark(memory)), style) +
         Meter("Time", run["time_limit_used"], near_limit(run["time_limit_used"]),
               ShowSeconds(run["elapsed_seconds"]) + limit, style);
}

std::string Traffic(Field run, Style style) {
  const Field disk = run["disk"];
  const Field network = run["network"];
  const std::string disk_text =
      fmt::format("read {}, wrote {}, {} IOPS{}", ShowBytes(disk["read_bytes"]),
                  ShowBytes(disk["written_bytes"]), ShowAmount(disk["iops"], ""), Mark(disk));
  const std::string network_text = fmt::format("received {}, sent {}{}", ShowBytes(network["received_bytes"]),
                                               ShowBytes(network["sent_bytes"]), Mark(network));
  return LabelledLine("Disk", disk["read_bytes"] ? disk_text : "not measured", style) +
         LabelledLine("Network", network["received_bytes"] ? network_text : "not measured", style);
}

std::string Notes(Field run, Style style) {
  std::string note = fmt::format("Samples cover {} of the run.", ShowPercent(run["coverage"]));
  if (run["coverage"].Number() == 0)
    note = "No samples came from its nodes. Does an agent run there, with their name as --node?";
  const bool shared =
      run["disk.scope"].Text() == "shared_node" || run["network.scope"].Text() == "shared_node";
  const bool marked = std::ranges::any_of(std::array{"cpu", "memory", "disk", "network"},
                                          [&](const char* resource) { return !Mark(run[resource]).empty(); });
  if (marked)
    note += shared ? "  * The whole node's, other jobs' included."
                   : "  * The whole node's, which it had to itself.";
  return style.Paint(note, Tone::kDim) + "\n";
}

Row AcceleratorRow(Field device) {
  const Tone tone = ToneOfRatio(device["utilization"].Number(), 0.15, 0.25);
  std::string index = device["index"] ? ShowText(device["index"]) : "?";
  if (device["share"].Number() < 1) index += " (" + ShowPercent(device["share"]) + ")";
  return {Ellipsize(ShowText(device["node"]), 24),
          index,
          {ShowPercent(device["utilization"]), tone},
          ShowPercent(device["utilization_peak"]),
          ShowBytes(device["memory_peak_bytes"]),
          ShowAmount(device["power_mean_watts"], " W"),
          ShowEnergy(device["energy_joules"]),
          {Sparkline(device["timeline.utilization"].Items(), kSparklineWidth), tone}};
}

std::string Accelerators(Field run, bool everything, Style style) {
  std::vector<Field> devices = run["accelerators.devices"].Items();
  if (std::ranges::none_of(devices, [](Field device) { return static_cast<bool>(device["uuid"]); }))
    return "";
  std::string rest;
  if (!everything && devices.size() > kMostAccelerators) {
    rest =
        fmt::format("The {} least busy of {}; --all shows every one.\n", kMostAccelerators, devices.size());
    std::ranges::stable_sort(devices, {},
                             [](Field device) { return device["utilization"].Number().value_or(2); });
    devices.resize(kMostAccelerators);
  }
  std::vector<Row> rows;
  rows.reserve(devices.size());
  for (const Field device : devices) rows.push_back(AcceleratorRow(device));
  return "\n" +
         FormatTable({"NODE", ">GPU", ">MEAN", ">PEAK", ">MEMORY", ">POWER", ">ENERGY", "OVER TIME"}, rows,
                     style) +
         style.Paint(rest, Tone::kDim);
}

std::string FormatRun(Field run, bool everything, Style style) {
  if (!run["start"]) return Heading(run, style) + Waiting(run, style);
  return Heading(run, style) + WhenAndWhere(run, style) + "\n" + Meters(run, style) + Traffic(run, style) +
         Accelerators(run, everything, style) + Notes(run, style);
}

// The last `most` runs, with a word on how to see more.
std::string LastRuns(std::span<const Field> runs, size_t most, std::string_view advice, Style style) {
  const std::string count = runs.size() > most ? fmt::format("The last {} of {}. ", most, runs.size()) : "";
  return FormatRunTable(runs.last(std::min(most, runs.size())), style) +
         style.Paint(count + std::string(advice), Tone::kDim) + "\n";
}

}  // namespace

std::string FormatJobReport(Field answer, bool everything, Style style) {
  const std::vector<Field> runs = answer["runs"].Items();
  if (runs.empty()) return "";
  if (everything) {
    std::vector<std::string> reports;
    reports.reserve(runs.size());
    for (const Field run : runs) reports.push_back(FormatRun(run, everything, style));
    return Join(reports, "\n");
  }
  const Field newest = runs.back();
  const bool has_parts =
      newest["display_id"].Text() != newest["job_id"].Text() &&
      std::ranges::any_of(runs, [&](Field run) { return run["job_id"].Text() != newest["job_id"].Text(); });
  if (has_parts)
    return LastRuns(runs, kMostParts, "Name one for its report, or add --all for every one.", style);

  const std::string report = FormatRun(newest, everything, style);
  if (runs.size() == 1) return report;
  return report + "\n" +
         LastRuns(std::span(runs).first(runs.size() - 1), kMostOtherRuns,
                  "Earlier runs with this id; --all shows them in full.", style);
}

}  // namespace fleetlens
