#include "server/api/checks.h"

#include <algorithm>
#include <array>
#include <map>

#include "analysis/segments.h"
#include "backup/daily.h"
#include "base/hostlist.h"
#include "base/utf8.h"
#include "server/bookkeeper.h"
#include "server/scaling/scaling.h"
#include "store/ledger/finding_table.h"
#include "store/ledger/node_table.h"

namespace fleetlens {
namespace {

using enum CheckRole;
using enum CheckState;

constexpr size_t kWidestHostlist = 100;
constexpr std::string_view kIfTargetFails =
    "Check that it is up, and its address and credentials in the server's config.";

// What is said of something that is tried again and again.
struct Wording {
  std::string_view name;
  std::string_view purpose;
  std::string_view if_failing;
  std::string_view if_off;
};

constexpr Wording kQueue{
    "Slurm", "Tells which jobs hold which nodes.",
    "Run 'scontrol ping' and 'squeue' as the server's user. Jobs and nodes stay as they were last seen.",
    "If this cluster has Slurm, start the server on its head node, or with --slurm-conf. For Kubernetes, "
    "give it --kubernetes or --kubeconfig."};
constexpr Wording kAccounting{
    "Slurm's accounting", "Tells how jobs ended, also those that came and went between two polls.",
    "Run 'sacct' as the server's user, and check slurmdbd. What was missed is read once it answers.",
    "Set up slurmdbd, or a job that Slurm forgets between two polls is missed."};
constexpr Wording kKubernetes{"Kubernetes", "Tells which pods hold which nodes.",
                              "Check that the API server can be reached, and that the server's account may "
                              "get, list and watch pods and nodes. "
                              "Jobs and nodes stay as they were last seen."};
constexpr Wording kPodOwners{
    "Owners of pods", "Tell which Deployment or JobSet a pod belongs to, and how a Job ended.",
    "Let the server's account get replicasets and jobs. Until then, pods are grouped by their labels."};
constexpr Wording kBookkeeping{
    "Ledger and series", "Summarises and judges runs from the samples, and keeps the results.",
    "Check the free space and the rights of the server's --data folder; the server's log has more."};

constexpr Wording kPrometheus{"Prometheus", "Keeps the samples, which the server reads from it.",
                              "Check that it is up, and its address and credentials in the server's config. "
                              "What was missed is read once it answers."};

constexpr Wording kScalingPolicy{
    "Scaling policy", "Advises on the size of HyperPod's groups, or changes it.",
    "Run 'fleetlens scale status' as the server's user, and check its AWS credentials and Slurm rights.",
    "On HyperPod, add a 'scaling:' section to the server's config."};

constexpr Wording kBackups{"Backup", "Keeps a copy of the ledger, from which a new head node starts.",
                           "The server tries again by itself. Until it succeeds, newer runs have no copy.",
                           "Start the server with --backup-to and a folder on another disk, or in S3."};

// By SourceStatus::name.
constexpr auto kCloudSources = std::to_array<std::pair<std::string_view, Wording>>({
    {"logs",
     {"Cluster logs", "Tell which instance ran which job, also without an agent.",
      "Let the server's user read them, or name others with --logs.",
      "Name ParallelCluster's or slurmctld's logs with --logs."}},
    {"hyperpod_config",
     {"HyperPod's config", "Tells which instance each node is.",
      "Check the file, or name another with --hyperpod-config.",
      "On HyperPod, name the file with --hyperpod-config."}},
    {"hyperpod_api",
     {"HyperPod API", "Tells of the cluster's instances and their health.",
      "Check the server's AWS credentials and region, and that its role may list the cluster's nodes.",
      "On HyperPod, start the server with --hyperpod-cluster and --aws-region."}},
    {"prices",
     {"Price list", "Turns hours into money.",
      "Correct the file of --prices. The last good prices stay in use.",
      "Give your own prices with --prices FILE."}},
    {"pricing_api",
     {"AWS Pricing API", "Gives list prices for what the price list lacks.",
      "Check the server's AWS credentials, and that its role has pricing:GetProducts.",
      "Start the server with --pricing-api."}},
    {"cloudwatch",
     {"CloudWatch", "Gives figures of instances that had no agent.",
      "Check the server's AWS credentials, and that its role has cloudwatch:GetMetricData.",
      "It is first asked when such a job is opened, and needs --aws-region."}},
    {"fsx",
     {"FSx for Lustre", "Tells of its throughput, IOPS and free space, through CloudWatch.",
      "Check the server's AWS credentials and region, and that its role has cloudwatch:GetMetricData.",
      "Name the file systems with --fsx."}},
});

Check CheckOf(const Wording& wording, CheckRole role, bool in_use, const SourceStatus& status) {
  Check check{std::string(wording.name), role, kOk, status.last_success, std::string(wording.purpose)};
  if (!in_use) {
    check.state = kOff;
    check.advice = wording.if_off;
  } else if (!status.error.empty()) {
    check.state = kFailing;
    check.detail = status.error;
    check.advice = wording.if_failing;
  } else if (!status.last_success) {
    check.state = kWaiting;
  }
  return check;
}

std::string ShortHostlist(const std::vector<std::string>& nodes) {
  return Ellipsize(CompressHostlist(nodes), kWidestHostlist);
}

void AddWrongClocks(std::span<const Finding> ongoing, const ClockOffsets& clocks, Check& check) {
  std::vector<std::string> mistimed;
  for (const Finding& finding : ongoing) {
    if (finding.kind == FindingKind::kWrongClock) mistimed.push_back(finding.node);
  }
  // These are known before a finding is, and would meanwhile pass for nodes without an agent.
  if (mistimed.empty()) {
    for (const auto& [node, clock] : clocks) {
      if (clock.fate == SampleFate::kPutOff) mistimed.push_back(node);
    }
  }
  if (mistimed.empty()) return;
  check.state = kFailing;
  check.detail += fmt::format(
      " Wrong clock: {}.", mistimed.front().empty() ? "most agents, or the server" : ShortHostlist(mistimed));
  check.advice =
      "Run chrony or another NTP client on those and the server; 'fleetlens alerts' tells how far off they "
      "are.";
}

Check CheckAgents(std::span<const NodeRecord> nodes, std::span<const Finding> ongoing, const Call& call) {
  const SeriesHealth series = call.services.series.health();
  Check check{.name = "Agents", .role = kSource};
  int reporting = 0;
  for (const NodeRecord& node : nodes) {
    check.last_success = std::max(check.last_success, node.last_report);
    reporting += node.last_report >= call.now - kLongestSegment ? 1 : 0;
  }
  std::vector<std::string> silent;
  for (const Finding& finding : ongoing) {
    if (finding.kind == FindingKind::kNodeSilent && !finding.node.empty()) silent.push_back(finding.node);
  }
  check.detail = fmt::format("{} of {} nodes have sent samples in the last {}.", reporting, nodes.size(),
                             FormatDuration(kLongestSegment));
  if (!series.current) {
    check.state = kWaiting;
    check.detail = "Which nodes send samples is unknown until Prometheus has been read.";
  } else if (!check.last_success && series.remote) {
    check.state = kWaiting;
    check.detail = "Prometheus has no recent series of our agent or of a stock exporter.";
    check.advice = "Check that it scrapes the nodes, and any --prometheus-label or tenant.";
  } else if (!check.last_success && call.scheduler.kubernetes) {
    check.state = kWaiting;
    check.detail = "No agent has sent samples yet.";
    check.advice = "Check that the agents' DaemonSet has a pod on each node, and read the log of one.";
  } else if (!check.last_success) {
    check.state = kWaiting;
    check.detail = "No agent has sent samples yet.";
    check.advice = fmt::format(
        "On each node, run 'fleetlens agent --push {}://SERVER:8470/api/v1/write --token-file agent.token'.",
        call.request.encrypted ? "https" : "http");
  } else if (reporting == 0 || !silent.empty()) {
    check.state = kFailing;
    if (!silent.empty()) check.detail += fmt::format(" Silent: {}.", ShortHostlist(silent));
    check.advice =
        "Check that the agent or the exporters run on those nodes, and that their samples get through.";
  }
  AddWrongClocks(ongoing, call.services.receiver.clocks(call.now), check);
  return check;
}

// One for each URL that agents have lately told of pushing to.
Result<std::vector<Check>> CheckPushes(std::span<const NodeRecord> nodes, const Call& call) {
  struct Target {
    std::optional<Time> last_success;
    int agents = 0;
    std::vector<std::string> failing;
  };
  SeriesQuery query{.signals = {Signal::kOutputFailing},
                    .span = {call.now - kLongestSegment, call.now + 1min}};
  for (const NodeRecord& node : nodes)
    query.nodes.insert(query.nodes.end(), node.hosts.begin(), node.hosts.end());
  std::map<std::string, Target> targets;
  RETURN_IF_ERROR(call.services.series.Read(query, [&](const Series& series) {
    Target& target = targets[series.details.at(0)];
    ++target.agents;
    if (series.buckets.back().last > 0) target.failing.push_back(series.node);
    for (const Bucket& bucket : series.buckets) {
      if (bucket.last == 0) target.last_success = std::max(target.last_success, {bucket.last_time});
    }
  }));
  std::vector<Check> checks;
  for (const auto& [url, target] : targets) {
    Check& check = checks.emplace_back(url, kOutput, kOk, target.last_success,
                                       fmt::format("Agents that push samples to it: {}.", target.agents));
    if (target.failing.empty()) continue;
    check.state = kFailing;
    check.detail = fmt::format("It takes no samples from {}.", ShortHostlist(target.failing));
    check.advice = "Check the target and its token before the queues fill; the agent's log has the error.";
  }
  return checks;
}

void AddAlertTargets(const Alerter& alerter, std::vector<Check>& checks) {
  bool any = false;
  for (const TargetStatus& target : alerter.targets()) {
    const bool heartbeat = target.kind == TargetKind::kHeartbeat;
    any |= !heartbeat;
    const Wording wording{target.name,
                          heartbeat ? "Is told that alerts are being evaluated." : "Is sent alerts.",
                          kIfTargetFails};
    checks.push_back(CheckOf(wording, kOutput, true, {"", target.last_success, target.error}));
  }
  if (any) return;
  checks.push_back({"Alert targets", kOutput, kOff, std::nullopt, "Alerts are listed, and sent to nobody.",
                    "Start the server with --alertmanager URL or --webhook URL."});
}

Status AddNodeChecks(const Call& call, std::vector<Check>& checks) {
  ASSIGN_OR_RETURN(auto nodes, call.services.ledger.Read(LoadNodes));
  ASSIGN_OR_RETURN(const auto ongoing, call.services.ledger.Read(LoadOngoingFindings));
  checks.push_back(CheckAgents(nodes, ongoing, call));
  if (!call.services.series.health().current) return {};
  ASSIGN_OR_RETURN(const auto pushes, CheckPushes(nodes, call));
  checks.insert(checks.end(), pushes.begin(), pushes.end());
  return {};
}

}  // namespace

std::vector<Check> RunChecks(const Call& call) {
  const SchedulerStatus& scheduler = call.scheduler;
  std::vector<Check> checks;
  const SeriesHealth series = call.services.series.health();
  SourceStatus store = call.services.bookkeeper.status();
  if (!series.error.empty() && store.error.contains(series.error))
    store.error.clear();  // It has its own row.
  if (const SourceStatus writes = call.services.receiver.status(); !writes.error.empty() && !series.remote)
    store.error = writes.error;
  if (const Status read = AddNodeChecks(call, checks); !read) store.error = read.error().message;
  checks.push_back(CheckOf(kBookkeeping, kStore, true, store));
  if (series.remote)
    checks.push_back(CheckOf(kPrometheus, kStore, true, {"", series.last_success, series.error}));

  checks.push_back(CheckOf(scheduler.kubernetes ? kKubernetes : kQueue, kSource, scheduler.found,
                           {"", scheduler.last_success, scheduler.error}));
  if (scheduler.kubernetes) {
    checks.push_back(
        CheckOf(kPodOwners, kSource, true, {"", scheduler.last_success, scheduler.owners_error}));
  } else if (scheduler.found && !scheduler.simulated) {
    checks.push_back(CheckOf(kAccounting, kSource, scheduler.accounting,
                             {"", scheduler.accounting_last_success, scheduler.accounting_error}));
  }
  const std::vector<SourceStatus> cloud = call.services.cloud.status();
  for (const auto& [name, wording] : kCloudSources) {
    const auto found = std::ranges::find(cloud, name, &SourceStatus::name);
    if (scheduler.kubernetes && found == cloud.end() && (name == "logs" || name == "hyperpod_config"))
      continue;
    checks.push_back(
        CheckOf(wording, kSource, found != cloud.end(), found != cloud.end() ? *found : SourceStatus()));
  }
  for (const OutputStatus& output : call.services.outputs.status()) {
    const Wording wording{output.name, "Is sent metrics by the server.", kIfTargetFails};
    checks.push_back(CheckOf(wording, kOutput, true, {"", output.last_success, output.error}));
  }
  const backup::DailyStatus backups = call.services.backups.status();
  checks.push_back(CheckOf(kBackups, kOutput, backups.enabled, {"", backups.last_success, backups.error}));
  AddAlertTargets(call.services.alerter, checks);
  const std::optional<SourceStatus> scaling = call.services.scaling.status();
  if (!scheduler.kubernetes)
    checks.push_back(CheckOf(kScalingPolicy, kOutput, scaling.has_value(), scaling.value_or(SourceStatus())));
  std::ranges::stable_sort(checks, {},
                           [](const Check& check) { return std::pair(check.role, check.state == kOff); });
  return checks;
}

}  // namespace fleetlens
