#include "cli/view/job_list.h"

#include <algorithm>
#include "base/utf8.h"
#include "cli/view/table.h"
#include "server/api/run_csv.h"

namespace fleetlens {
namespace {

Row RunRow(Field run) {
  const bool retried = run["attempt"].Number() > 1;
  const bool waits = !run["start"] && run["reason"];
  const bool has_accelerators = run["accelerators.count"].Number() > 0;
  const std::string start = ShowTime(run["start"]);
  return {Ellipsize(ShowText(run["display_id"]), run["kind"] ? 64 : 20) +
              (retried ? " #" + ShowText(run["attempt"]) : ""),
          Ellipsize(ShowText(run[run["kind"] ? "kind" : "name"]), 18),
          Ellipsize(ShowText(run["user"]), 12),
          {ShowRunState(run), ToneOfJobState(run["state"].Text())},
          start.substr(0, start.rfind(':')),
          ShowSeconds(run["elapsed_seconds"]),
          ShowPercent(run["cpu.efficiency"]),
          ShowBytes(run["memory.peak_bytes"]),
          has_accelerators ? ShowText(run["accelerators.count"]) : "",
          has_accelerators ? ShowPercent(run["accelerators.utilization"]) : "",
          Ellipsize(waits ? "(" + ShowText(run["reason"]) + ")" : ShowText(run["node_list"]), 28)};
}

}  // namespace

std::string ShowRunState(Field run) {
  return ShowText(run["state"]) + (run["state_current"].IsFalse() ? "?" : "");
}

std::string FormatRunTable(std::span<const Field> runs, Style style) {
  std::vector<Row> rows;
  for (const Field run : runs) rows.push_back(RunRow(run));
  const bool workloads = std::ranges::any_of(runs, [](Field run) { return bool(run["kind"]); });
  return FormatTable({"JOB", workloads ? "KIND" : "NAME", "USER", "STATE", "START", ">TIME", ">CPU",
                      ">MEMORY", ">GPUS", ">UTIL", "NODES"},
                     rows, style);
}

std::string FormatRunCsv(std::span<const Field> runs) {
  std::string csv = RunCsvHeading();
  for (const Field run : runs) csv += RunCsvRow(run);
  return csv;
}

}  // namespace fleetlens
