#include "cloudwatch/selector.h"

#include "prom/exposition_parser.h"
#include "support/testing.h"

namespace fleetlens::cloudwatch {
namespace {

using testing::ElementsAre;

Selector SelectorOf(std::initializer_list<std::string_view> texts) {
  std::vector<Choice> choices;
  for (const std::string_view text : texts) choices.push_back(Must(ParseChoice(text)));
  return Selector(std::move(choices));
}

// Each as "key unit value".
std::vector<std::string> Selected(Selector& selector, std::string_view scrape, double seconds = 0) {
  MetricSet metrics;
  Must(ParseExposition(scrape, metrics));
  std::vector<std::string> lines;
  for (const Reading& one : selector.Read(metrics, std::vector<Label>{{"node", "n1"}}, At(seconds)))
    lines.push_back(
        fmt::format("{} {} {}", one.key, one.metric.unit, one.value ? fmt::format("{}", *one.value) : "?"));
  return lines;
}

std::vector<std::string> SelectedOnce(std::initializer_list<std::string_view> texts,
                                      std::string_view scrape) {
  Selector selector = SelectorOf(texts);
  return Selected(selector, scrape);
}

TEST(Selector, CombinesTheSeriesThatCoincide) {
  constexpr std::string_view kScrape =
      "temp{gpu=\"0\"} 40\ntemp{gpu=\"1\"} 60\ntemp{gpu=\"2\"} NaN\nother 1\n";
  EXPECT_THAT(SelectedOnce({"temp by node"}, kScrape), ElementsAre("temp{node=n1} None 50"));
  EXPECT_THAT(SelectedOnce({"sum(temp)"}, kScrape), ElementsAre("temp None 100"));
  EXPECT_THAT(SelectedOnce({"min(temp)"}, kScrape), ElementsAre("temp None 40"));
  EXPECT_THAT(SelectedOnce({"max(temp)", "min(temp)"}, kScrape), ElementsAre("temp None 60"));
  EXPECT_THAT(SelectedOnce({R"(temp{gpu!="0"} by gpu)"}, kScrape),
              ElementsAre("temp{gpu=1} None 60", "temp{gpu=2} None ?"));
}

TEST(Selector, SumsTheRatesOfCountersThroughResetsAndNewSeries) {
  Selector selector = SelectorOf({"read_bytes_total"});
  const auto at = [&](double seconds, int a, int b, std::string_view more = "") {
    return Selected(
        selector,
        fmt::format("read_bytes_total{{d=\"a\"}} {}\nread_bytes_total{{d=\"b\"}} {}\n{}", a, b, more),
        seconds);
  };
  EXPECT_THAT(at(0, 1000, 5000), ElementsAre("read_bytes_per_second Bytes/Second ?"));
  EXPECT_THAT(at(10, 1100, 5200), ElementsAre("read_bytes_per_second Bytes/Second 30"));
  EXPECT_THAT(at(20, 1200, 50, "read_bytes_total{d=\"c\"} 9999\n"),
              ElementsAre("read_bytes_per_second Bytes/Second 15"));
  EXPECT_THAT(at(20.1, 1200, 50), ElementsAre("read_bytes_per_second Bytes/Second ?"));
}

TEST(Selector, CleansDimensionsAndLeavesOutThoseWithNoValue) {
  EXPECT_THAT(SelectedOnce({"cpus by name,user,Id=instance_id,node"},
                           "cpus{name=\"\xc3\xa9t\xc3\xa9\",user=\" \",node=\"n7\"} 4\n"
                           "fleetlens_node_info{instance_id=\"i-1\"} 1\n"),
              ElementsAre("cpus{Id=i-1,name=%C3%A9t%C3%A9,node=n7} None 4"));
}

TEST(Selector, NeverMixesTheBucketsOfAHistogram) {
  constexpr std::string_view kScrape =
      "# TYPE wait histogram\nwait_bucket{le=\"1\"} 1\nwait_bucket{le=\"+Inf\"} 2\nwait_count 2\n";
  EXPECT_THAT(SelectedOnce({"wait.*"}, kScrape), ElementsAre("wait_count_per_second None ?"));
  EXPECT_EQ(SelectedOnce({"wait_bucket by le"}, kScrape).size(), 2);
}

TEST(Selector, NamesEachNeuronCoreAndGivesItsPercentage) {
  constexpr std::string_view kScrape =
      "fleetlens_neuroncore_utilization_ratio{neuroncore=\"0\"} 0.25\n"
      "fleetlens_neuroncore_utilization_ratio{neuroncore=\"1\"} 0\nneuroncore_utilization_ratio 1\n";
  EXPECT_THAT(SelectedOnce({"neuroncore-utilization"}, kScrape),
              ElementsAre("NeuronCoreUtilizationNC0{node=n1} Percent 25",
                          "NeuronCoreUtilizationNC1{node=n1} Percent 0"));
  EXPECT_EQ(SelectedOnce({"neuroncore-utilization by ()"}, kScrape).at(0),
            "NeuronCoreUtilizationNC0 Percent 25");
}

}  // namespace
}  // namespace fleetlens::cloudwatch
