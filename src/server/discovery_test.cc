#include "server/discovery.h"

#include "history/roster.h"
#include "store/ledger/ledger.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;

class DiscoveryTest : public testing::Test {
 protected:
  void Write(const std::function<Status(Database&)>& change) { Must(ledger_->Write(change)); }

  std::vector<std::string> Targets(Time now) {
    std::vector<std::string> lines;
    for (const ScrapeTarget& one :
         Must(ledger_->Read([&](Database& db) { return LoadScrapeTargets(db, now); })))
      lines.push_back(
          fmt::format("{}@{} {}|{}|{}", one.node, one.host, one.instance_id, one.instance_type, one.group));
    return lines;
  }

  TempFolder folder_;
  std::unique_ptr<Ledger> ledger_ = Must(Ledger::Open(folder_.Path("ledger.db")));
};

TEST_F(DiscoveryTest, ListsWhatIsUpWhetherOrNotItTakesJobs) {
  const std::vector<SchedulerNode> nodes = {
      {.name = "busy", .address = "192.0.2.1", .state = "ALLOCATED"},
      {.name = "dead", .state = "DOWN", .flags = {"NOT_RESPONDING"}},
      {.name = "drained", .state = "IDLE", .flags = {"DRAIN"}},
      {.name = "off", .state = "IDLE", .flags = {"CLOUD", "POWERED_DOWN"}},
      {.name = "q-1-dy-p5-48xl-2", .address = "192.0.2.2", .state = "IDLE", .partitions = {"all", "q-1"}},
      {.name = "starting", .state = "ALLOCATED", .flags = {"POWERING_UP"}}};
  Write([&](Database& db) { return SaveSchedulerNodes(db, nodes); });
  Write([&](Database& db) {
    return SaveObservation(
        db, {"login", Instance{"i-0000000a", "m5.large", "boot", "192.0.2.9,192.0.2.10"}, At(0), At(60)});
  });
  EXPECT_THAT(Targets(At(70)),
              ElementsAre("busy@192.0.2.1 ||", "drained@drained ||", "login@192.0.2.9 i-0000000a|m5.large|",
                          "q-1-dy-p5-48xl-2@192.0.2.2 ||p5-48xl"));
  EXPECT_EQ(Targets(At(3600)).size(), 3);
}

TEST_F(DiscoveryTest, AReplacedHyperPodNodeHasItsNewInstanceAndItsGroup) {
  const std::vector<SchedulerNode> nodes = {{.name = "n1", .address = "192.0.2.1", .state = "IDLE"}};
  Write([&](Database& db) { return SaveSchedulerNodes(db, nodes); });
  Roster roster;
  const auto list = [&](const std::vector<aws::HyperPodNode>& instances, Time now) {
    Write([&](Database& db) {
      return roster.Record(
          db, SightingsOf(instances, Witness::kHyperPodApi, "api", Must(LedgerClues::Load(db)), now), now);
    });
    return Targets(now + 1s);
  };
  aws::HyperPodNode node{.instance_id = "i-0000000a",
                         .instance_type = "ml.p5.48xlarge",
                         .group = "workers",
                         .address = "192.0.2.1"};
  EXPECT_THAT(list({node}, At(0)), ElementsAre("n1@192.0.2.1 i-0000000a|ml.p5.48xlarge|workers"));
  EXPECT_THAT(list({}, At(60)), ElementsAre("n1@192.0.2.1 ||"));
  node.instance_id = "i-0000000b";
  EXPECT_THAT(list({node}, At(120)), ElementsAre("n1@192.0.2.1 i-0000000b|ml.p5.48xlarge|workers"));
}

}  // namespace
}  // namespace fleetlens
