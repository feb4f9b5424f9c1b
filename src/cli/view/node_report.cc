#include "cli/view/node_report.h"

#include <algorithm>
#include <array>
#include <limits>

#include "base/text.h"
#include "base/utf8.h"
#include "cli/view/finding_lines.h"
#include "cli/view/job_list.h"
#include "cli/view/table.h"

namespace fleetlens {
namespace {

constexpr size_t kMostInstances = 5;
constexpr ptrdiff_t kMostEndedFindings = 3;

constexpr auto kCsvColumns = std::to_array<std::string_view>(
    {"name", "state", "schedulable", "reason", "partitions", "instance_id", "instance_type", "reporting",
     "last_seen", "cpu.count", "cpu.allocated", "cpu.busy_cores", "memory.total_bytes", "memory.used_bytes",
     "accelerators.count", "accelerators.allocated", "accelerators.utilization", "ongoing.severity",
     "ongoing.kinds"});

std::string ShowList(Field list) {
  std::vector<std::string> items;
  for (const Field item : list.Items()) items.push_back(ShowText(item));
  return Join(items, ",");
}

std::string IfKnown(Field field) { return field ? ShowText(field) : ""; }

Cell StateCell(Field node) {
  if (!node["schedulable"]) return {ShowText(node["state"]), node["state"] ? Tone::kWarning : Tone::kPlain};
  return {ShowText(node["state"]), node["schedulable"].IsTrue() ? Tone::kGood : Tone::kBad};
}

Cell SamplesCell(Field node) {
  if (node["reporting"].IsTrue()) return {"current"};
  if (!node["reporting"]) return {"unknown", Tone::kWarning};
  return {node["last_seen"] ? "until " + ShowTime(node["last_seen"]) : "none", Tone::kWarning};
}

// Allocated of all, like "2/8".
std::string Allocation(Field resource) {
  return resource["count"].Number() > 0 ? ShowText(resource["allocated"]) + "/" + ShowText(resource["count"])
                                        : "";
}

std::string Facts(Field node, Style style) {
  const Field cpu = node["cpu"];
  const Field memory = node["memory"];
  const Cell state = StateCell(node);
  const Cell samples = SamplesCell(node);
  std::string state_text =
      node["state"] ? style.Paint(state.text, state.tone) : "not in the scheduler's list";
  if (node["schedulable"].IsFalse()) state_text += ", takes no jobs";
  if (node["reason"]) state_text += ": " + ShowText(node["reason"]);
  const std::string allocated =
      cpu["count"] ? fmt::format(", {} of {} allocated", ShowText(cpu["allocated"]), ShowText(cpu["count"]))
                   : "";

  const auto lines = std::to_array<std::pair<std::string_view, std::string>>({
      {"State", state_text},
      {"Partition", ShowList(node["partitions"])},
      {"Samples", style.Paint(samples.text, samples.tone)},
      {"CPU", ShowAmount(cpu["busy_cores"], "", 1) + " busy" + allocated},
      {"Memory", ShowBytes(memory["used_bytes"]) + " used of " + ShowBytes(memory["total_bytes"])},
  });
  std::string facts = style.Paint("Node " + ShowText(node["name"]), Tone::kBold) + "\n";
  for (const auto& [label, text] : lines) {
    if (!text.empty()) facts += LabelledLine(label, text, style);
  }
  return facts;
}

std::string Findings(Field node, Style style) {
  std::vector<Field> findings = node["findings"].Items();
  const ptrdiff_t ongoing = std::ranges::count_if(findings, [](Field finding) { return !finding["end"]; });
  const ptrdiff_t left_out = std::max<ptrdiff_t>(std::ssize(findings) - ongoing - kMostEndedFindings, 0);
  findings.erase(findings.end() - left_out, findings.end());
  if (findings.empty()) return "";
  return "\n" + FindingLines(findings, std::numeric_limits<size_t>::max(), style) +
         (left_out > 0 ? LabelledLine("Also", fmt::format("{} earlier; see --json", left_out), style) : "");
}

std::string Faults(Field node, Style style) {
  std::vector<Row> rows;
  for (const Field faults : node["faults"].Items()) {
    const bool repeated = faults["incidents"].Number() > 1;
    rows.push_back({Cell{ShowText(faults["incidents"]), repeated ? Tone::kBad : Tone::kPlain},
                    IfKnown(faults["device"]) + IfKnown(faults["instance_id"]), ShowTime(faults["last"]),
                    Ellipsize(ShowList(faults["topics"]), 32), Ellipsize(ShowList(faults["nodes"]), 32)});
  }
  return rows.empty() ? "" : "\n" + FormatTable({">FAULTS", "OF", "LAST", "WHAT", "AS NODE"}, rows, style);
}

std::string Devices(Field node, Style style) {
  std::vector<Row> rows;
  for (const Field device : node["accelerators.devices"].Items()) {
    rows.push_back({ShowText(device["index"]), ShowText(device["slurm_index"]), ShowText(device["minor"]),
                    ShowPercent(device["utilization"]), ShowBytes(device["memory_used_bytes"]),
                    ShowAmount(device["power_watts"], " W"), ShowAmount(device["temperature_celsius"], " °C"),
                    ShowText(device["model"]), ShowText(device["uuid"])});
  }
  if (rows.empty()) return "";
  std::vector<std::string_view> heading = {">GPU",   ">SLURM", ">MINOR", ">UTIL", ">MEMORY",
                                           ">POWER", ">TEMP",  "MODEL",  "UUID"};
  if (std::ranges::none_of(node["accelerators.devices"].Items(),
                           [](Field one) { return bool(one["slurm_index"]); })) {
    heading.erase(heading.begin() + 1);
    for (Row& row : rows) row.erase(row.begin() + 1);
  }
  return "\n" + FormatTable(heading, rows, style);
}

std::string Instances(Field node, Style style) {
  std::vector<Row> rows;
  for (const Field instance : node["instances"].Items()) {
    if (rows.size() == kMostInstances) break;
    rows.push_back({IfKnown(instance["instance_id"]), IfKnown(instance["instance_type"]),
                    Ellipsize(ShowList(instance["addresses"]), 32), ShowTime(instance["first_seen"]),
                    ShowTime(instance["last_seen"])});
  }
  return rows.empty()
             ? ""
             : "\n" + FormatTable({"INSTANCE", "TYPE", "ADDRESSES", "FIRST SEEN", "LAST SEEN"}, rows, style);
}

}  // namespace

std::string FormatNodeTable(std::span<const Field> nodes, Style style) {
  std::vector<Row> rows;
  for (const Field node : nodes) {
    const Field accelerators = node["accelerators"];
    rows.push_back({ShowText(node["name"]), StateCell(node), ShowList(node["partitions"]),
                    Allocation(node["cpu"]), ShowAmount(node["cpu.busy_cores"], "", 1),
                    ShowBytes(node["memory.used_bytes"]), Allocation(accelerators),
                    accelerators["count"].Number() > 0 ? ShowPercent(accelerators["utilization"]) : "",
                    IfKnown(node["instance_id"]), SamplesCell(node),
                    Cell{ShowList(node["ongoing.kinds"]), ToneOfSeverity(node["ongoing.severity"].Text())},
                    Ellipsize(IfKnown(node["reason"]), 40)});
  }
  return FormatTable({"NODE", "STATE", "PARTITION", ">CPUS", ">BUSY", ">MEMORY", ">GPUS", ">UTIL", "INSTANCE",
                      "SAMPLES", "FINDINGS", "REASON"},
                     rows, style);
}

std::string FormatNodeCsv(std::span<const Field> nodes) { return FormatCsv(kCsvColumns, nodes); }

std::string FormatNodeReport(Field node, Style style) {
  const std::vector<Field> runs = node["runs"].Items();
  return Facts(node, style) + Findings(node, style) + Faults(node, style) + Devices(node, style) +
         Instances(node, style) + (runs.empty() ? "" : "\n" + FormatRunTable(runs, style));
}

}  // namespace fleetlens
