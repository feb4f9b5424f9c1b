#include "cli/view/job_report.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "base/hostlist.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/view/cloud_lines.h"
#include "cli/view/finding_lines.h"
#include "cli/view/job_list.h"
#include "cli/view/table.h"

namespace fleetlens {
namespace {

constexpr size_t kBarWidth = 20;
constexpr size_t kSparklineWidth = 14;
constexpr size_t kScreenWidth = 80;
constexpr size_t kScreenLines = 23;  // And one for the prompt.
constexpr size_t kLineWidth = 70;    // After the label.
constexpr size_t kDetailWidth = 43;  // After the label, the bar and the percentage.
constexpr size_t kMostParts = 18;
constexpr size_t kFewestDeviceLines = 4;

std::string Meter(std::string_view label, Field ratio, Tone tone, std::string_view detail, Style style) {
  return LabelledLine(label,
                      fmt::format("{} {:>4}  {}", Bar(ratio.Number(), kBarWidth, tone, style),
                                  ShowPercent(ratio), Ellipsize(detail, kDetailWidth)),
                      style);
}

std::string Counted(Field count, std::string_view thing) {
  return fmt::format("{} {}{}", ShowText(count), thing, count.Number() == 1 ? "" : "s");
}

// An asterisk marks figures that are not the job's alone; Notes explains it.
std::string_view Mark(Field resource) { return resource["scope"].Text().ends_with("node") ? " *" : ""; }

bool IsPartial(Field resource) { return resource["coverage"].Number() < 0.95; }

// Goes before a sum that lacks some nodes or some time.
std::string AtLeast(Field resource) { return IsPartial(resource) ? "≥ " : ""; }

bool IsNeuron(Field accelerators) {
  const std::vector<Field> devices = accelerators["devices"].Items();
  return !devices.empty() && devices.front()["kind"].Text() == "neuroncore";
}

// A workload's count may be of GPUs or NeuronCores, and only their samples tell which.
bool IsOfUnknownKind(Field run) {
  return run["kind"] && std::ranges::none_of(run["accelerators.devices"].Items(),
                                             [](Field device) { return bool(device["kind"]); });
}

std::string CountedAccelerators(Field run) {
  if (IsOfUnknownKind(run)) return Counted(run["accelerators.count"], "accelerator");
  return Counted(run["accelerators.count"], IsNeuron(run["accelerators"]) ? "NeuronCore" : "GPU");
}

std::string Hardware(Field involved, Style style) {
  if (!involved) return "";
  return LabelledLine(
      "Hardware",
      involved.IsTrue() ? style.Paint("a fault struck it; see below", Tone::kBad) : "no fault was seen",
      style);
}

// A workload's id has its name and namespace in it already.
std::string OwnerAndGroup(Field run) {
  std::vector<std::string> parts;
  if (run["user"].Text() != run["account"].Text()) parts.push_back(ShowText(run["user"]));
  if (run["partition"]) parts.push_back("node group " + ShowText(run["partition"]));
  return parts.empty() ? "" : fmt::format("  ({})", Join(parts, ", "));
}

std::string PodsLine(Field run, Style style) {
  std::map<std::string, int> by_state;
  const std::vector<Field> pods = run["pods"].Items();
  for (const Field pod : pods) ++by_state[ToLower(ReplaceAll(ShowText(pod["state"]), "_", " "))];
  if (pods.empty()) return "";
  std::vector<std::string> parts;
  parts.reserve(by_state.size());
  for (const auto& [state, count] : by_state) parts.push_back(fmt::format("{} {}", count, state));
  std::string text = Join(parts, ", ");
  if (run["pod_count"].Number() > pods.size()) text += ", the last of " + ShowText(run["pod_count"]);
  if (!run["end"] && run["reason"]) text += "; " + ShowText(run["reason"]);
  return LabelledLine("Pods", Ellipsize(text, kLineWidth), style);
}

std::string Heading(Field run, Style style) {
  std::string title = run["kind"] ? ShowText(run["kind"]) + " " + Ellipsize(ShowText(run["display_id"]), 56)
                                  : "Job " + Ellipsize(ShowText(run["display_id"]), 24);
  if (run["attempt"].Number() > 1) title += ", attempt " + ShowText(run["attempt"]);
  std::string who = ShowText(run["user"]);
  if (run["account"]) who += ", account " + ShowText(run["account"]);
  if (run["partition"]) who += ", partition " + ShowText(run["partition"]);
  const std::string rest =
      run["kind"] ? OwnerAndGroup(run) : fmt::format("  {}  ({})", Ellipsize(ShowText(run["name"]), 32), who);
  const std::string state = ShowRunState(run);
  const std::string outcome =
      run["outcome"] ? Ellipsize(": " + ShowText(run["outcome"]), kLineWidth - state.size()) : "";
  return style.Paint(title, Tone::kBold) +
         Ellipsize(rest, kScreenWidth - std::min(DisplayWidth(title), kScreenWidth - 1)) + "\n" +
         LabelledLine("State", style.Paint(state, ToneOfJobState(run["state"].Text())) + outcome, style) +
         Hardware(run["hardware_involved"], style);
}

std::string Waiting(Field run, Style style) {
  std::vector<std::string> asks;
  if (run["node_count"]) asks.push_back(Counted(run["node_count"], "node"));
  if (run["cpu.count"]) asks.push_back(Counted(run["cpu.count"], "CPU"));
  if (run["memory.total_requested_bytes"].Number() > 0)
    asks.push_back(ShowBytes(run["memory.total_requested_bytes"]));
  if (run["accelerators.count"].Number() > 0) asks.push_back(CountedAccelerators(run));
  if (run["time_limit_seconds"]) asks.push_back("for " + ShowSeconds(run["time_limit_seconds"]));
  return (run["end"]
              ? ""
              : LabelledLine("Reason", run["reason"] ? ShowText(run["reason"]) : "none given yet", style)) +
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

std::string AcceleratorMeter(Field run, Style style) {
  const Field totals = run["accelerators"];
  if (totals["count"].Number().value_or(0) == 0) return "";
  std::set<std::string> models;
  for (const Field device : totals["devices"].Items()) {
    if (device["model"]) models.insert(ShowText(device["model"]));
  }
  std::string detail = models.size() == 1 && !IsNeuron(totals)
                           ? ShowText(totals["count"]) + " × " + *models.begin()
                           : CountedAccelerators(run);
  if (totals["energy_joules"]) detail += ", " + AtLeast(totals) + ShowEnergy(totals["energy_joules"]);
  if (!totals["utilization"]) detail += ", not measured";
  const char* const known = IsNeuron(totals) ? "Neuron" : "GPU";
  return Meter(IsOfUnknownKind(run) ? "Device" : known, totals["utilization"],
               ToneOfRatio(totals["utilization"].Number(), 0.15, 0.25), detail, style);
}

std::string Meters(Field run, Style style) {
  const Field cpu = run["cpu"];
  const Field memory = run["memory"];
  const std::string cpus = run["kind"] && !cpu["count"] ? "no request" : Counted(cpu["count"], "CPU");
  const std::string cpu_detail =
      cpu["seconds"]
          ? fmt::format("{} of CPU time on {}{}", AtLeast(cpu) + ShowSeconds(cpu["seconds"]), cpus, Mark(cpu))
          : cpus + ", not measured";
  std::string memory_detail =
      memory["peak_bytes"] ? "peak " + ShowBytes(memory["peak_bytes"]) : "not measured";
  if (memory["peak_bytes"] && memory["requested_bytes"])
    memory_detail += " of " + ShowBytes(memory["requested_bytes"]);
  if (memory["peak_bytes"] && run["node_count"].Number() > 1) memory_detail += " a node";
  const std::string limit =
      run["time_limit_seconds"] ? " of " + ShowSeconds(run["time_limit_seconds"]) : ", no limit";
  const std::string suspended =
      run["suspended_seconds"].Number() > 0 ? ", suspended " + ShowSeconds(run["suspended_seconds"]) : "";
  const auto near_limit = [](Field ratio) { return ratio.Number() > 0.95 ? Tone::kBad : Tone::kPlain; };
  return AcceleratorMeter(run, style) +
         Meter("CPU", cpu["efficiency"], ToneOfRatio(cpu["efficiency"].Number(), 0.1, 0.65), cpu_detail,
               style) +
         Meter("Memory", memory["efficiency"], near_limit(memory["efficiency"]),
               memory_detail.append(Mark(memory)), style) +
         Meter("Time", run["time_limit_used"], near_limit(run["time_limit_used"]),
               ShowSeconds(run["elapsed_seconds"]) + limit + suspended, style);
}

// "read 1 GiB, wrote 2 GiB". The keys are the JSON's verbs.
std::string InAndOut(Field traffic, const std::string& inward, const std::string& outward) {
  return fmt::format("{0} {1}{2}, {3} {1}{4}", inward, AtLeast(traffic),
                     ShowBytes(traffic[inward + "_bytes"]), outward == "written" ? "wrote" : outward,
                     ShowBytes(traffic[outward + "_bytes"]));
}

std::string Traffic(Field run, Style style) {
  const auto line = [&](std::string_view label, Field traffic, std::string text) {
    return LabelledLine(label, traffic["scope"] ? text.append(Mark(traffic)) : "not measured", style);
  };
  const std::string iops = ", " + ShowAmount(run["disk.iops"], " IOPS");
  std::string lines = line("Disk", run["disk"], InAndOut(run["disk"], "read", "written") + iops);
  if (run["lustre.scope"]) lines += line("Lustre", run["lustre"], InAndOut(run["lustre"], "read", "written"));
  lines += line("Network", run["network"], InAndOut(run["network"], "received", "sent"));
  if (run["fabric.scope"])
    lines += line("Fabric", run["fabric"], InAndOut(run["fabric"], "received", "sent"));
  return lines;
}

std::string CoverageNote(Field run) {
  if (run["coverage"].Number() == 0)
    return "No samples: it was very short, or no agent ran with its nodes' names as --node.";
  std::string note = fmt::format("Samples cover {} of the run", ShowPercent(run["coverage"]));
  const Field accelerators = run["accelerators.coverage"];
  if (accelerators && IsPartial(run["accelerators"]) &&
      ShowPercent(accelerators) != ShowPercent(run["coverage"])) {
    note += fmt::format(", and {} for its accelerators", ShowPercent(accelerators));
  }
  std::vector<std::string> silent;
  for (const Field node : run["nodes"].Items()) {
    if (node["coverage"].Number() == 0) silent.push_back(ShowText(node["name"]));
  }
  return Ellipsize(silent.empty() ? note + "." : note + "; none came from " + CompressHostlist(silent) + ".",
                   kScreenWidth);
}

std::string Notes(Field run, Style style) {
  std::string notes = CoverageNote(run);
  std::set<std::string> scopes;
  for (const char* resource : {"cpu", "memory", "disk", "network", "fabric", "lustre"}) {
    scopes.insert(run[resource]["scope"].Text());
  }
  std::string mark;
  if (scopes.contains("node")) mark = "* The whole node's, which it had to itself.";
  if (scopes.contains("shared_node")) mark = "* The whole node's, other jobs' included.";
  if (!mark.empty()) notes += (DisplayWidth(notes) + 2 + mark.size() <= kScreenWidth ? "  " : "\n") + mark;
  return style.Paint(notes, Tone::kDim) + "\n";
}

Row AcceleratorRow(Field device) {
  const bool has_power = device["kind"].Text() != "neuroncore";
  const Tone tone = ToneOfRatio(device["utilization"].Number(), 0.15, 0.25);
  std::string index = device["index"] ? ShowText(device["index"]) : "?";
  if (device["share"].Number() < 1) index += " (" + ShowPercent(device["share"]) + ")";
  return {Ellipsize(ShowText(device["node"]), 20),
          index,
          {ShowPercent(device["utilization"]), tone},
          ShowPercent(device["utilization_peak"]),
          ShowBytes(device["memory_peak_bytes"]),
          has_power ? ShowAmount(device["power_mean_watts"], " W") : "",
          has_power ? ShowEnergy(device["energy_joules"]) : "",
          {Sparkline(device["timeline.utilization"].Items(), kSparklineWidth), tone}};
}

// In at most `lines` lines.
std::string Accelerators(Field run, size_t lines, Style style) {
  constexpr size_t kFrame = 2;  // A blank line and the headings.
  std::vector<Field> devices = run["accelerators.devices"].Items();
  std::erase_if(devices, [](Field device) { return !device["uuid"]; });
  if (devices.empty()) return "";
  std::string rest;
  if (devices.size() + kFrame > lines) {
    const size_t shown = lines - kFrame - 1;
    rest = style.Paint(fmt::format("The {} least busy of {}; --all shows every one.", shown, devices.size()),
                       Tone::kDim) +
           "\n";
    std::ranges::stable_sort(devices, {},
                             [](Field device) { return device["utilization"].Number().value_or(2); });
    devices.resize(shown);
  }
  std::vector<Row> rows;
  rows.reserve(devices.size());
  for (const Field device : devices) rows.push_back(AcceleratorRow(device));
  const std::string_view unit = IsNeuron(run["accelerators"]) ? ">CORE" : ">GPU";
  return "\n" +
         FormatTable({"NODE", unit, ">MEAN", ">PEAK", ">MEMORY", ">POWER", ">ENERGY", "OVER TIME"}, rows,
                     style) +
         rest;
}

// In at most `lines` lines, `footer` included.
std::string FormatRun(Field run, const std::string& footer, size_t lines, Style style) {
  const bool in_full = lines > kScreenLines;
  const std::string failures = LaunchFailureLines(run["launch_failures"], in_full ? lines : 1, style);
  if (!run["start"]) return Heading(run, style) + Waiting(run, style) + failures + footer;
  const std::string from_cloudwatch = CloudWatchLinesOfRun(run, style);
  const bool only_cloudwatch = !from_cloudwatch.empty() && run["coverage"].Number() == 0;
  // Traffic is the least that the screen can lose to make room for findings.
  const bool crowded = !in_full && run["findings"].Items().size() > 1;
  std::string top = Heading(run, style) + WhenAndWhere(run, style) + PodsLine(run, style) +
                    (in_full || run["coverage"].Number() == 0 ? failures : "") + "\n" + Meters(run, style) +
                    (only_cloudwatch || crowded ? "" : Traffic(run, style)) + from_cloudwatch;
  const std::string bottom = Notes(run, style) + footer;
  const auto room = [&](const std::string& text) {
    return lines - std::min(lines, static_cast<size_t>(std::ranges::count(text, '\n')));
  };
  const std::string first_finding = FindingLines(run["findings"].Items(), 0, style);
  top += CostLines(run, in_full, room(top + (first_finding.empty() ? "" : "\n") + first_finding + bottom),
                   style);
  // What is wrong matters more than the table, which gets what room is left.
  std::string findings =
      FindingLines(run["findings"].Items(), in_full ? lines : room(top + bottom + "\n"), style);
  if (!findings.empty()) findings.insert(0, "\n");
  const size_t left = room(top + findings + bottom);
  return top + findings + (left < kFewestDeviceLines ? "" : Accelerators(run, left, style)) + bottom;
}

std::string Parts(std::span<const Field> runs, Style style) {
  const std::string count =
      runs.size() > kMostParts ? fmt::format("The last {} of {}. ", kMostParts, runs.size()) : "";
  return FormatRunTable(runs.last(std::min(kMostParts, runs.size())), style) +
         style.Paint(count + "Name one for its report, or add --all for every one.", Tone::kDim) + "\n";
}

// A line on the runs before the last of `runs`, if there were any.
std::string EarlierRuns(std::span<const Field> runs, Style style) {
  std::string line;
  if (runs.size() > 1) {
    const Field before = runs[runs.size() - 2];
    line = fmt::format("Before it: {} on {}; --all shows all {} runs.", ShowText(before["state"]),
                       Ellipsize(ShowText(before["node_list"]), 20), runs.size());
  } else if (runs.back()["attempt"].Number() > 1) {
    line = "Its earlier attempts are not on record.";
  }
  return line.empty() ? "" : style.Paint(line, Tone::kDim) + "\n";
}

}  // namespace

std::string FormatJobReport(Field answer, bool everything, Style style) {
  const std::vector<Field> runs = answer["runs"].Items();
  if (runs.empty()) return "";
  if (everything) {
    std::vector<std::string> reports;
    reports.reserve(runs.size());
    for (const Field run : runs)
      reports.push_back(FormatRun(run, "", std::numeric_limits<size_t>::max(), style));
    return Join(reports, "\n");
  }
  const Field newest = runs.back();
  // A workload that is made again under its old name has a new UID.
  const std::string_view id = newest["kind"] ? "display_id" : "job_id";
  const bool has_parts =
      newest["display_id"].Text() != newest["job_id"].Text() &&
      std::ranges::any_of(runs, [&](Field run) { return run[id].Text() != newest[id].Text(); });
  return has_parts ? Parts(runs, style) : FormatRun(newest, EarlierRuns(runs, style), kScreenLines, style);
}

}  // namespace fleetlens
