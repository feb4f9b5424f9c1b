#include "slurm/text_nodes.h"

#include "base/file.h"
#include "slurm/json_nodes.h"
#include "support/testing.h"

namespace fleetlens::slurm {
namespace {

Result<std::vector<SchedulerNode>> Parse(std::string_view text) {
  return ParseTextNodes(text, {"@f@", "@r@"});
}

TEST(ParseTextNodes, AgreesWithJsonSoANodeInTwoPartitionsIsOne) {
  const auto nodes = Must(Parse(Must(ReadFile(FixturePath("slurm/sinfo.txt")))));
  EXPECT_EQ(nodes.size(), 3);
  EXPECT_EQ(nodes, Must(ParseJsonNodes(Must(ReadFile(FixturePath("slurm/sinfo.json"))))));
}

TEST(ParseTextNodes, SortsFlags) {
  const auto nodes =
      Must(ParseTextNodes("n1|n1|n1|cpu|idle+drain+cloud|0/0/4/4|100|0|(null)|(null)|none;\n", {"|", ";"}));
  EXPECT_EQ(FullState(nodes.at(0)), "IDLE+CLOUD+DRAIN");
  EXPECT_FALSE(IsSchedulable(nodes.at(0)));
}

TEST(ParseTextNodes, RefusesACutRecord) {
  EXPECT_THAT(ErrorOf(Parse("n1@f@n1")), testing::HasSubstr("not a whole record"));
}

TEST(ParseTextNodes, CpusOutOfRangeAreUnknown) {
  const SchedulerNode node = Must(Parse("n1@f@@f@@f@@f@idle@f@-1/0/0/70000@f@@f@@f@@f@@f@@r@\n")).at(0);
  EXPECT_EQ(node.cpus, 0);
  EXPECT_EQ(node.cpus_allocated, 0);
}

}  // namespace
}  // namespace fleetlens::slurm
