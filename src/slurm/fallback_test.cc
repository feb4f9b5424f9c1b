#include "slurm/fallback.h"

#include "support/testing.h"

namespace fleetlens::slurm {
namespace {

class FallbackTest : public testing::Test {
 protected:
  // The ways that were tried.
  std::string Ask() {
    std::string tried;
    const auto way = [&](char name, const std::optional<ErrorCode>& failure) -> Result<int> {
      tried += name;
      if (failure) return Fail(*failure, "no");
      return 1;
    };
    const auto result = fallback.Ask({[&] { return way('j', json); }, [&] { return way('t', text); }});
    return result ? tried : tried + " failed";
  }

  Fallback<int> fallback;
  std::optional<ErrorCode> json;
  std::optional<ErrorCode> text;
};

TEST_F(FallbackTest, RemembersWhatWorksAndProbesNowAndThen) {
  json = ErrorCode::kFailed;
  EXPECT_EQ(Ask(), "jt");
  json.reset();
  for (uint64_t call = 2; call < Fallback<int>::kCallsPerProbe; ++call) ASSERT_EQ(Ask(), "t");
  EXPECT_EQ(Ask(), "j");
  EXPECT_EQ(Ask(), "j");
}

TEST_F(FallbackTest, SeldomWaitsTwiceDuringAnOutage) {
  json = text = ErrorCode::kUnavailable;
  for (int round = 0; round < 2; ++round) {
    for (uint64_t call = 1; call < Fallback<int>::kOutagesPerProbe; ++call) EXPECT_EQ(Ask(), "j failed");
    EXPECT_EQ(Ask(), "jt failed");
  }
  json = text = std::nullopt;
  EXPECT_EQ(Ask(), "j");
}

TEST_F(FallbackTest, GetsPastAWayThatOnlyLooksUnavailable) {
  json = ErrorCode::kUnavailable;
  for (uint64_t call = 1; call < Fallback<int>::kOutagesPerProbe; ++call) EXPECT_EQ(Ask(), "j failed");
  EXPECT_EQ(Ask(), "jt");
  for (uint64_t call = 0; call < Fallback<int>::kCallsPerProbe; ++call)
    ASSERT_THAT(Ask(), testing::EndsWith("t"));
}

}  // namespace
}  // namespace fleetlens::slurm
