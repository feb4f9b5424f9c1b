#include "prom/shard.h"

#include <random>

#include "base/text.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;

std::string OneSeries(std::vector<Label> labels, std::initializer_list<int> seconds = {0}) {
  WrittenSeries series{.labels = std::move(labels)};
  for (const int second : seconds) series.samples.push_back({At(second), 1});
  std::string message;
  AppendSeries(series, message);
  return message;
}

std::string Named(std::string_view name, std::initializer_list<int> seconds = {0}) {
  return OneSeries({{kMetricNameLabel, name}}, seconds);
}

// Like "a0 a1 b0": the values of each sample's labels, and its second.
std::string Shown(const std::optional<std::string>& body) {
  std::string text;
  Must(DecodeWriteRequest(body.value(), [&](const WrittenSeries& series) {
    for (const TimedValue& sample : series.samples) {
      if (!text.empty()) text += ' ';
      for (const Label& label : series.labels) text += label.value;
      text += fmt::format("{}", Seconds(sample.time - At(0)));
    }
  }));
  return text;
}

std::vector<std::string> AllRequests(Shard& shard, Time now = At(0)) {
  std::vector<std::string> requests;
  for (auto body = shard.Front(now); body; shard.Pop(), body = shard.Front(now))
    requests.push_back(Shown(body));
  return requests;
}

TEST(Shard, JoinsAndCutsInOrder) {
  const Shaping shaping{.most_samples = 3};
  Shard shard(shaping);
  for (const std::string& message :
       {Named("a"), Named("b"), Named("a", {1, 2, 3, 4}) + Named("c"), Named("d")})
    Must(Shard::Deal(message, {&shard, 1}));
  EXPECT_THAT(AllRequests(shard), ElementsAre("a0 b0", "a1 a2 a3", "a4 c0 d0"));
}

TEST(Shard, ARefusedRequestComesApartAtItsMessages) {
  const Shaping shaping;
  Shard shard(shaping);
  for (const std::string& message : {Named("a") + Named("b"), Named("c")})
    Must(Shard::Deal(message, {&shard, 1}));
  EXPECT_EQ(Shown(shard.Front(At(0))), "a0 b0 c0");
  EXPECT_TRUE(shard.TakeApart());
  EXPECT_EQ(Shown(shard.Front(At(0))), "a0 b0");
  EXPECT_FALSE(shard.TakeApart());
  EXPECT_THAT(AllRequests(shard), ElementsAre("a0 b0", "c0"));
}

TEST(Shard, AnInstanceStaysInOneShard) {
  const Shaping shaping;
  std::vector<Shard> shards(4, Shard(shaping));
  for (const int second : {0, 1}) {
    for (char node = 'a'; node <= 'z'; ++node)
      Must(Shard::Deal(OneSeries({{"instance", {&node, 1}}}, {second}), shards));
  }
  size_t samples = 0;
  for (Shard& shard : shards) {
    const std::string text = AllRequests(shard).at(0);
    EXPECT_EQ(ReplaceAll(text.substr(0, text.size() / 2), "0", "1"), text.substr(text.size() / 2 + 1));
    samples += (text.size() + 1) / 3;
  }
  EXPECT_EQ(samples, 52);
}

TEST(Shard, LabelsAreAddedWhereAbsentAndBeforeTheRules) {
  const Shaping shaping{.labels = {{"a", "x"}, {"z", "x"}},
                        .rules = {Must(RelabelRule::Compile({.source_labels = {"a", "m"}, .regex = "x;."}))}};
  Shard shard(shaping);
  Must(Shard::Deal(OneSeries({{"m", "m"}, {"z", "z"}}) + OneSeries({{"a", "own"}, {"m", "m"}}), {&shard, 1}));
  EXPECT_THAT(AllRequests(shard), ElementsAre("xmz0"));
}

TEST(Shard, ExemplarsAndNativeHistogramsGoOnlyIfAskedFor) {
  std::string message;
  AppendSeries({.labels = {{"a", "b"}}, .exemplars = {"e"}, .histograms = {"h"}}, message);
  for (const bool asked : {false, true}) {
    const Shaping shaping{.exemplars = asked, .histograms = asked};
    Shard shard(shaping);
    Must(Shard::Deal(message, {&shard, 1}));
    EXPECT_EQ(shard.Front(At(0)), asked ? std::optional(CompressMessage(message)) : std::nullopt);
  }
}

TEST(Shard, SamplesAgeWhileTheyWait) {
  const Shaping shaping = ForManagedPrometheus({});
  Shard shard(shaping);
  for (const std::string& message : {Named("a"), Named("b", {0, 600})})
    Must(Shard::Deal(message, {&shard, 1}));
  EXPECT_EQ(Shown(shard.Front(At(600))), "a0 b0 b600");
  EXPECT_THAT(AllRequests(shard, At(3600)), ElementsAre("b600"));
  EXPECT_EQ(shard.TakeWithheld().too_old, 2);
}

TEST(Shard, NoRequestForManagedPrometheusIsOverAMegabyte) {
  const Shaping shaping = ForManagedPrometheus({});
  std::minstd_rand random(std::random_device{}());
  std::string message;
  for (int i = 0; i < 500; ++i) {
    std::string noise(i == 0 ? 8000 : 7000, ' ');
    for (char& c : noise) c = static_cast<char>(random());
    message += Named(noise);
  }
  Shard shard(shaping);
  Must(Shard::Deal(message, {&shard, 1}));
  int series = 0;
  for (auto body = shard.Front(At(0)); body; shard.Pop(), body = shard.Front(At(0))) {
    EXPECT_LE(body->size(), 1'000'000);
    Must(DecodeWriteRequest(*body, [&](const WrittenSeries&) { ++series; }));
  }
  EXPECT_EQ(series, 499);
  EXPECT_EQ(shard.TakeWithheld().too_large, 1);
}

TEST(RelabelRule, MatchesAsPrometheusDoes) {
  const std::vector<Label> labels = {{"a", "xy"}, {"b", "two\nlines"}};
  const auto passes = [&](RelabelConfig config) {
    return Must(RelabelRule::Compile(std::move(config))).Passes(labels);
  };
  EXPECT_FALSE(passes({.source_labels = {"a"}, .regex = "x|y"}));
  EXPECT_TRUE(passes({.source_labels = {"a"}, .regex = "x|xy"}));
  EXPECT_TRUE(passes({.source_labels = {"absent", "a", "absent"}, .regex = ";xy;"}));
  EXPECT_TRUE(passes({.source_labels = {"a", "b"}, .separator = "", .regex = "xytwo.*"}));
  EXPECT_TRUE(passes({.source_labels = {"absent"}}));
  EXPECT_FALSE(passes({.keep = false, .source_labels = {"absent"}, .regex = ""}));
  EXPECT_FALSE(passes({.regex = "xy"}));
  EXPECT_FALSE(RelabelRule::Compile({.regex = "("}));
}

}  // namespace
}  // namespace fleetlens
