#include "analysis/waste/classify.h"

#include <cmath>

#include "support/testing.h"

namespace fleetlens::waste {
namespace {

constexpr TimeSpan kHour{At(0), At(3600)};

// Hours by "run use".
using Hours = std::map<std::string, double>;

// A node with two GPUs that is up for the whole hour.
class ClassifyTest : public testing::Test {
 protected:
  void Send(Signal signal, const std::string& subject, double value, TimeSpan span = kHour,
            std::vector<std::string> details = {}, double growth = 0) {
    Series& series = series_.emplace_back(Series{signal, "n1", subject, std::move(details)});
    for (Time time = span.from; time <= span.to - 15s; time += 15s)
      series.buckets.push_back(Bucket::Of(time, value + growth * Seconds(time - span.from)));
  }

  void Gpu(const std::string& id, double utilization, const std::string& slurm_index = "",
           TimeSpan span = kHour) {
    Send(Signal::kDeviceInfo, id, 1, span, {"", "", slurm_index, ""});
    Send(Signal::kDeviceUtilization, id, utilization, span);
  }

  Hold& Start(int64_t id, std::optional<double> gpus, std::vector<GpuGrant> grants = {}) {
    return past_.holds.emplace_back(Hold{.run_id = id,
                                         .span = kHour,
                                         .job_ids = {std::to_string(id)},
                                         .gpus = gpus,
                                         .grants = std::move(grants)});
  }

  NodeHour Hour() const { return Classify(past_, Readings(series_), kHour, {}); }

  Hours Classes() const {
    Hours hours;
    for (const MachineUse& use : Hour().uses) {
      for (const Slice& slice : use.slices) {
        hours[fmt::format("{} {}", slice.run_id, NameOf(slice.use))] +=
            slice.amount * Seconds(slice.span.length()) / 3600;
      }
    }
    for (auto& [key, sum] : hours) sum = std::round(sum * 1e4) / 1e4;
    return hours;
  }

  NodePast past_{.node = "n1", .standings = {{kHour, Condition::kUp, 8, 2, "gpu"}}, .scheduled = true};
  std::vector<Series> series_;
};

TEST_F(ClassifyTest, HeldTimeGoesByTheThresholds) {
  past_.standings[0].gpus = 4;
  Gpu("GPU-a", 0.02, "0");
  Gpu("GPU-b", 0.03, "1");
  Gpu("GPU-c", 0.25, "2");
  Gpu("GPU-d", 0.9, "3");
  Start(7, 3, {{0}, {1}, {2}});
  EXPECT_EQ(Classes(), (Hours{{"7 idle", 1}, {"7 underused", 1}, {"7 useful", 1}, {"0 unallocated", 1}}));
  EXPECT_EQ(Hour().uses.at(0).slices.size(), 4);
}

TEST_F(ClassifyTest, NoSampleIsUnmeasuredAndNeverIdle) {
  Gpu("GPU-a", 0, "0", {At(0), At(900)});
  Start(7, 2, {{0}, {1}});
  EXPECT_EQ(Classes(), (Hours{{"7 idle", 0.25}, {"7 unmeasured", 1.75}}));
}

TEST_F(ClassifyTest, AShortPauseIsNotIdle) {
  Gpu("GPU-a", 1, "0");
  for (size_t i = 40; i < 48; ++i)
    series_.back().buckets[i] = Bucket::Of(series_.back().buckets[i].first_time, 0);
  Start(7, 1, {{0}});
  EXPECT_EQ(Classes(), (Hours{{"7 useful", 1}, {"0 unallocated", 1}}));
}

TEST_F(ClassifyTest, AChangeOfIntervalLeavesNoGaps) {
  Gpu("GPU-a", 1, "0");
  for (Series& series : series_) {
    std::erase_if(series.buckets, [](const Bucket& bucket) {
      return bucket.first_time < At(1800) && AlignDown(bucket.first_time, 5min) != bucket.first_time;
    });
  }
  Start(7, 1, {{0}});
  EXPECT_EQ(Classes(), (Hours{{"7 useful", 1}, {"0 unallocated", 1}}));
}

TEST_F(ClassifyTest, ShardsAndOverlappingClaimsShareTheirGpu) {
  Gpu("GPU-a", 1, "0");
  Gpu("GPU-b", 0, "1");
  Start(1, 0.25, {{0, 0.25}});
  Start(2, 1, {{1}});
  Start(3, 1, {{1}});
  EXPECT_EQ(Classes(),
            (Hours{{"1 useful", 0.25}, {"0 unallocated", 0.75}, {"2 idle", 0.5}, {"3 idle", 0.5}}));
}

TEST_F(ClassifyTest, MigInstancesWeighByTheirMemory) {
  past_.standings[0].gpus = 3;
  Gpu("GPU-b", 0);
  for (const auto& [id, memory] : {std::pair("GPU-a/1", 30), std::pair("GPU-a/2", 10)}) {
    Gpu(id, 1);
    Send(Signal::kDeviceMemoryUsed, id, 1);
    Send(Signal::kDeviceMemoryFree, id, memory - 1);
  }
  Send(Signal::kDeviceJob, "GPU-a/1", 1, kHour, {"7"});
  Start(7, 1);
  EXPECT_EQ(Classes(), (Hours{{"7 useful", 0.75}, {"0 unallocated", 1.25}}));
}

TEST_F(ClassifyTest, AnUnknownDeviceIsUnmeasured) {
  Gpu("GPU-a", 0);
  Gpu("GPU-b", 0);
  Start(7, 1);
  EXPECT_EQ(Classes(), (Hours{{"7 unmeasured", 1}, {"0 unallocated", 1}}));
  past_.holds[0].gpus.reset();
  EXPECT_EQ(Classes(), (Hours{{"0 unmeasured", 2}}));
  past_.holds[0].whole = true;
  EXPECT_EQ(Classes(), (Hours{{"7 idle", 2}}));
}

TEST_F(ClassifyTest, OnlyTheUnheldTimeOfADrainedNodeIsBroken) {
  past_.standings[0].condition = Condition::kDrained;
  Gpu("GPU-a", 1, "0");
  Start(7, 1, {{0}}).span.to = At(1800);
  EXPECT_EQ(Classes(), (Hours{{"7 useful", 0.5}, {"0 broken", 1.5}}));
}

TEST_F(ClassifyTest, AFaultyDeviceIsBrokenEvenWithoutSamples) {
  Gpu("GPU-a", 0, "0");
  Start(7, 1, {{0}});
  past_.faults = {{{At(2700), At(9000)}, "GPU-a"}, {kHour, "GPU-lost"}};
  EXPECT_EQ(Classes(), (Hours{{"7 idle", 0.75}, {"7 broken", 0.25}, {"0 broken", 1}}));
}

TEST_F(ClassifyTest, UnknownStateIsNotUnallocated) {
  past_.standings[0].span.to = At(900);
  Gpu("GPU-a", 0);
  Gpu("GPU-b", 0);
  EXPECT_EQ(Classes(), (Hours{{"0 unallocated", 0.5}, {"0 unmeasured", 1.5}}));
}

TEST_F(ClassifyTest, WithoutASchedulerDevicesSpeakForThemselves) {
  past_ = {.node = "n1"};
  Gpu("GPU-a", 0, "", {At(0), At(1800)});
  Gpu("GPU-b", 1, "", {At(0), At(1800)});
  EXPECT_EQ(Classes(), (Hours{{"0 idle", 0.5}, {"0 useful", 0.5}}));
}

TEST_F(ClassifyTest, ADownNodeIsPaidForUnlessItsInstanceIsKnownToBeGone) {
  past_.standings[0].condition = Condition::kDown;
  past_.leases = {{.span = {At(0), At(900)}}};
  EXPECT_EQ(Classes(), (Hours{{"0 broken", 2}}));
  past_.leases[0].watched = true;
  EXPECT_EQ(Classes(), (Hours{{"0 broken", 0.5}}));
}

TEST_F(ClassifyTest, AnotherInstanceDoesNotDoubleTheDevices) {
  past_ = {.node = "n1"};
  Send(Signal::kNodeInfo, "", 1, {At(0), At(900)}, {"i-1", "", "", ""});
  Gpu("GPU-a", 0, "", {At(0), At(900)});
  Send(Signal::kNodeInfo, "", 1, {At(900), At(3600)}, {"i-2", "", "", ""});
  Gpu("GPU-b", 1, "", {At(900), At(3600)});
  EXPECT_EQ(Classes(), (Hours{{"0 idle", 0.25}, {"0 useful", 0.75}}));
}

TEST_F(ClassifyTest, TheTypeTellsTheSizeWhereNothingElseDoes) {
  past_.standings.clear();
  past_.leases = {{kHour, "trn1.32xlarge"}};
  EXPECT_EQ(Classes(), (Hours{{"0 unmeasured", 32}}));
  past_.leases[0].instance_type.clear();
  EXPECT_EQ(Hour().uses.at(0).machine.unit, Unit::kNode);
}

TEST_F(ClassifyTest, ANodeWithoutAcceleratorsCountsCores) {
  past_.standings[0].gpus = 0;
  Start(1, {}).cpus = 4;
  past_.holds[0].span.to = At(7200);
  Start(2, {}).cpus = 2;
  Send(Signal::kJobCpuTime, "1", 0, {At(0), At(3700)}, {}, 0.5);
  EXPECT_EQ(Classes(), (Hours{{"1 underused", 4}, {"2 unmeasured", 2}, {"0 unallocated", 2}}));
  EXPECT_EQ(Hour().uses.at(0).machine.unit, Unit::kCore);
}

TEST_F(ClassifyTest, PodsHoldTheSharesThatTheKubeletGaveThem) {
  Gpu("GPU-a", 1);
  Gpu("GPU-b", 0);
  Start(7, 0.25).pod = "ns/seven";
  Start(8, 0.25).pod = "ns/eight";
  past_.holds.back().span.from = At(1800);
  Send(Signal::kDevicePod, "GPU-a", 1, {At(0), At(1800)}, {"ns", "seven", "", "", ""});
  for (Time time = At(1800); time < At(3600); time += 15s)
    series_.back().buckets.push_back(Bucket::Of(time, 0.5));
  Send(Signal::kDevicePod, "GPU-a", 0.5, {At(1800), At(3600)}, {"ns", "eight", "", "", ""});
  EXPECT_EQ(Classes(), (Hours{{"7 useful", 0.75}, {"8 useful", 0.25}, {"0 unallocated", 1}}));
}

}  // namespace
}  // namespace fleetlens::waste
