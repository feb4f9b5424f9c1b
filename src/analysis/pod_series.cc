#include "analysis/pod_series.h"

#include <algorithm>
#include <map>

#include "analysis/node_series.h"
#include "analysis/segments.h"

namespace fleetlens {
namespace {

// A pod's cgroup outlives its containers, and its last reading counts.
constexpr Duration kPodCgroupLinger = 2min;

bool Touches(const Bucket& bucket, TimeSpan span) {
  return bucket.last_time >= span.from && bucket.first_time < span.to;
}

// The last of the ordered `spans` that has begun by `time`; null if none has.
const TimeSpan* LastBegun(std::span<const TimeSpan> spans, Time time) {
  const auto next = std::ranges::upper_bound(spans, time, {}, &TimeSpan::from);
  return next == spans.begin() ? nullptr : &next[-1];
}

void KeepWithin(Series& series, std::span<const TimeSpan> spans) {
  std::erase_if(series.buckets, [&](const Bucket& bucket) {
    const TimeSpan* span = LastBegun(spans, bucket.last_time);
    return span == nullptr || !Touches(bucket, *span);
  });
}

// Adds up gauges that were sampled together.
class GaugeSum {
 public:
  void Add(int64_t step, const Bucket& bucket) {
    const auto [entry, added] = steps_.try_emplace(step, Bucket::Of(bucket.first_time, 0));
    Bucket& sum = entry->second;
    sum.first_time = std::min(sum.first_time, bucket.first_time);
    sum.last_time = std::max(sum.last_time, bucket.last_time);
    sum.min += bucket.min;
    sum.max += bucket.max;
    sum.sum += bucket.mean();
    sum.first += bucket.first;
    sum.last += bucket.last;
  }

  const std::map<int64_t, Bucket>& steps() const { return steps_; }

 private:
  std::map<int64_t, Bucket> steps_;
};

class PodFitter {
 public:
  PodFitter(const Job& job, const NodeShare& share, const SeriesQuery& query) : job_(job), query_(query) {
    for (const Pod& pod : share.pods) {
      const TimeSpan span = SpanOf(pod);
      if (span.from >= query.span.to || span.to < query.span.from - kPodCgroupLinger) continue;
      by_uid_[pod.uid] = &pod;
      by_name_.emplace(pod.name, &pod);
      on_node_.push_back(span);
      if (pod.requests.accelerators != 0) with_devices_.push_back(span);
    }
    on_node_ = MergedSpans(std::move(on_node_));
    with_devices_ = MergedSpans(std::move(with_devices_));
  }

  std::vector<std::string> uids() const {
    std::vector<std::string> uids;
    uids.reserve(by_uid_.size());
    for (const auto& [uid, pod] : by_uid_) uids.emplace_back(uid);
    return uids;
  }

  std::vector<Series> Fit(std::vector<Series> all) && {
    for (const Series& series : all) {
      if (series.signal == Signal::kDevicePod) AddShare(series);
    }
    std::vector<Series> fitted = Shares();
    for (Series& series : all) {
      const SignalInfo& info = *FindSignal(series.signal);
      if (info.subject == Subject::kJob) {
        AddCgroup(series, info);
      } else if (series.signal != Signal::kDevicePod) {
        if (series.signal == Signal::kDeviceJob && by_uid_.contains(series.details.at(0)))
          series.details[0] = job_.job_id;
        KeepWithin(series, info.subject == Subject::kNode ? on_node_ : SpansOfDevice(series.subject));
        fitted.push_back(std::move(series));
      }
    }
    AddSums(fitted);
    std::erase_if(fitted, [](const Series& series) { return series.buckets.empty(); });
    return fitted;
  }

 private:
  struct DeviceShares {
    GaugeSum own;
    GaugeSum all;
    std::vector<TimeSpan> held;
  };

  int64_t StepOf(const Bucket& bucket) const { return (bucket.first_time - query_.span.from) / query_.step; }

  void AddShare(const Series& series) {
    DeviceShares& device = devices_[series.subject];
    const auto [first, last] = by_name_.equal_range(PodNameOf(series));
    for (const Bucket& bucket : series.buckets) {
      device.all.Add(StepOf(bucket), bucket);
      const auto holder = std::find_if(
          first, last, [&](const auto& entry) { return Touches(bucket, SpanOf(*entry.second)); });
      if (holder == last) continue;
      device.own.Add(StepOf(bucket), bucket);
      const TimeSpan span = SpanOf(*holder->second);
      if (device.held.empty() || device.held.back() != span) device.held.push_back(span);
    }
  }

  // dcgm-exporter gives each of the pods on a device all of it.
  std::vector<Series> Shares() {
    std::erase_if(devices_, [](const auto& entry) { return entry.second.held.empty(); });
    std::vector<Series> shares;
    for (auto& [id, device] : devices_) {
      device.held = MergedSpans(std::move(device.held));
      if (!wants_shares_) continue;
      Series& series = shares.emplace_back(Series{.signal = Signal::kDevicePod, .subject = id});
      for (const auto& [step, own] : device.own.steps()) {
        const double given = device.all.steps().at(step).sum;
        const bool all_given = given > 0.99;  // Thirds are stored as 0.3333.
        series.buckets.push_back(Bucket::Of(own.first_time, all_given ? own.sum / given : own.sum));
      }
    }
    return shares;
  }

  std::span<const TimeSpan> SpansOfDevice(const std::string& id) const {
    if (devices_.empty()) return with_devices_;
    const auto found = devices_.find(id);
    return found == devices_.end() ? std::span<const TimeSpan>() : found->second.held;
  }

  void AddCgroup(const Series& series, const SignalInfo& info) {
    const auto found = by_uid_.find(series.subject);
    if (found == by_uid_.end()) return;
    const TimeSpan span = SpanOf(*found->second);
    if (info.kind == SignalKind::kCounter) return AddCounter(series, span);
    for (const Bucket& bucket : series.buckets) {
      if (Touches(bucket, span)) gauges_[series.signal].Add(StepOf(bucket), bucket);
    }
  }

  // A cgroup's counter starts from zero with its pod. Where that was not seen, what it has counted by its
  // first reading is put before all rates.
  void AddCounter(const Series& series, TimeSpan span) {
    std::map<Time, double>& increases = counters_[series.signal];
    const Bucket& first = series.buckets.front();
    double before = 0;
    if (span.from < query_.span.from || first.first_time - span.from > kLongestSegment) {
      before = first.first;
      increases[Time::min()] += before;
    } else if (LastBegun(on_node_, span.from)->from == span.from) {
      increases[span.from] += 0;
    }
    const auto add = [&](Time time, double value) {
      if (time - kPodCgroupLinger >= span.to) return;
      time = std::max<Time>(time, span.from + 1ms);
      time = std::min<Time>(time, LastBegun(on_node_, time)->to - 1ms);
      increases[time] += value >= before ? value - before : value;
      before = value;
    };
    for (const Bucket& bucket : series.buckets) {
      add(bucket.first_time, bucket.first);
      add(bucket.last_time, bucket.last);
    }
  }

  void AddSums(std::vector<Series>& fitted) const {
    for (const auto& [signal, sum] : gauges_) {
      Series& series = fitted.emplace_back(Series{.signal = signal, .subject = job_.job_id});
      for (const auto& [step, bucket] : sum.steps()) series.buckets.push_back(bucket);
    }
    for (const auto& [signal, increases] : counters_) {
      Series& series = fitted.emplace_back(Series{.signal = signal, .subject = job_.job_id});
      double total = 0;
      for (const auto& [time, increase] : increases) {
        total += increase;
        if (time != Time::min()) series.buckets.push_back(Bucket::Of(time, total));
      }
    }
  }

  const Job& job_;
  const SeriesQuery query_;
  const bool wants_shares_ = std::ranges::count(query_.signals, Signal::kDevicePod) > 0;
  std::map<std::string_view, const Pod*> by_uid_;
  std::multimap<std::string, const Pod*> by_name_;
  std::vector<TimeSpan> on_node_;
  std::vector<TimeSpan> with_devices_;
  std::map<std::string, DeviceShares> devices_;
  std::map<Signal, GaugeSum> gauges_;
  std::map<Signal, std::map<Time, double>> counters_;
};

}  // namespace

Result<std::vector<Series>> ReadNodeOfRun(const Job& job, const NodeShare& share, SeriesQuery query,
                                          const SeriesSource& source,
                                          const std::function<void(std::span<const Series>)>& inspect) {
  query.nodes = HostNames(share);
  PodFitter fitter(job, share, query);
  std::erase(query.signals, Signal::kDevicePod);
  if (share.pods.empty()) {
    query.jobs = {job.job_id};
    if (!job.sluid.empty()) query.jobs.push_back(job.sluid);
  } else {
    query.jobs = fitter.uids();
    if (query.jobs.empty()) return std::vector<Series>();
    query.signals.push_back(Signal::kDevicePod);
  }
  ASSIGN_OR_RETURN(std::vector<Series> all, ReadNode(query, source));
  if (inspect) inspect(all);
  if (share.pods.empty()) return all;
  return std::move(fitter).Fit(std::move(all));
}

}  // namespace fleetlens
