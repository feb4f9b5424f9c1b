#include "prom/exposition.h"

#include "prom/exposition_parser.h"
#include "prom/series_filter.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::HasSubstr;

std::string Reformatted(std::string_view text, const SeriesFilter& filter = {},
                        std::span<const Label> extra = {}) {
  MetricSet metrics;
  Must(ParseExposition(text, metrics));
  filter.Apply(metrics);
  std::string out;
  AppendExposition(metrics, extra, out);
  return out;
}

TEST(Exposition, MakesTheRoundTrip) {
  constexpr std::string_view kText = R"(# HELP wait A \\ and\na line.
# TYPE wait histogram
wait_bucket{le="+Inf",path="a\"b\\\n"} 3
wait_sum 0.25
wait_count 3
# HELP big_count Not a part.
# TYPE big_count counter
big_count 1e+300
# HELP odd Odd.
# TYPE odd gauge
odd{a="1"} NaN
odd{a="2"} +Inf
)";
  EXPECT_EQ(Reformatted(kText), kText);
}

TEST(Exposition, ReadsLooseText) {
  EXPECT_EQ(Reformatted("# note\n\n  a { b = \"c\" , }\t1.0 1700000000000 \n# EOF"),
            "# TYPE a untyped\na{b=\"c\"} 1\n");
}

TEST(Exposition, NamesTheLineOfEachMistake) {
  for (const char* bad : {"a 12", "a\n", "a 1,5\n", "a{b=c} 1\n", "a{b=\"c} 1\n", "a{b=\"1\",b=\"2\"} 1\n",
                          "1a 1\n", "a-1\n", "a 1 2 3\n", "# TYPE a guage\n", "a{__name__=\"b\"} 1\n"}) {
    MetricSet metrics;
    EXPECT_THAT(ErrorOf(ParseExposition(std::string("ok 1\n") + bad, metrics)), HasSubstr("line 2: ")) << bad;
  }
}

TEST(Exposition, ALabelThatClashesWithAnExtraOneIsKeptAsExported) {
  EXPECT_THAT(Reformatted("a{team=\"old\",x=\"1\"} 1\n", {}, std::to_array<Label>({{"team", "new"}})),
              HasSubstr("a{exported_team=\"old\",x=\"1\",team=\"new\"} 1\n"));
}

TEST(SeriesFilter, AllowsAndThenDenies) {
  const auto pattern = [](std::string_view text) { return Must(SeriesPattern::Parse(text)); };
  const SeriesFilter filter{.allow = {pattern("node_.*"), pattern(R"({keep="a.c"})")},
                            .deny = {pattern(R"(node_net{device=~"veth.*", up!="1"})")}};
  EXPECT_EQ(Reformatted("node_net{device=\"veth0\"} 1\nnode_net{device=\"veth1\",up=\"1\"} 2\nmy_node_x 3\n"
                        "other{keep=\"abc\"} 4\nother{keep=\"a.c\"} 5\n",
                        filter),
            "# TYPE node_net untyped\nnode_net{device=\"veth1\",up=\"1\"} 2\n# TYPE other "
            "untyped\nother{keep=\"a.c\"} 5\n");
  EXPECT_EQ(Reformatted("# TYPE h histogram\nh_bucket{le=\"1\"} 1\nh_count 2\nload15 3\n",
                        {.deny = {pattern(".*_bucket"), pattern("load[0-9]{1,2}")}}),
            "# TYPE h histogram\nh_count 2\n");
  for (const char* bad : {"", "a,b", "node_*", "a(", "a{", "a{b}", "a{b=c}", "a{b=\"c\"", "a{b~\"c\"}"}) {
    EXPECT_FALSE(SeriesPattern::Parse(bad)) << bad;
  }
}

TEST(Exposition, RefusesMoreLabelsThanAServerWouldTake) {
  std::string labels;
  for (int i = 0; i < 200; ++i) labels += fmt::format(R"(l{}="x",)", i);
  MetricSet metrics;
  EXPECT_TRUE(ParseExposition("wide{" + labels + "} 1\n", metrics));
  EXPECT_THAT(ErrorOf(ParseExposition("wide{" + labels + "more=\"x\"} 1\n", metrics)),
              HasSubstr("200 labels"));
}

}  // namespace
}  // namespace fleetlens
