#include "cloudwatch/publisher.h"

#include "aws/testing.h"
#include "prom/exposition.h"

namespace fleetlens::cloudwatch {
namespace {

using testing::HasSubstr;

std::unique_ptr<Publisher> PublisherTo(const aws::ScriptedAws& cloud, int max_metrics) {
  return Must(Publisher::Start({
      .metrics = {Must(ParseChoice("load by job_id"))},
      .max_metrics = max_metrics,
      .aws = {.region = "us-west-2",
              .environment = {"AWS_ENDPOINT_URL=" + cloud.url(), "AWS_EC2_METADATA_DISABLED=true",
                              "AWS_ACCESS_KEY_ID=key", "AWS_SECRET_ACCESS_KEY=hush"},
              .sysfs = "/nonexistent",
              .now = [] { return At(0); }},
  }));
}

void OfferLoad(Publisher& publisher, double seconds, double value) {
  MetricSet metrics;
  metrics.Add(Gauge("load", ""), {{"job_id", "1"}}, value);
  metrics.Add(Gauge("load", ""), {{"job_id", "2"}}, 99);
  publisher.Offer(metrics, {}, At(seconds));
}

TEST(Publisher, SendsEachPeriodsStatisticsAndTheLastAtItsEnd) {
  aws::ScriptedAws cloud;
  cloud.Reply("");
  cloud.Reply("");
  auto publisher = PublisherTo(cloud, 1);
  OfferLoad(*publisher, 5, 2);
  OfferLoad(*publisher, 59, 6);
  OfferLoad(*publisher, 61, 1);
  publisher.reset();
  std::string bodies;
  for (const HttpRequest& request : cloud.requests()) bodies += request.body;
  EXPECT_THAT(bodies,
              HasSubstr(R"(1767225600,"StatisticValues":{"SampleCount":2,"Sum":8,"Minimum":2,"Maximum":6})"));
  EXPECT_THAT(bodies, HasSubstr(R"(1767225660,"StatisticValues":{"SampleCount":1,"Sum":1,)"));
  EXPECT_THAT(bodies, testing::Not(HasSubstr(":99")));
}

TEST(Publisher, CountsAndNamesWhatTheCapHoldsBack) {
  aws::ScriptedAws cloud;
  cloud.Reply("");
  const auto publisher = PublisherTo(cloud, 1);
  OfferLoad(*publisher, 0, 1);
  OfferLoad(*publisher, 15, 1);
  MetricSet own;
  publisher->AddOwnMetrics(own);
  EXPECT_THAT(FormatExposition(own), HasSubstr("fleetlens_cloudwatch_metrics{state=\"held_back\"} 1\n"));
  EXPECT_THAT(FormatExposition(own), HasSubstr("fleetlens_cloudwatch_held_back_values_total 2\n"));
  EXPECT_THAT(publisher->status().error, HasSubstr("holds back 1 more, like load{job_id=2}"));
}

}  // namespace
}  // namespace fleetlens::cloudwatch
