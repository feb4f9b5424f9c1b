#include "aws/put_metrics.h"

#include <cmath>

#include "aws/testing.h"

namespace fleetlens::aws {
namespace {

using testing::HasSubstr;

Datum DatumWith(NameValuePairs dimensions, double value = 1) {
  Datum datum{std::make_shared<CustomMetric>("load", std::move(dimensions), "None"), At(60)};
  datum.values.Add(value);
  return datum;
}

TEST(PutMetrics, CleansTextAndKeepsDifferentTextsApart) {
  EXPECT_EQ(CleanMetricText(" caf\xc3\xa9\n1 ", 100), "caf%C3%A9%0A1");
  EXPECT_EQ(CleanMetricText(" \t", 100), "");
  EXPECT_EQ(CleanMetricText("abcdef", 3), "abc");
  EXPECT_NE((CustomMetric{"m", {{"a", "1,b=2"}}}.Key()), (CustomMetric{"m", {{"a", "1"}, {"b", "2"}}}.Key()));
}

TEST(PutMetrics, KnowsTheValuesThatCloudWatchRefuses) {
  EXPECT_TRUE(IsSendable(-1e30));
  for (const double value : {std::nan(""), HUGE_VAL, -1e200}) EXPECT_FALSE(IsSendable(value));
}

TEST(PutMetrics, KeepsACallWithinAThousandDataAndAMegabyte) {
  EXPECT_EQ(CountForOneCall(std::vector(1001, DatumWith({}))), 1000);

  const std::vector large(1000, DatumWith({{"job", std::string(kLongestDimensionValue, '"')}}));
  ScriptedAws aws;
  aws.Reply("");
  EXPECT_TRUE(PutMetrics(*aws.Connect(), "lab", 1min, std::span(large).first(CountForOneCall(large)), {}));
  EXPECT_THAT(aws.Body(0).size(), testing::AllOf(testing::Gt(900'000), testing::Lt(1'000'000)));
}

TEST(PutMetrics, SendsAShortPeriodAtHighResolutionAndATinyValueAsZero) {
  ScriptedAws aws;
  aws.Reply("");
  EXPECT_TRUE(PutMetrics(*aws.Connect(), "lab", 10s, std::vector{DatumWith({}, 1e-200)}, {}));
  EXPECT_THAT(aws.Body(0),
              HasSubstr(R"("Timestamp":1767225660,"StatisticValues":{"SampleCount":1,"Sum":0,)"));
  EXPECT_THAT(aws.Body(0), HasSubstr(R"("StorageResolution":1})"));
}

TEST(PutMetrics, TellsBadDataFromOtherRefusals) {
  for (const auto& [code, blamed] : {std::pair{"InvalidParameterValueException", true},
                                     {"MissingRequiredParameterException", true},
                                     {"AccessDeniedException", false},
                                     {"InvalidAction", false}}) {
    ScriptedAws aws;
    aws.Reply(fmt::format(R"({{"__type": "com.amazonaws.cloudwatch#{}"}})", code), 400);
    const auto answer = PutMetrics(*aws.Connect(), "lab", 1min, std::vector{DatumWith({})}, {});
    ASSERT_FALSE(answer);
    EXPECT_EQ(BlamesData(answer.error()), blamed) << code;
  }
}

}  // namespace
}  // namespace fleetlens::aws
