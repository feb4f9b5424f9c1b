#include "collect/pods/kubelet_collector.h"

#include <atomic>
#include <thread>

#include "base/periodic.h"
#include "collect/testing.h"

namespace fleetlens {
namespace {

class KubeletTest : public testing::Test {
 protected:
  enum class Mood : uint8_t { kAnswers, kRefuses, kHangs };

  Collected Collect(Duration later = 0s) {
    if (!kubelet_)
      kubelet_ = MakeKubeletCollector(options_, grants_, std::bind_front(&KubeletTest::List, this));
    return CollectFrom(*kubelet_, Now() + later);
  }

  // Returns once a request that met this mood has ended, or for one that hangs, begun.
  void Become(Mood mood) {
    mood_ = mood;
    const int enough = requests_ + 2;
    while (requests_ < enough && !hanging_) std::this_thread::sleep_for(1ms);
  }

  Result<kube::DeviceGrants> List(const std::stop_token& stop) {
    ++requests_;
    const Mood mood = mood_;
    if (mood == Mood::kAnswers) return given_;
    if (mood == Mood::kHangs) {
      hanging_ = true;
      SleepFor(1h, stop);
    }
    return Fail(ErrorCode::kUnavailable, "it is away");
  }

  const kube::DeviceGrants given_ = {{{"ml", "train", "main"}, "nvidia.com/gpu", "GPU-a"}};
  TempFolder folder_;
  KubeletOptions options_{.socket = folder_.Path("kubelet.sock"), .period = 1ms, .wait_for_answer = true};
  std::atomic<Mood> mood_ = Mood::kAnswers;
  std::atomic<int> requests_ = 0;
  std::atomic<bool> hanging_ = false;
  kube::DeviceGrants grants_;
  std::unique_ptr<Collector> kubelet_;
};

TEST_F(KubeletTest, AsksNothingUntilThereIsASocket) {
  const Collected got = Collect();
  ASSERT_FALSE(got.status);
  EXPECT_EQ(got.status.error().code, ErrorCode::kNotFound);
  EXPECT_THAT(got.samples, testing::IsEmpty());
  EXPECT_EQ(requests_, 0);

  folder_.Write("kubelet.sock", "");
  EXPECT_EQ(Collect()["fleetlens_kubelet_up"], 1);
  EXPECT_EQ(grants_, given_);
}

TEST_F(KubeletTest, KeepsTheLastAnswerForAWhileAndThenKnowsNothing) {
  folder_.Write("kubelet.sock", "");
  Must(Collect().status);
  Become(Mood::kRefuses);
  const Collected got = Collect();
  EXPECT_EQ(got["fleetlens_kubelet_up"], 0);
  EXPECT_THAT(ErrorOf(got.status), testing::HasSubstr("it is away"));
  EXPECT_EQ(grants_, given_);

  Collect(kGrantsLife);
  EXPECT_THAT(grants_, testing::IsEmpty());

  Become(Mood::kAnswers);
  Must(Collect().status);
  EXPECT_EQ(grants_, given_);
}

TEST_F(KubeletTest, WaitsForNoKubeletThatHangs) {
  folder_.Write("kubelet.sock", "");
  Must(Collect().status);
  Become(Mood::kHangs);
  Collect();
  EXPECT_EQ(grants_, given_);
  Collect(kGrantsLife);
  EXPECT_THAT(grants_, testing::IsEmpty());
}

}  // namespace
}  // namespace fleetlens
