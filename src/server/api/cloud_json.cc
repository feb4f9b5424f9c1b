#include "server/api/cloud_json.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "server/api/json.h"

namespace fleetlens {
namespace {

constexpr std::string_view kCloudWatchSource = "CloudWatch AWS/EC2";

Json MarketJson(Market market) { return ToJson(std::string(NameOf(market))); }

// A minute on a small instance costs less than the ten-thousandth to which other figures are rounded.
Json MoneyJson(std::optional<double> amount) {
  return amount ? Json(std::round(*amount * 1e8) / 1e8) : Json();
}

Json EvidenceJson(const Clue& clue) {
  return {{"source", NameOf(clue.witness)},
          {"place", ToJson(clue.place)},
          {"line", clue.line > 0 ? Json(clue.line) : Json()},
          {"says", NameOf(clue.kind)},
          {"time", ToJson(clue.time)},
          {"until", clue.until > clue.time ? ToJson(clue.until) : Json()},
          {"text", ToJson(clue.text)}};
}

Json LaunchFailureJson(const Clue& clue) {
  return {{"time", ToJson(clue.time)},
          {"job_id", ToJson(clue.job_id)},
          {"node", ToJson(clue.node)},
          {"message", clue.text},
          {"evidence", Json::array({EvidenceJson(clue)})}};
}

Json MetricsJson(const aws::InstanceMetrics& metrics) {
  return {{"source", kCloudWatchSource},
          {"period_seconds", ToJson(metrics.period)},
          {"coverage", ToJson(metrics.coverage)},
          {"cpu_utilization", ToJson(metrics.cpu_mean)},
          {"cpu_utilization_peak", ToJson(metrics.cpu_peak)},
          {"network_received_bytes", ToJson(metrics.network_received_bytes)},
          {"network_sent_bytes", ToJson(metrics.network_sent_bytes)},
          {"ebs_read_bytes", ToJson(metrics.ebs_read_bytes)},
          {"ebs_written_bytes", ToJson(metrics.ebs_written_bytes)},
          {"ebs_operations", ToJson(metrics.ebs_operations)},
          {"local_read_bytes", ToJson(metrics.local_read_bytes)},
          {"local_written_bytes", ToJson(metrics.local_written_bytes)}};
}

Json LinkJson(const Link& link) {
  const Stay stay = link.stay.value_or(Stay());
  const NodeSpan instance = link.instance.value_or(NodeSpan{.instance_id = stay.instance_id});
  std::vector<Clue> evidence = instance.evidence;
  evidence.insert(evidence.end(), stay.evidence.begin(), stay.evidence.end());
  std::ranges::stable_sort(evidence, {}, &Clue::time);
  return {{"job_id", ToJson(stay.job_id)},
          {"display_id", ToJson(stay.display_id)},
          {"attempt", ToJson(stay.attempt)},
          {"node", link.node},
          {"instance_id", ToJson(instance.instance_id)},
          {"start", ToJson(link.start)},
          {"end", ToJson(link.end)},
          {"end_estimated", link.end_estimated},
          {"instance_type", ToJson(instance.instance_type)},
          {"zone", ToJson(instance.zone)},
          {"market", MarketJson(instance.market)},
          {"addresses", Split(instance.address, ",")},
          {"instance_start", link.instance ? ToJson(instance.from) : Json()},
          {"instance_end", ToJson(instance.to)},
          {"instance_end_estimated", instance.end_estimated},
          {"cloudwatch", link.cloudwatch ? MetricsJson(*link.cloudwatch) : Json()},
          {"evidence", ToArray(evidence, EvidenceJson)}};
}

Json TenancyJson(const Tenancy& tenancy, const Link& link, const TenancyCost& cost) {
  return {{"node", tenancy.share.node},
          {"instance_id", ToJson(tenancy.instance_id)},
          {"instance_type", ToJson(tenancy.instance_type)},
          {"zone", link.instance ? ToJson(link.instance->zone) : Json()},
          {"market", MarketJson(tenancy.market)},
          {"start", ToJson(tenancy.span.from)},
          {"end", ToJson(link.end ? std::optional(tenancy.span.to) : std::nullopt)},
          {"share", ToJson(cost.share)},
          {"hourly_price", MoneyJson(cost.hourly_price)},
          {"cost", MoneyJson(cost.amount)},
          {"spot_at_on_demand_price", cost.spot_at_on_demand_price},
          {"cloudwatch", link.cloudwatch ? MetricsJson(*link.cloudwatch) : Json()}};
}

Json RightSizeJson(const RightSize& size) {
  return {{"sbatch_flags", size.sbatch_flags},
          {"pod_requests", size.pod_requests},
          {"ask_for_more", size.ask_for_more},
          {"cpus", ToJson(size.cpus)},
          {"memory_bytes", ToJson(size.memory_bytes)},
          {"accelerators", ToJson(size.accelerators)},
          {"time_limit_seconds", ToJson(size.time_limit)},
          {"instance_type", ToJson(size.instance_type)},
          {"hourly_price", MoneyJson(size.hourly_price)},
          {"cost", MoneyJson(size.cost)},
          {"saving", MoneyJson(size.saving)},
          {"doubt", ToJson(size.doubt)},
          {"notes", size.notes}};
}

std::string Says(const Clue& clue) {
  if (clue.kind == ClueKind::kTerminated) return "its termination";
  if (clue.kind != ClueKind::kDescribed) return "it";
  return fmt::format("its launch as {}{} in {}", clue.market == Market::kSpot ? "spot " : "",
                     clue.instance_type, clue.zone);
}

std::string_view NameOf(KeyKind kind) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"job", "instance", "address", "device", "node"});
  return kNames.at(std::to_underlying(kind));
}

}  // namespace

std::string FormatTraceJson(const TraceAnswer& answer) {
  const Trace& trace = answer.trace;
  return JsonReply({{"key", trace.key.text},
                    {"key_kind", NameOf(trace.key.kind)},
                    {"links", ToArray(trace.links, LinkJson)},
                    {"older_links_omitted", trace.truncated},
                    {"launch_failures", ToArray(trace.launch_failures, LaunchFailureJson)},
                    {"searched", answer.searched},
                    {"unread_lines", answer.unread_lines},
                    {"cloudwatch", answer.cloudwatch ? MetricsJson(*answer.cloudwatch) : Json()},
                    {"cloudwatch_error", ToJson(answer.cloudwatch_error)}})
      .body;
}

std::string ExplainNoTrace(const TraceAnswer& answer) {
  constexpr size_t kMostNamed = 8;
  const std::span<const std::string> searched = answer.searched;
  const TraceKey& key = answer.trace.key;
  std::string text =
      fmt::format("no link for {} {}{}; searched {}", NameOf(key.kind), key.text,
                  answer.trace.window == kAllTime ? "" : " in the time asked for",
                  searched.empty() ? "no logs, as there were none"
                                   : Join(searched.first(std::min(kMostNamed, searched.size())), ", "));
  if (searched.size() > kMostNamed) text += fmt::format(" and {} more", searched.size() - kMostNamed);
  for (const Clue& clue : answer.trace.mentions) {
    text += fmt::format("; {}{} has {} at {}", clue.place, clue.line > 0 ? fmt::format(":{}", clue.line) : "",
                        Says(clue), FormatRfc3339(clue.time));
  }
  return text;
}

void AddCloudFields(const RunReport& report, Json& run) {
  Json instances = Json::array();
  std::map<std::string, const Tenancy*> longest;
  for (size_t i = 0; i < report.tenancies.size(); ++i) {
    const Tenancy& tenancy = report.tenancies[i];
    instances.push_back(TenancyJson(tenancy, report.links[i], report.cost.parts.at(i)));
    const Tenancy*& best = longest[tenancy.share.node];
    if (best == nullptr || tenancy.span.length() > best->span.length()) best = &tenancy;
  }
  for (Json& node : run["nodes"]) {
    const Tenancy* tenancy = longest[node["name"]];
    if (tenancy == nullptr) continue;
    node["instance_id"] = ToJson(tenancy->instance_id);
    node["instance_type"] = ToJson(tenancy->instance_type);
  }
  run["instances"] = std::move(instances);
  run["cloudwatch_error"] = ToJson(report.cloudwatch_error);
  run["cost"] = {{"amount", MoneyJson(report.cost.amount)},
                 {"priced_amount", MoneyJson(report.cost.priced_amount)},
                 {"currency", ToJson(report.currency)},
                 {"spot_at_on_demand_price", report.cost.spot_at_on_demand_price},
                 {"missing", ToJson(report.cost.missing)}};
  run["right_size"] = report.right_size ? RightSizeJson(*report.right_size) : Json();
  run["launch_failures"] = ToArray(report.launch_failures, LaunchFailureJson);
}

}  // namespace fleetlens
