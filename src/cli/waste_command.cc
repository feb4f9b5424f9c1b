#include <ctime>
#include <filesystem>

#include "base/process.h"
#include "base/text.h"
#include "base/time_zone.h"
#include "cli/api_client.h"
#include "cli/commands.h"
#include "cli/view/waste_report.h"

namespace fleetlens {
namespace {

// A name by which the server can find this process's time zone; failing that, its present offset.
std::string LocalZoneName(Time now) {
  const time_t seconds = UnixMillis(now) / 1000;
  tm fields{};
  localtime_r(&seconds, &fields);
  const Duration offset = std::chrono::seconds(fields.tm_gmtoff);
  std::error_code ignored;
  std::string name = GetEnv("TZ");
  if (name.empty()) name = std::filesystem::read_symlink("/etc/localtime", ignored);
  if (name.contains("zoneinfo/")) name = Cut(name, "zoneinfo/").second;
  if (name.starts_with(':')) name.erase(0, 1);
  // In $TZ, "UTC+9" is west of Greenwich.
  const auto named = TimeZone::Parse(name);
  const WrittenTime reading(now.time_since_epoch() + offset);
  const bool same = named && ToLower(name) != "local" && named->Resolve(reading) == now;
  return same ? name : TimeZone::Fixed(offset).name();
}

Result<NameValuePairs> WasteQuery(const Arguments& arguments, Time now) {
  NameValuePairs query = {{"timezone", LocalZoneName(now)}};
  for (const std::string name : {"by", "user", "account", "partition", "node", "top"}) {
    for (const std::string& value : arguments.Values(name)) query.emplace_back(name, value);
  }
  for (const std::string& type : arguments.Values("instance-type")) query.emplace_back("instance_type", type);
  if (arguments.Has("me")) query.emplace_back("user", CurrentUserName());
  // Times are the user's, whose zone may not be the server's.
  for (const std::string name : {"since", "until"}) {
    if (!arguments.Has(name)) continue;
    const auto time = ParseTime(arguments.Value(name), now);
    if (!time) return Wrap("--" + name, time.error());
    query.emplace_back(name, FormatRfc3339(*time));
  }
  return query;
}

Status ShowWaste(const Arguments& arguments) {
  if (arguments.Has("json") && arguments.Has("csv")) return Invalid("choose one of --json and --csv");
  ASSIGN_OR_RETURN(const NameValuePairs query, WasteQuery(arguments, Now()));
  ASSIGN_OR_RETURN(ApiClient client, ApiClient::For(arguments));
  ASSIGN_OR_RETURN(const Document answer, client.Get("waste", query));
  const Field root = answer.root();
  if (const Field error = root["scheduler.error"])
    PrintNote("the scheduler cannot be read, so the time that no job holds is unmeasured: " + error.Text());
  if (root["complete"].IsFalse())
    PrintNote(
        "the server is still working through this period, so these figures will change; ask again soon");

  if (arguments.Has("json")) return Print(answer.Pretty());
  if (arguments.Has("csv")) return Print(FormatWasteCsv(root));
  if (!root["totals"].Items().empty()) return Print(FormatWasteReport(root, Style::ForStandardOutput()));
  PrintNote("no paid hours found; try a longer --since, or fewer filters");
  return {};
}

}  // namespace

CommandSpec WasteCommand() {
  return {.name = "waste",
          .summary = "Show what became of the hours that were paid for",
          .flags = WithClientFlags({
              {"since", "TIME",
               "The period's start: 24h, 2026-01-31 or 2026-01-31T14:00 (default 7d before its end)"},
              {"until", "TIME", "The period's end (default now)"},
              {"by", "KEY", "Group by user (the default), account, partition, instance-type, node or day"},
              {"me", "", "Only the hours that your jobs held"},
              {"user", "NAMES", "Only those that the jobs of these users held", true, 'u'},
              {"account", "NAMES", "Only those that the jobs of these accounts held", true, 'A'},
              {"partition", "NAMES", "Only those in these partitions", true, 'p'},
              {"instance-type", "TYPES", "Only those of these instance types", true},
              {"node", "NODES", "Only those of these nodes, like n[1-4]", true, 'w'},
              {"top", "N", "List this many of the worst jobs (default 10)"},
              {"csv", "", "Print the groups as CSV"},
          }),
          .examples =
              "  fleetlens waste\n"
              "  fleetlens waste --since 30d --by day --partition train\n"
              "  fleetlens waste --since 2026-01-01 --until 2026-02-01 --by account --csv",
          .run = ShowWaste};
}

}  // namespace fleetlens
