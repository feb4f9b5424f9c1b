#include "collect/foreign/foreign.h"

#include <atomic>

#include "base/background.h"
#include "collect/foreign/merger.h"
#include "collect/testing.h"
#include "net/http_server.h"

namespace fleetlens {
namespace {

using testing::HasSubstr;

TEST(Textfile, ABadFileCostsOnlyItsOwnSeries) {
  const TempFolder folder = {{"a.prom", "\xEF\xBB\xBF# TYPE good gauge\r\ngood{x=\"1\",y=\"2\"} 1\r\n"},
                             {"b.prom", "# TYPE good gauge\ngood{y=\"2\",x=\"1\"} 7\ngood{x=\"2\"} 2\n"},
                             {"cut.prom", "whole 1\ncut 12"},
                             {"empty.prom", ""},
                             {"notes.txt", "not metrics"}};
  const auto collector = MakeTextfileCollector(folder.path(), 1h);
  const Collected got = CollectFrom(*collector);
  EXPECT_EQ(got.StartingWith("good"), (Samples{{"good{x=1,y=2}", 1}, {"good{x=2}", 2}}));
  EXPECT_EQ(got["whole"], std::nullopt);
  EXPECT_EQ(got["node_textfile_scrape_error"], 1);
  EXPECT_EQ(got.StartingWith("node_textfile_mtime_seconds").size(), 3);
  EXPECT_THAT(ErrorOf(got.status), HasSubstr("cut.prom: line 2"));

  folder.Remove("cut.prom");
  EXPECT_EQ(CollectFrom(*collector)["node_textfile_scrape_error"], 0);
  EXPECT_THAT(ErrorOf(CollectFrom(*collector).status), HasSubstr("empty.prom is empty"));
  EXPECT_EQ(CollectFrom(*MakeTextfileCollector(folder.Path("absent"), 1h))["node_textfile_scrape_error"], 1);
}

TEST(Merger, SourcesShareAMetricButNotOneOfOurs) {
  MetricSet metrics;
  metrics.Add(Gauge("util", ""), 1);
  metrics.Clear();  // As when the GPU hangs: another program's value must not stand in for ours.
  Must(Merger(metrics).Merge(
      "ok{job=\"a\"} 1\nutil 5\nfleetlens_job_memory_bytes 1\nnode_textfile_scrape_error 0\n"));
  Must(Merger(metrics).Merge("ok{job=\"a\"} 2\nok{job=\"b\"} 3\n"));
  EXPECT_EQ(SamplesOf(metrics), (Samples{{"ok{job=a}", 1}, {"ok{job=b}", 3}}));
}

TEST(Merger, RefusesATextThatWouldMakeTheScrapeUnreadable) {
  const std::string histogram = "# TYPE h histogram\nh_count 1\n";
  for (const std::string other : {"# TYPE h_count gauge\nh_count{x=\"1\"} 1\n", "h{x=\"1\"} 4\n"}) {
    for (const auto& [first, second] : {std::pair(histogram, other), std::pair(other, histogram)}) {
      MetricSet metrics;
      Must(Merger(metrics).Merge(first));
      EXPECT_THAT(ErrorOf(Merger(metrics).Merge("fine 1\n" + second)), HasSubstr("clashes"));
      EXPECT_EQ(SamplesOf(metrics).size(), 1);
    }
  }
}

TEST(Exporters, PassOnOnlyWhatWeLack) {
  const auto exporter = Must(HttpServer::Start({.address = {"127.0.0.1", 0}}, [](const HttpRequest& request) {
    return TextResponse(request.target == "/metrics" ? 200 : 404,
                        "util{Hostname=\"other\"} 9\ntensor{gpu=\"0\"} 0.5\n");
  }));
  const std::string url = "http://" + FormatListenAddress(exporter->address());
  MetricSet metrics;
  metrics.Add(Gauge("util", ""), 1);
  const Status status =
      MakeExportersCollector({url + "/wrong", url + "/metrics"}, 1h)->Collect(At(0), metrics);
  EXPECT_EQ(SamplesOf(metrics), (Samples{{"util", 1},
                                         {"tensor{gpu=0}", 0.5},
                                         {"fleetlens_exporter_up{url=" + url + "/metrics}", 1},
                                         {"fleetlens_exporter_up{url=" + url + "/wrong}", 0}}));
  EXPECT_THAT(ErrorOf(status), HasSubstr("answered 404"));
}

TEST(BackgroundReading, AHungReadingIsNotStartedAgainAndItsLateResultCounts) {
  std::promise<void> release;
  const auto calls = std::make_shared<std::atomic<int>>(0);
  BackgroundReading<int> reading(
      [calls, released = release.get_future().share()] {
        const int call = ++*calls;
        released.wait();
        return call;
      },
      1ms);
  const auto take = [&] { return reading.Start(), reading.Finish(); };
  while (*calls == 0) EXPECT_EQ(take(), std::nullopt);
  for (int i = 0; i < 5; ++i) EXPECT_EQ(take(), std::nullopt);
  EXPECT_EQ(*calls, 1);

  release.set_value();
  std::optional<int> value;
  while (!value) value = take();
  EXPECT_GE(value, 1);
}

}  // namespace
}  // namespace fleetlens
