#include "store/prometheus/prometheus_source.h"

#include <rapidcheck.h>
#include <re2/re2.h>

#include "store/prometheus/pieces.h"
#include "store/series/series_store.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Labels = std::map<std::string, std::string>;

// Answers as Prometheus 3 does, whose ranges lack their first instant.
class FakePrometheus final : public Querier {
 public:
  Status Samples(const Selector& selector, TimeSpan span, const SeriesReceiver& receive) override {
    return Answer(selector, span, receive,
                  [&](const Points& points) { return Within(points, span.from - 1s, span.to); });
  }
  Status LastInSteps(const Selector& selector, TimeSpan span, Duration step,
                     const SeriesReceiver& receive) override {
    return InSteps(selector, span, step, receive, [](const auto& samples) { return samples.back().value; });
  }
  Status CountInSteps(const Selector& selector, TimeSpan span, Duration step,
                      const SeriesReceiver& receive) override {
    return InSteps(selector, span, step, receive,
                   [](const auto& samples) { return static_cast<double>(samples.size()); });
  }
  Result<bool> HasSamples(const Selector& selector, TimeSpan span) override {
    bool found = false;
    RETURN_IF_ERROR(Samples(selector, span, [&](const WrittenSeries&) { found = true; }));
    return found;
  }

  using Points = std::map<Time, double>;
  std::map<Labels, Points> series;
  bool down = false;
  Duration longest_range = 24h * 8;
  int requests = 0;

 private:
  static std::vector<TimedValue> Within(const Points& points, Time after, Time until) {
    std::vector<TimedValue> samples;
    for (auto point = points.upper_bound(after); point != points.upper_bound(until); ++point)
      samples.push_back({point->first, point->second});
    return samples;
  }

  bool Passes(const Labels& labels, const Matcher& matcher) {
    const std::string value = labels.contains(matcher.label) ? labels.at(matcher.label) : "";
    if (matcher.relation != "=~") return (value == matcher.value) == (matcher.relation == "=");
    return RE2::FullMatch(value, patterns_.try_emplace(matcher.value, matcher.value).first->second);
  }

  Status Answer(const Selector& selector, TimeSpan span, const SeriesReceiver& receive,
                const std::function<std::vector<TimedValue>(const Points&)>& evaluate) {
    ++requests;
    if (down) return Fail(ErrorCode::kUnavailable, "it is down");
    if (span.length() > longest_range) return Invalid("too many samples");
    for (const auto& [labels, points] : series) {
      if (!std::ranges::all_of(selector, std::bind_front(&FakePrometheus::Passes, this, labels))) continue;
      WrittenSeries found{.samples = evaluate(points)};
      for (const auto& [name, value] : labels) found.labels.push_back({name, value});
      if (!found.samples.empty()) receive(found);
    }
    return {};
  }

  Status InSteps(const Selector& selector, TimeSpan span, Duration step, const SeriesReceiver& receive,
                 const std::function<double(const std::vector<TimedValue>&)>& fold) {
    return Answer(selector, span, receive, [&](const Points& points) {
      std::vector<TimedValue> folded;
      for (Time end = span.from + step; end <= span.to; end += step) {
        if (const auto samples = Within(points, end - step, end); !samples.empty())
          folded.push_back({end, fold(samples)});
      }
      return folded;
    });
  }

  std::map<std::string, RE2> patterns_;
};

// The same samples in the embedded store and behind a PrometheusSource.
class BothSources {
 public:
  BothSources() { Restart(); }

  void Restart(std::optional<Time> noted_until = {}, int64_t memory_bytes = kGiB) {
    source.emplace(prometheus, PrometheusSource::Options{.noted_until = noted_until,
                                                         .memory_bytes = memory_bytes,
                                                         .now = [this] { return now; }});
  }

  void Put(const Labels& labels, Time time, double value) {
    prometheus.series[labels][time] = value;
    WrittenSeries written{.samples = {{time, value}}};
    for (const auto& [name, text] : labels) written.labels.push_back({name, text});
    BatchBuilder builder({Time(), Time::max()});
    builder.Add(written);
    Must(store->Append(std::move(builder).Finish().batches));
  }

  // What an agent sends each minute.
  void Report(const std::string& node, TimeSpan span) {
    for (Time time = span.from; time < span.to; time += 1min) {
      Put({{"__name__", "fleetlens_node_info"}, {"node", node}, {"job", "fleetlens"}}, time, 1);
      Put({{"__name__", "DCGM_FI_DEV_POWER_USAGE"}, {"node", node}, {"UUID", "GPU-a"}}, time,
          static_cast<double>(UnixMillis(time) / 60'000 % 700));
    }
  }

  void Pass(Duration duration) {
    for (const Time end = now + duration; now < end;) {
      now += 30s;
      std::ignore = source->Poll();
    }
  }

  SeriesChanges Changes() {
    SeriesChanges all;
    Must(source->ReportChanges([&](const SeriesChanges& changes) { return all = changes, Status(); }));
    return all;
  }

  static std::vector<std::string> Describe(const SeriesSource& from, const SeriesQuery& query) {
    std::vector<std::string> lines;
    for (const Series& one : Must(from.ReadAll(query))) {
      for (const Bucket& b : one.buckets) {
        lines.push_back(fmt::format("{} {} {} {} {}-{} {} {} {} {} {} {}", one.node,
                                    FindSignal(one.signal)->name, one.subject, one.details.size(),
                                    Seconds(b.first_time - At(0)), Seconds(b.last_time - At(0)), b.count,
                                    b.min, b.max, b.sum, b.first, b.last));
      }
    }
    return lines;
  }

  // How many buckets they both give.
  size_t Compare(const SeriesQuery& query) const {
    const std::vector<std::string> expected = Describe(*store, query);
    EXPECT_EQ(Describe(*source, query), expected);
    return expected.size();
  }

  TimeSpan Last(Duration length) const { return {now - length, now}; }

  Time now = At(0);
  TempFolder folder;
  std::unique_ptr<SeriesStore> store = Must(SeriesStore::Open(folder.path(), now));
  FakePrometheus prometheus;
  std::optional<PrometheusSource> source;
};

class PrometheusSourceTest : public testing::Test, public BothSources {};

TEST_F(PrometheusSourceTest, FindsANodeByEachLabelAndNoOtherNode) {
  const std::vector<Labels> names = {{{"node", "a.b"}, {"Hostname", "n1"}},
                                     {{"node", "axb"}},
                                     {{"Hostname", "n1.cluster.local"}},
                                     {{"Hostname", "n10"}},
                                     {{"hostname", "n2"}, {"instance", "n1:9400"}},
                                     {{"nodename", "n3"}},
                                     {{"instance", "192.0.2.7:9100"}},
                                     {{"instance", "192.0.2.70:9100"}},
                                     {{"instance", "[2001:db8::7]:9100"}}};
  for (Labels labels : names) {
    labels["__name__"] = "node_boot_time_seconds";
    Put(labels, now - 24h * 20, static_cast<double>(prometheus.series.size()));
  }
  EXPECT_EQ(Compare({.nodes = {"2001:db8::7", "n1", "a.b", "n3", "192.0.2.7", "n2", "nobody"},
                     .span = Last(24h * 21)}),
            6);
}

TEST_F(PrometheusSourceTest, StockSeriesStandInOnlyWhereThereIsNoTotal) {
  for (const std::string node : {"ours", "stock"}) {
    for (const char* mode : {"user", "system", "idle"}) {
      Put({{"__name__", "node_cpu_seconds_total"},
           {"node", node},
           {"cpu", "0"},
           {"mode", mode},
           {"job", node == "ours" ? "fleetlens" : "node"}},
          now - 5h, 7);
    }
  }
  Put({{"__name__", "fleetlens_node_cpu_busy_seconds_total"}, {"node", "ours"}}, now - 5h, 14);
  EXPECT_EQ(Compare({.nodes = {"ours", "stock"}, .span = Last(6h)}), 3);
}

TEST_F(PrometheusSourceTest, StockNeuronRuntimesAreAddedUpForEachCore) {
  const auto put = [&](const char* metric, const char* runtime, Duration age, double value) {
    Put({{"__name__", metric}, {"instance", "n1:8000"}, {"neuroncore", "3"}, {"runtime_tag", runtime}},
        now - age, value);
  };
  put("neuroncore_utilization_ratio", "a", 20s, 0.25);
  put("neuroncore_utilization_ratio", "b", 20s, 0.5);
  put("neuroncore_utilization_ratio", "a", 10s, 0.52);
  put("neuroncore_utilization_ratio", "b", 10s, 0.5);
  put("neuroncore_memory_usage_tensors", "a", 10s, 0x1p20);
  put("neuroncore_memory_usage_constants", "b", 10s, 0x1p21);
  const SeriesQuery query{.nodes = {"n1"}, .span = Last(1min), .step = 1min};
  EXPECT_EQ(Compare(query), 2);
  const std::vector<Series> found = Must(source->ReadAll(query));
  EXPECT_EQ(found.at(0).subject, "neuroncore3");
  EXPECT_EQ(found.at(0).buckets.at(0).first, 0.75);
  EXPECT_EQ(found.at(0).buckets.at(0).last, 1);
  EXPECT_EQ(found.at(1).buckets.at(0).sum, 0x3p20);
}

TEST_F(PrometheusSourceTest, TheLastHourCostsNoQuery) {
  Report("n1", Last(3h));
  Pass(1min);
  prometheus.requests = 0;
  EXPECT_EQ(Compare({.nodes = {"n1", "nobody"}, .span = Last(80min)}), 2 * 79);
  EXPECT_EQ(prometheus.requests, 0);
  Pass(30s);
  EXPECT_EQ(prometheus.requests, 4 + 2);  // The heartbeats, and the signals with and without stock rows.
}

TEST_F(PrometheusSourceTest, MemoryGivesWayToItsLimit) {
  Restart({}, /*memory_bytes=*/1);
  Report("n1", Last(3h));
  Pass(1min);
  prometheus.requests = 0;
  EXPECT_EQ(Compare({.nodes = {"n1"}, .span = Last(14min)}), 2 * 13);
  EXPECT_EQ(prometheus.requests, 0);
  EXPECT_EQ(Compare({.nodes = {"n1"}, .span = Last(30min)}), 2 * 29);
  EXPECT_GT(prometheus.requests, 0);
}

TEST_F(PrometheusSourceTest, RangesThatAreTooLargeAreSplit) {
  Report("n1", Last(10h));
  prometheus.longest_range = 20min;
  EXPECT_EQ(Compare({.nodes = {"n1"}, .span = Last(10h)}), 2 * 600);
  prometheus.longest_range = 1s;
  EXPECT_THAT(ErrorOf(source->ReadAll({.nodes = {"n1"}, .span = Last(10h)})),
              HasSubstr("too many samples, even for 1m"));
}

TEST_F(PrometheusSourceTest, ASketchHasTheLastSampleOfEachStepAndNoneWhereThereIsNone) {
  Report("n1", {At(-7170), At(-6570)});
  Report("n1", {At(-5970), At(-5000)});
  const auto found = Must(source->ReadAll({.nodes = {"n1"},
                                           .signals = {Signal::kDevicePower},
                                           .span = {At(-7200), At(-5580)},
                                           .step = 5min,
                                           .sketch = true}));
  std::vector<std::pair<double, double>> points;
  for (const Bucket& bucket : found.at(0).buckets)
    points.emplace_back(Seconds(bucket.last_time + 1ms - At(0)), bucket.last - found[0].buckets[0].last);
  EXPECT_THAT(points, ElementsAre(std::pair(-6900, 0), std::pair(-6600, 5), std::pair(-5700, 20),
                                  std::pair(-5580, 22)));
}

TEST_F(PrometheusSourceTest, AnOutageIsAnErrorAndNeverEmptiness) {
  Report("n1", Last(1h));
  Pass(1min);
  prometheus.down = true;
  Pass(1min);
  EXPECT_FALSE(source->health().current);
  EXPECT_EQ(source->health().error, "it is down");
  prometheus.requests = 0;
  EXPECT_EQ(ErrorOf(source->ReadAll({.nodes = {"n1"}, .span = Last(10min)})), "it is down");
  EXPECT_EQ(prometheus.requests, 0);  // It might hang, so trying again is left to the polls.
  EXPECT_EQ(Compare({.nodes = {"n1"}, .span = {At(-600), At(0)}}), 2 * 10);
  prometheus.down = false;
  Pass(30s);
  EXPECT_TRUE(source->health().current);
  now += 2min;  // As when a poll hangs.
  EXPECT_FALSE(source->health().current);
}

TEST_F(PrometheusSourceTest, EachSampleIsNewsOnce) {
  Report("n1", Last(5h));
  Pass(30s);
  EXPECT_LE(Changes().at("n1").from, At(-5 * 3600));
  Pass(20min);
  EXPECT_THAT(Changes(), IsEmpty());

  Restart(At(-60));
  Pass(30s);
  EXPECT_GE(Changes().at("n1").from, At(-1800));
}

TEST_F(PrometheusSourceTest, ANodeThatWasNeverSeenIsFoundHoursAfterItsEnd) {
  Pass(30s);
  Report("gone", {At(-10 * 3600), At(-9 * 3600)});
  Pass(66min);
  const TimeSpan found = Changes().at("gone");
  EXPECT_TRUE(found.Contains(At(-10 * 3600)) && found.Contains(At(-9 * 3600 - 60)));
}

// Each step is a stretch of time in which Prometheus is up or down, and each node's queue drains or stalls.
TEST(PrometheusSource, WhateverIsDelayedIsReportedAndRead) {
  EXPECT_TRUE(rc::check([](const std::array<uint8_t, 6>& steps) {
    BothSources both;
    both.Pass(30s);
    std::map<std::string, Time> sent = {{"n1", At(7)}, {"n2", At(23)}};
    SeriesChanges expected;
    const auto deliver = [&](const std::string& node) {
      for (Time& next = sent[node]; next < both.now; next += 1min) {
        both.Report(node, {next, next + 1ms});
        Widen(expected, node, {next, next + 1ms});
      }
    };
    const auto check_changes = [&] {
      const SeriesChanges changes = both.Changes();
      for (const auto& [node, span] : std::exchange(expected, {}))
        RC_ASSERT(changes.contains(node) && changes.at(node).from <= span.from &&
                  changes.at(node).to >= span.to);
      both.Compare({.nodes = {"n1", "n2"}, .span = both.Last(70min)});
    };
    for (const uint8_t step : steps) {
      both.prometheus.down = step % 5 == 0;
      both.now += 1min * (step % 17);
      if (step % 2 == 0 && !both.prometheus.down) deliver("n1");
      both.Pass(30s);
      if (step % 3 == 0 && !both.prometheus.down) deliver("n2");
      if (step % 7 != 1 || both.prometheus.down) continue;
      both.Pass(330s);
      check_changes();
    }
    both.prometheus.down = false;
    both.Pass(330s);
    check_changes();
  }));
}

TEST(Pieces, GrowWhileEmptyAndShrinkWhenFull) {
  std::vector<int64_t> hours;
  Must(ReadInPieces({At(0), At(0) + 100h}, {1h, 2h, 24h}, [&](TimeSpan piece) -> Result<int64_t> {
    hours.push_back(piece.length() / 1h);
    return piece.from < At(0) + 30h ? 0 : piece.length() / 1h * 50'000;
  }));
  EXPECT_THAT(hours, ElementsAre(2, 8, 24, 24, 12, 6, 6, 6, 6, 6));
}

}  // namespace
}  // namespace fleetlens
