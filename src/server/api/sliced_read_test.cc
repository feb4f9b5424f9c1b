#include "server/api/sliced_read.h"

#include "support/testing.h"

namespace fleetlens {
namespace {

// Each node has a sample every hour, which is the hour's number.
class HourlySource final : public SeriesSource {
 public:
  Status Read(const SeriesQuery& query, const std::function<void(Series)>& receive) const override {
    spans.push_back(query.span.length());
    for (const std::string& node : query.nodes) {
      Series series{.node = node};
      int64_t last_index = -1;
      for (Time time = AlignDown(query.span.from + 1h - 1ms, 1h); time < query.span.to; time += 1h) {
        const Bucket sample = Bucket::Of(time, Seconds(time - At(0)) / 3600);
        const int64_t index = (time - query.span.from) / query.step;
        if (std::exchange(last_index, index) == index) {
          series.buckets.back().Append(sample);
        } else {
          series.buckets.push_back(sample);
        }
      }
      if (!series.buckets.empty()) receive(std::move(series));
    }
    return {};
  }

  mutable std::vector<Duration> spans;
};

std::string Spelled(const std::vector<Series>& all) {
  std::string text;
  for (const Series& series : all) {
    for (const Bucket& b : series.buckets)
      text += fmt::format("{} {} {} {} {}\n", series.node, b.count, b.first, b.last, b.sum);
  }
  return text;
}

TEST(ReadInSlices, GivesWhatOneReadWould) {
  for (const Duration step : std::initializer_list<Duration>{1min, 7h, 24h, 55h, 1000h}) {
    const SeriesQuery query{.nodes = {"n1", "n2"}, .span = {At(600), At(600) + 200h}, .step = step};
    const HourlySource source;
    EXPECT_EQ(Spelled(Must(ReadInSlices(source, query, 400)).value()),
              Spelled(Must(HourlySource().ReadAll(query))));
    EXPECT_LE(std::ranges::max(source.spans), 24h);
  }
}

TEST(ReadInSlices, TakesEachNodeOnce) {
  SeriesQuery query{.span = {At(0), At(1)}};
  for (int i = 0; i < 500; ++i) query.nodes.push_back(std::to_string(i % 250));
  const std::vector<Series> all = Must(ReadInSlices(HourlySource(), query, 250)).value();
  EXPECT_EQ(all.size(), 250);
  EXPECT_EQ(all.front().buckets.front().count, 1);
}

TEST(ReadInSlices, StopsAtTheSliceThatIsTooMuch) {
  const HourlySource source;
  EXPECT_FALSE(Must(ReadInSlices(source, {.nodes = {"n1"}, .span = {At(0), At(0) + 8000h}}, 30)));
  EXPECT_EQ(source.spans.size(), 2);
}

}  // namespace
}  // namespace fleetlens
