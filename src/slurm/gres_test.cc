#include "slurm/gres.h"

#include "base/bytes.h"
#include "base/text.h"
#include "support/testing.h"

namespace fleetlens::slurm {
namespace {

using testing::ElementsAre;

TEST(ParseTres, TypedGpusRepeatTheUntypedCount) {
  const Tres tres = ParseTres("cpu=2,mem=6.50G,node=2,gres/gpu=4,gres/gpu:h100=4");
  EXPECT_EQ(tres.cpus, 2);
  EXPECT_EQ(tres.memory_bytes, 6656 * kMiB);
  EXPECT_EQ(tres.nodes, 2);
  EXPECT_EQ(tres.gpus, 4);
  EXPECT_EQ(ParseTres("gres/gpu:h100=1,gres/gpu=4").gpus, 4);
  EXPECT_EQ(ParseTres("gres/gpu:h100=4,gres/gpu:a100=2").gpus, 6);
}

TEST(ParseTres, WhatIsNotSaidIsAbsent) {
  const Tres tres = ParseTres("mem=0,gres/gpumem=80G,gres/gpuutil=100");
  EXPECT_EQ(tres.cpus, std::nullopt);
  EXPECT_EQ(tres.memory_bytes, std::nullopt);
  EXPECT_EQ(tres.gpus, std::nullopt);
}

TEST(CountGpus, ReadsNodesAndRequests) {
  EXPECT_EQ(CountGpus("gpu:a100:4(S:0,1),gpu:2,shard:a100:32(S:0-1),efa:4"), 6);
  EXPECT_EQ(CountGpus("gpu:(null):0(IDX:N/A)"), 0);
  EXPECT_EQ(CountGpus("gpu:(null):3"), 3);
  EXPECT_EQ(CountGpus("gres:gpu:2"), 2);
  EXPECT_EQ(CountGpus("gres/gpu:h100=8"), 8);
  EXPECT_EQ(CountGpus("gres/gpu:h100"), 1);
  EXPECT_EQ(CountGpus("gres/gpu"), 1);
  EXPECT_EQ(CountGpus("gres/gpumem:10G"), std::nullopt);
  EXPECT_EQ(CountGpus("(null)"), std::nullopt);
}

TEST(CountGpus, ReadsTheMigSample) {
  SAMPLE_OR_SKIP(sample, "slurm-samples/25.11-sinfo-gres-mig.txt");
  std::vector<int> present;
  std::vector<int> used;
  for (std::string_view text = sample; !TakeWord(text).empty();) {
    present.push_back(CountGpus(TakeWord(text)).value_or(-1));
    used.push_back(CountGpus(TakeWord(text)).value_or(-1));
  }
  EXPECT_THAT(present, ElementsAre(-1, 4, 3, 3, 2, 4, 4, 21, 16));
  EXPECT_THAT(used, ElementsAre(-1, 2, 2, 3, 2, 4, 4, 0, 16));
}

TEST(ParseHeldGpus, GivesIndicesWhereAllAreKnown) {
  EXPECT_EQ(ParseHeldGpus("gpu:b:1(IDX:5),efa:1(IDX:0),gpu:a:3(IDX:0-1,3)"),
            (HeldGpus{4, {{0}, {1}, {3}, {5}}}));
  EXPECT_EQ(ParseHeldGpus("gpu(IDX:2-3)"), (HeldGpus{2, {{2}, {3}}}));
  EXPECT_EQ(ParseHeldGpus("gpu(CNT:2)"), (HeldGpus{2, {}}));
  EXPECT_EQ(ParseHeldGpus("gpu:a:1(IDX:0),gpu:b(CNT:2)"), (HeldGpus{3, {}}));
  EXPECT_EQ(ParseHeldGpus("gpu:2(IDX:3-1)"), (HeldGpus{2, {}}));
  EXPECT_EQ(ParseHeldGpus("efa:1(IDX:0)"), (HeldGpus{0, {}}));
  EXPECT_EQ(ParseHeldGpus(""), (HeldGpus{0, {}}));
}

TEST(ParseHeldGpus, ShardsAreSharesOfGpus) {
  EXPECT_EQ(ParseHeldGpus("shard:3(2/8,-/8,0/8,1/8)"), (HeldGpus{2, {{0, 0.25}, {3, 0.125}}}));
  EXPECT_EQ(ParseHeldGpus("shard:2(IDX:0)"), HeldGpus());
}

TEST(GresCounts, OutOfRangeAreAbsent) {
  EXPECT_EQ(ParseTres("cpu=-1").cpus, std::nullopt);
  EXPECT_EQ(ParseTres("node=2147483648").nodes, std::nullopt);
  const std::string many = Join(std::vector<std::string>(40'000, "gres/gpu:a=65535"), ",");
  EXPECT_EQ(ParseTres(many).gpus, std::nullopt);
  EXPECT_EQ(CountGpus(many), std::nullopt);
  EXPECT_EQ(ParseHeldGpus("gpu(IDX:0-1023)").count, 1024);
  EXPECT_EQ(ParseHeldGpus("gpu(IDX:0-1023),gpu(CNT:1)"), HeldGpus());
  EXPECT_EQ(ParseIndices("0-65535").value().size(), 65'536);
  EXPECT_EQ(ParseIndices("0-65535,0"), std::nullopt);
}

}  // namespace
}  // namespace fleetlens::slurm
