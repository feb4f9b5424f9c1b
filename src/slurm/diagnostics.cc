#include "slurm/diagnostics.h"

#include <array>

#include "base/text.h"

namespace fleetlens::slurm {
namespace {

constexpr std::string_view kMain = "Main schedule statistics";
constexpr std::string_view kBackfill = "Backfilling stats";

// The two schedulers have keys in common, so a figure is known by its heading too.
struct Figure {
  std::string_view heading;  // How it starts; while a cycle runs, a warning follows.
  std::string_view key;
  std::optional<int64_t> Diagnostics::* field;
};

constexpr auto kFigures = std::to_array<Figure>({
    {"", "Server thread count", &Diagnostics::threads},
    {"", "Agent queue size", &Diagnostics::agent_queue},
    {"", "DBD Agent queue size", &Diagnostics::dbd_agent_queue},
    {kMain, "Last cycle", &Diagnostics::last_cycle_micros},
    {kMain, "Mean cycle", &Diagnostics::mean_cycle_micros},
    {kMain, "Cycles per minute", &Diagnostics::cycles_per_minute},
    {kBackfill, "Last cycle", &Diagnostics::backfill_last_cycle_micros},
    {kBackfill, "Mean cycle", &Diagnostics::backfill_mean_cycle_micros},
    {kBackfill, "Depth Mean", &Diagnostics::backfill_mean_depth},
    {kBackfill, "Total backfilled jobs (since last slurm start)", &Diagnostics::backfilled_since_start},
    {kBackfill, "Total backfilled jobs (since last stats cycle start)", &Diagnostics::backfilled_since_reset},
    {kBackfill, "Total backfilled heterogeneous job components", &Diagnostics::backfilled_heterogeneous},
});

}  // namespace

Result<Diagnostics> ParseDiagnostics(std::string_view output) {
  Diagnostics diagnostics;
  std::string_view heading;
  while (output.contains('\n')) {
    const std::string_view line = TakeLine(output);
    if (!line.starts_with('\t') && !line.starts_with(' ')) heading = line;
    const auto [key, value] = Cut(Trim(line), ":");
    for (const Figure& figure : kFigures) {
      if (key != figure.key || !heading.starts_with(figure.heading) || !IsDigits(Trim(value))) continue;
      diagnostics.*figure.field = ParseNumber<int64_t>(Trim(value));
    }
  }
  if (diagnostics == Diagnostics()) return Invalid("it has none of the scheduler's statistics");
  return diagnostics;
}

}  // namespace fleetlens::slurm
