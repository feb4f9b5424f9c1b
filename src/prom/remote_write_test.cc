#include "prom/remote_write.h"

#include <bit>
#include <cmath>

#include "prom/exposition.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;

constexpr Metric kLoad = Gauge("load", "Two\nlines.");
constexpr Metric kBytes = Counter("bytes_total", "Bytes.");

std::vector<std::string> Decoded(std::string_view body) {
  std::vector<std::string> lines;
  Must(DecodeWriteRequest(body, [&](const WrittenSeries& series) {
    std::string& line = lines.emplace_back();
    for (const Label& label : series.labels) line += fmt::format("{}={} ", label.name, label.value);
    for (const auto& [time, value] : series.samples)
      line += fmt::format("{}@{}", value, Seconds(time - At(0)));
  }));
  return lines;
}

TEST(Exposition, GroupsEscapesAndLeavesOutEmptyLabels) {
  MetricSet metrics;
  metrics.Add(Gauge("gone", ""), 1);
  metrics.Clear();
  metrics.Add(kLoad, {{"name", "a\"\\\n\xFF"}, {"pod", ""}}, 0.5);
  metrics.Add(kBytes, 12345678901234);
  metrics.Add(kLoad, -HUGE_VAL);
  EXPECT_EQ(FormatExposition(metrics),
            "# HELP load Two\\nlines.\n# TYPE load gauge\nload{name=\"a\\\"\\\\\\n\uFFFD\"} 0.5\nload -Inf\n"
            "# HELP bytes_total Bytes.\n# TYPE bytes_total counter\nbytes_total 12345678901234\n");
}

TEST(RemoteWrite, LabelsAreSortedUniqueAndNeverEmpty) {
  MetricSet metrics;
  metrics.Add(kLoad, {{"node", "own"}, {"gpu", "0"}, {"UUID", "u"}}, 1.5);
  WriteRequestBuilder builder;
  builder.Add(metrics, std::to_array<Label>({{"node", "n1"}, {"cluster", ""}}), At(2));
  EXPECT_THAT(Decoded(builder.Finish()),
              ElementsAre("UUID=u __name__=load exported_node=own gpu=0 node=n1 1.5@2"));
  EXPECT_THAT(Decoded(builder.Finish()), ElementsAre());
}

TEST(RemoteWrite, AStaleMarkerIsNoSample) {
  MetricSet metrics;
  metrics.Add(kLoad, std::bit_cast<double>(uint64_t{0x7ff0000000000002}));
  WriteRequestBuilder builder;
  builder.Add(metrics, {}, At(0));
  EXPECT_THAT(Decoded(builder.Finish()), ElementsAre("__name__=load "));
}

TEST(RemoteWrite, TheDensestBodyIsTaken) {
  const std::string message(1'000'000, 'a');
  EXPECT_TRUE(DecompressBody(CompressMessage(message)) == message);
}

}  // namespace
}  // namespace fleetlens
