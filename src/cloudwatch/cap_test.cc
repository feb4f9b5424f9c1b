#include "cloudwatch/cap.h"

#include <set>

#include "support/testing.h"

namespace fleetlens::cloudwatch {
namespace {

using enum Admission;

TEST(Cap, LetsNoHourHaveMoreThanItsLimitAsJobsComeAndGo) {
  const Options options{.max_metrics = 5};
  const auto cap = CapOf(options);
  std::map<int, std::set<std::string>> by_hour;
  for (int minute = 0; minute < 600; ++minute) {
    const std::string job = fmt::format("job{}", minute / 2);
    if (cap->Admit(options, job, At(minute * 60)) == kAdmitted) by_hour[minute / 60].insert(job);
    ASSERT_EQ(cap->Admit(options, "steady", At(minute * 60)), kAdmitted);
  }
  EXPECT_EQ(by_hour.size(), 10);
  for (const auto& [hour, jobs] : by_hour) EXPECT_LE(jobs.size(), 4) << hour;
}

TEST(Cap, IsOneForTwoSendersWhoNeverSendTheSameMetric) {
  Options agent{.metrics = {Choice()}, .max_metrics = 3};
  Options server{.metrics = {Choice()}, .max_metrics = 1};
  ShareCap(agent, server);
  EXPECT_EQ(CapOf(server)->Admit(server, "a", At(0)), kAdmitted);
  EXPECT_EQ(CapOf(server)->Admit(server, "b", At(0)), kHeldBack);
  EXPECT_EQ(CapOf(agent)->Admit(agent, "a", At(0)), kSentByOther);
  EXPECT_EQ(CapOf(agent)->Admit(agent, "b", At(0)), kAdmitted);
  EXPECT_EQ(CapOf(agent)->Admit(agent, "c", At(0)), kAdmitted);
  EXPECT_EQ(CapOf(agent)->Admit(agent, "d", At(0)), kHeldBack);
}

}  // namespace
}  // namespace fleetlens::cloudwatch
