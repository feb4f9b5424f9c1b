#include "aws/ec2_metrics.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "aws/metric_data.h"

namespace fleetlens::aws {
namespace {

constexpr Duration kBasicPeriod = 5min;  // Of an instance without detailed monitoring.

struct Statistic {
  std::string_view metric;
  std::string_view name;
};

// In the order in which Summarize names them.
constexpr auto kStatistics = std::to_array<Statistic>({
    {"CPUUtilization", "Average"},
    {"CPUUtilization", "Maximum"},
    {"NetworkIn", "Sum"},
    {"NetworkOut", "Sum"},
    {"EBSReadBytes", "Sum"},
    {"EBSWriteBytes", "Sum"},
    {"DiskReadBytes", "Sum"},
    {"DiskWriteBytes", "Sum"},
    {"EBSReadOps", "Sum"},
    {"EBSWriteOps", "Sum"},
});

using InstancePoints = std::array<MetricPoints, kStatistics.size()>;

// It is wider than the span, for the point that began before it, and to show how far apart points are.
MetricWindow WindowFor(TimeSpan span, Time now) {
  // Too fine a period for the age gives no points and no error, so stay clear of each limit.
  const Duration age = now - span.from + 1h;
  Duration period = 1h;
  if (age < std::chrono::days(63)) period = 5min;
  if (age < std::chrono::days(15)) period = 1min;
  const Duration grid = std::max(period, kBasicPeriod);
  return {AlignDown(span.from - kBasicPeriod, grid), AlignDown(span.to + kBasicPeriod, grid) + grid, period};
}

// Asked for minutes, CloudWatch gives an instance with basic monitoring one point for every five.
Duration TruePeriod(const InstancePoints& all, Duration asked) {
  for (const MetricPoints& points : all) {
    const auto close = [](const auto& a, const auto& b) { return b.first - a.first < kBasicPeriod / 2; };
    if (std::ranges::adjacent_find(points, close) != points.end()) return asked;
  }
  return std::max(asked, kBasicPeriod);
}

// The points whose periods touch a span, each counted by the part that lies within.
struct Tally {
  double periods = 0;
  std::optional<double> sum;
  std::optional<double> peak;
};

Tally TallyWithin(const MetricPoints& points, Duration period, TimeSpan span) {
  Tally tally;
  for (const auto& [time, value] : points) {
    const TimeSpan within{std::max(time, span.from), std::min(time + period, span.to)};
    const double part = Seconds(within.length()) / Seconds(period);
    if (part == 0) continue;
    tally.periods += part;
    tally.sum = tally.sum.value_or(0) + value * part;
    tally.peak = std::max(tally.peak.value_or(0), value);
  }
  return tally;
}

InstanceMetrics Summarize(InstancePoints points, Duration asked, TimeSpan span) {
  const Duration period = TruePeriod(points, asked);
  auto& [cpu_means, cpu_peaks, received, sent, ebs_read, ebs_written, local_read, local_written, ebs_reads,
         ebs_writes] = points;
  for (MetricPoints* percentages : {&cpu_means, &cpu_peaks})
    std::erase_if(*percentages, [](const auto& point) { return point.second > 100; });
  const auto tally = [&](const MetricPoints& series) { return TallyWithin(series, period, span); };

  InstanceMetrics metrics{
      .period = period,
      .network_received_bytes = tally(received).sum,
      .network_sent_bytes = tally(sent).sum,
      .ebs_read_bytes = tally(ebs_read).sum,
      .ebs_written_bytes = tally(ebs_written).sum,
      .local_read_bytes = tally(local_read).sum,
      .local_written_bytes = tally(local_written).sum,
  };
  if (const Tally cpu = tally(cpu_means); cpu.sum) {
    metrics.coverage = std::min(cpu.periods * Seconds(period) / Seconds(span.length()), 1.0);
    metrics.cpu_mean = *cpu.sum / cpu.periods / 100;
  }
  if (const auto peak = tally(cpu_peaks).peak) metrics.cpu_peak = *peak / 100;
  if (const auto reads = tally(ebs_reads).sum, writes = tally(ebs_writes).sum; reads && writes)
    metrics.ebs_operations = *reads + *writes;
  return metrics;
}

}  // namespace

Result<std::vector<InstanceMetrics>> ReadInstanceMetrics(Client& client, std::span<const InstanceSpan> wanted,
                                                         Time now, const std::stop_token& stop) {
  std::map<MetricWindow, std::vector<size_t>> by_window;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].span.length() > Duration::zero()) by_window[WindowFor(wanted[i].span, now)].push_back(i);
  }
  std::vector<InstanceMetrics> metrics(wanted.size());
  for (const auto& [window, indices] : by_window) {
    std::vector<MetricQuery> queries;
    for (const size_t index : indices) {
      for (const auto& [metric, name] : kStatistics)
        queries.push_back({"AWS/EC2", metric, "InstanceId", wanted[index].instance_id, name});
    }
    ASSIGN_OR_RETURN(std::vector<MetricPoints> all, ReadMetricData(client, queries, window, stop));
    auto next = all.begin();
    for (const size_t index : indices) {
      InstancePoints points;
      for (MetricPoints& one : points) one = std::move(*next++);
      metrics[index] = Summarize(std::move(points), window.period, wanted[index].span);
    }
  }
  return metrics;
}

}  // namespace fleetlens::aws
