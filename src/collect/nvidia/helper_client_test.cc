// A helper process that is missing, crashes or hangs.
#include "collect/nvidia/testing.h"

namespace fleetlens {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

TEST_F(GpuTest, WithoutNvmlThereIsNoSeries) {
  if (dlopen("libnvidia-ml.so.1", RTLD_LAZY) != nullptr) GTEST_SKIP() << "this machine has NVML";
  options_.nvml_helper.environment.clear();
  const Collected got = Collect();
  EXPECT_EQ(got.status.error().code, ErrorCode::kNotFound);
  EXPECT_THAT(got.samples, IsEmpty());
}

TEST_F(GpuTest, AMissingDriverIsRetriedLessAndLessOften) {
  Play(kGpu, R"("init_code": 9)");
  EXPECT_EQ(Collect(0).status.error().code, ErrorCode::kNotFound);
  ASSERT_TRUE(HelperIsGone(4));
  EXPECT_THAT(Helpers(), SizeIs(1));
  EXPECT_FALSE(Collect(5).status);
  Play(kGpu);
  EXPECT_FALSE(Collect(14).status);
  EXPECT_THAT(Helpers(), SizeIs(2));
  EXPECT_TRUE(Recovers(15));
}

TEST_F(GpuTest, AHelperThatCannotStartIsAnError) {
  options_.nvml_helper.arguments = {folder_.Path("absent")};
  EXPECT_THAT(ErrorOf(Collect().status), HasSubstr("cannot run"));
}

TEST_F(GpuTest, ACrashedHelperIsQuotedAndReplaced) {
  Play(kGpu, R"("crash": true, "noise_bytes": 3)");
  EXPECT_THAT(ErrorOf(Collect(0).status), HasSubstr("helper ended, saying: !!!"));
  Play(kGpu);
  EXPECT_TRUE(Recovers(5));
}

TEST_F(GpuTest, ANoisyLibraryNeitherBlocksNorGarbles) {
  Play(kGpu, R"("noise_bytes": 1000000)");
  EXPECT_EQ(ErrorOf(Collect(0).status), "no error");
  EXPECT_EQ(ErrorOf(Collect(1).status), "no error");
}

TEST_F(GpuTest, AHangThatPassesCostsOnlyItsReadings) {
  Hang();
  for (int second = 1; second < 60; ++second) EXPECT_EQ(Collect(second).samples, kHanging);
  Play(kGpu);
  EXPECT_TRUE(Recovers(59));
  EXPECT_THAT(Helpers(), SizeIs(1));
}

TEST_F(GpuTest, AHangThatLastsIsEndedGently) {
  Hang();
  ASSERT_TRUE(HelperIsGone(60));
  Play(kGpu);
  EXPECT_TRUE(Recovers(65));
  EXPECT_THAT(Helpers(), SizeIs(2));
}

TEST_F(GpuTest, AHelperThatWillNotStopIsKilledBeforeItIsReplaced) {
  Hang(R"("hang": true, "ignore_sigterm": true)");
  for (int second = 60; second < 70; ++second, std::this_thread::sleep_for(5ms)) Collect(second);
  ASSERT_THAT(Helpers(), SizeIs(1));
  EXPECT_TRUE(PathExists("/proc/" + Helpers()[0]));
  EXPECT_TRUE(HelperIsGone(70));
}

}  // namespace
}  // namespace fleetlens
