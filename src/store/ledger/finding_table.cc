#include "store/ledger/finding_table.h"

#include <algorithm>
#include <tuple>

#include "base/text.h"

namespace fleetlens {
namespace {

// The columns of a finding, and its fields between the enums and the figures in the same order.
constexpr std::string_view kColumns =
    "id, kind, severity, run_id, node, instance_id, device, device_index, topic, from_time, to_time, "
    "ongoing, "
    "message, advice, figures";

auto PlainFields(auto& finding) {
  return std::tie(finding.run_id, finding.node, finding.instance_id, finding.device, finding.device_index,
                  finding.topic, finding.span.from, finding.span.to, finding.ongoing, finding.message,
                  finding.advice);
}

Finding ToFinding(SqlRow& row) {
  Finding finding{.id = row.Get<int64_t>()};
  finding.kind = static_cast<FindingKind>(row.Get<int>());
  finding.severity = static_cast<Severity>(row.Get<int>());
  std::apply([&](auto&... fields) { row.Scan(fields...); }, PlainFields(finding));
  const auto figures = row.Get<std::string>();
  for (const std::string_view figure : Split(figures, ",")) {
    const auto [name, text] = Cut(figure, "=");
    if (const auto value = ParseNumber<double>(text)) finding.figures.emplace_back(name, *value);
  }
  return finding;
}

RunToJudge ToRunToJudge(SqlRow& row) {
  RunToJudge run;
  row.Scan(run.id, run.from, run.revision);
  return run;
}

Result<std::vector<Finding>> Load(Database& database, std::string_view condition,
                                  const std::vector<SqlValue>& parameters) {
  return Select(database,
                fmt::format("SELECT {} FROM findings WHERE {} ORDER BY from_time, id", kColumns, condition),
                parameters, ToFinding);
}

Status Put(Database& database, const Finding& finding) {
  static const std::string kReplace = fmt::format(
      "INSERT OR REPLACE INTO findings ({}) VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      kColumns);
  std::string figures;
  for (const auto& [name, value] : finding.figures)
    figures += fmt::format("{}{}={}", figures.empty() ? "" : ",", name, value);
  return std::apply(
      [&](const auto&... fields) {
        return database.Execute(kReplace, {finding.id, std::to_underlying(finding.kind),
                                           std::to_underlying(finding.severity), fields..., figures});
      },
      PlainFields(finding));
}

Status Remove(Database& database, const Finding& finding) {
  return database.Execute("DELETE FROM findings WHERE id = ?", {finding.id});
}

bool AreTheSame(const Finding& stored, const Finding& found) {
  const auto identity = [](const Finding& one) {
    return std::tie(one.kind, one.run_id, one.node, one.device, one.topic);
  };
  // One that goes on was only seen as far as the last judgement, which may be long ago if the server was
  // away.
  const bool meet = found.span.to >= stored.span.from &&
                    (found.span.from <= stored.span.to || (stored.ongoing && found.ongoing));
  return identity(stored) == identity(found) && meet;
}

// Takes from the stored one what the docket could not see.
void Inherit(Finding& finding, const Finding& earlier, const Docket& docket) {
  if (earlier.span.from < docket.from) finding.span.from = std::min(finding.span.from, earlier.span.from);
  if (earlier.span.to > docket.to) {
    finding.span.to = std::max(finding.span.to, earlier.span.to);
    finding.ongoing = earlier.ongoing;
  }
  if (finding.instance_id.empty()) finding.instance_id = earlier.instance_id;
  if (finding.id == 0) finding.id = earlier.id;
}

}  // namespace

Status SaveFindings(Database& database, const Docket& docket, std::span<const Finding> found) {
  ASSIGN_OR_RETURN(
      std::vector<Finding> stored,
      docket.run_id != 0
          ? Load(database, "run_id = ? AND (ongoing OR to_time >= ?)", {docket.run_id, docket.from})
          : Load(database, "node = ? AND +run_id = 0 AND (ongoing OR to_time >= ?)",
                 {docket.node, docket.from}));
  std::erase_if(stored, [&](const Finding& one) {
    return std::ranges::count(docket.kinds, one.kind) == 0 || one.span.from >= docket.to;
  });

  for (Finding finding : found) {
    const auto same =
        std::ranges::stable_partition(stored, [&](const Finding& one) { return !AreTheSame(one, finding); });
    for (const Finding& earlier : same) {
      // Late samples can fill the gap between two.
      if (finding.id != 0) RETURN_IF_ERROR(Remove(database, earlier));
      Inherit(finding, earlier, docket);
    }
    if (same.empty() || same.front() != finding) RETURN_IF_ERROR(Put(database, finding));
    stored.erase(same.begin(), same.end());
  }
  for (Finding& unfound : stored) {
    if (unfound.span.to > docket.to) continue;
    if (IsAboutWholeRun(unfound.kind)) {
      RETURN_IF_ERROR(Remove(database, unfound));
    } else if (std::exchange(unfound.ongoing, false)) {
      RETURN_IF_ERROR(Put(database, unfound));
    }
  }
  return {};
}

Result<std::vector<Finding>> LoadOngoingFindings(Database& database) { return Load(database, "ongoing", {}); }

Result<std::vector<Finding>> LoadFindingsOfRun(Database& database, int64_t run_id) {
  return Load(database, "run_id = ?", {run_id});
}

Result<std::vector<Finding>> LoadFindingsOfNode(Database& database, std::string_view node, TimeSpan span) {
  return Load(database, "node = ? AND +run_id = 0 AND to_time >= ? AND from_time < ?",
              {node, span.from, span.to});
}

Result<std::vector<Finding>> LoadFaultsOf(Database& database, std::string_view instance_or_device) {
  if (instance_or_device.empty()) return {};
  return Load(database, "(instance_id = ?1 OR device = ?1) AND kind = ?2",
              {instance_or_device, std::to_underlying(FindingKind::kHardwareFault)});
}

Result<std::vector<RunToJudge>> LoadOpenRunsToJudge(Database& database, Time now) {
  return Select(database, R"(
      SELECT id, coalesce(judge_from, ?), revision FROM runs INDEXED BY runs_open WHERE end_time IS NULL
        AND (judge_from IS NOT NULL OR id IN (SELECT run_id FROM findings WHERE ongoing)))",
                {now}, ToRunToJudge);
}

Result<std::vector<RunToJudge>> LoadEndedRunsToJudge(Database& database, int most) {
  return Select(database, R"(
      SELECT id, judge_from, revision FROM runs INDEXED BY runs_to_judge
      WHERE judge_from IS NOT NULL AND end_time IS NOT NULL AND stale_from IS NULL ORDER BY judge_from DESC LIMIT ?)",
                {most}, ToRunToJudge);
}

Status MarkRunJudged(Database& database, const RunToJudge& run, std::optional<Time> rest) {
  return database.Execute("UPDATE runs SET judge_from = ? WHERE id = ? AND revision = ?",
                          {rest, run.id, run.revision});
}

Result<std::map<std::string, Time>> LoadHostsToJudge(Database& database) {
  std::map<std::string, Time> hosts;
  RETURN_IF_ERROR(database.Query("SELECT host, from_time FROM hosts_to_judge", {}, [&](SqlRow& row) {
    const auto host = row.Get<std::string>();
    row.Scan(hosts[host]);
  }));
  return hosts;
}

Status MarkHostJudged(Database& database, std::string_view host) {
  return database.Execute("DELETE FROM hosts_to_judge WHERE host = ?", {host});
}

}  // namespace fleetlens
