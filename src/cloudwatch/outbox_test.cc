#include "cloudwatch/outbox.h"

#include <algorithm>
#include <set>

#include "support/testing.h"

namespace fleetlens::cloudwatch {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class OutboxTest : public testing::Test {
 protected:
  // Of the metrics m0, m1 and so on.
  static std::vector<aws::Datum> Data(int count, Time time = At(0)) {
    std::vector<aws::Datum> data;
    data.reserve(count);
    for (int i = 0; i < count; ++i)
      data.push_back({std::make_shared<aws::CustomMetric>(fmt::format("m{}", i)), time});
    return data;
  }

  Status Send(Outbox& outbox, Time now = At(0)) {
    const auto put = [this](std::span<const aws::Datum> data) -> aws::Answer<void> {
      sizes_.push_back(data.size());
      if (std::ssize(sizes_) > calls_before_outage_)
        return std::unexpected(aws::Fault{{ErrorCode::kUnavailable, "down"}});
      if (std::ranges::any_of(data,
                              [&](const aws::Datum& datum) { return bad_.contains(datum.metric->name); }))
        return std::unexpected(
            aws::Fault{{ErrorCode::kInvalid, "bad"}, aws::Cause::kRefused, "InvalidParameterValue", 400});
      for (const aws::Datum& datum : data) taken_.push_back(datum.metric->name);
      return {};
    };
    return outbox.SendAll(put, now);
  }

  std::set<std::string> bad_;
  int calls_before_outage_ = 1000;
  std::vector<size_t> sizes_;
  std::vector<std::string> taken_;
};

TEST_F(OutboxTest, SendsAThousandAtATime) {
  Outbox outbox(5000);
  outbox.Add(Data(2001));
  Must(Send(outbox));
  EXPECT_THAT(sizes_, ElementsAre(1000, 1000, 1));
  EXPECT_EQ(outbox.outcomes().sent, 2001);
}

TEST_F(OutboxTest, LosesOnlyABadDatumAndLooksForItOnceAnHour) {
  Outbox outbox(5000);
  bad_ = {"m77"};
  outbox.Add(Data(100));
  EXPECT_THAT(ErrorOf(Send(outbox)), HasSubstr("the first is m77: bad"));
  EXPECT_EQ(taken_.size(), 99);

  sizes_.clear();
  outbox.Add(Data(100));
  EXPECT_FALSE(Send(outbox, At(60)));
  EXPECT_THAT(sizes_, ElementsAre(99));
  EXPECT_EQ(outbox.outcomes().rejected, 2);

  bad_.clear();
  outbox.Add(Data(100));
  Must(Send(outbox, At(3600)));
  EXPECT_THAT(sizes_, ElementsAre(99, 100));
}

TEST_F(OutboxTest, SendsNothingTwiceIfAnOutageBeginsDuringThatSearch) {
  Outbox outbox(10);
  bad_ = {"m3"};
  calls_before_outage_ = 2;
  outbox.Add(Data(4));
  EXPECT_EQ(ErrorOf(Send(outbox)), "down");
  calls_before_outage_ = 1000;
  EXPECT_FALSE(Send(outbox));
  EXPECT_THAT(taken_, ElementsAre("m0", "m1", "m2"));
}

TEST_F(OutboxTest, KeepsTheNewestThroughAnOutage) {
  Outbox outbox(3);
  calls_before_outage_ = 0;
  outbox.Add(Data(3));
  EXPECT_FALSE(Send(outbox));
  outbox.Add(Data(1));
  EXPECT_EQ(outbox.waiting(), 3);
  calls_before_outage_ = 1000;
  Must(Send(outbox));
  EXPECT_THAT(taken_, ElementsAre("m1", "m2", "m0"));
  EXPECT_EQ(outbox.outcomes().dropped, 1);
}

TEST_F(OutboxTest, DropsWhatIsTooOldForCloudWatch) {
  Outbox outbox(10);
  outbox.Add(Data(2));
  outbox.Add(Data(1, At(14 * 86400)));
  Must(Send(outbox, At(14 * 86400)));
  EXPECT_THAT(sizes_, ElementsAre(1));
  EXPECT_EQ(outbox.outcomes().dropped, 2);
}

}  // namespace
}  // namespace fleetlens::cloudwatch
