#include "setup/doctor/server_view.h"

#include <algorithm>

#include "setup/doctor/testing.h"

namespace fleetlens::doctor {
namespace {

using enum State;

// A server whose clock says At(0), and whose status has these members too.
ServerFacts ServerWith(std::string_view members, std::string_view nodes = "") {
  const std::string_view scheduler = R"("scheduler": {"found": true, "current": true})";
  return {.session = Document::Parse(R"({"time": "2026-01-01T00:00:00Z"})"),
          .status = Document::Parse(fmt::format("{{{}, {}}}", scheduler, members)),
          .nodes = Document::Parse(fmt::format(R"({{{}, "items": [{}]}})", scheduler, nodes)),
          .asked = {At(0), At(0)}};
}

Diagnosis Judged(const ServerFacts& facts, std::string_view check) {
  const Diagnoses all = JudgeServer(facts);
  const auto found = std::ranges::find(all, check, &Diagnosis::check);
  return found == all.end() ? Diagnosis{.state = kFailing, .detail = "absent"} : *found;
}

TEST(ServerView, ASlowAnswerIsNoSkew) {
  ServerFacts facts = ServerWith(R"("clocks": [])");
  facts.asked = {At(-14), At(1)};
  EXPECT_THAT(Judged(facts, "clock"), Is(kOk, "within 5s"));
  facts.asked = {At(7), At(20)};
  EXPECT_THAT(Judged(facts, "clock"), Is(kWarning, "7s ahead of", "chrony"));
  facts.asked = {At(-91), At(-90)};
  EXPECT_THAT(Judged(facts, "clock"), Is(kFailing, "1m30s behind", "chrony"));
}

TEST(ServerView, AnOlderServerLeavesClocksUnchecked) {
  ServerFacts facts = ServerWith(R"("version": "0.1")");
  facts.session = Document::Parse("{}");
  EXPECT_THAT(Judged(facts, "clock"), Is(kUnchecked, "release", "Upgrade"));
  EXPECT_THAT(Judged(facts, "node_clocks"), Is(kUnchecked, "release", "Upgrade"));
}

TEST(ServerView, LateSamplesMayBeAQueueAndEarlyOnesCannot) {
  const auto judge = [](int ahead) {
    return Judged(ServerWith(fmt::format(R"("clocks": [{{"node": "n1", "ahead_seconds": {}}}])", ahead)),
                  "node_clocks");
  };
  EXPECT_THAT(judge(-8), Is(kOk, "on time"));
  EXPECT_THAT(judge(-3600), Is(kWarning, "queued: n1", "chrony"));
  EXPECT_THAT(judge(8), Is(kWarning, "8s: n1", "chrony"));
  EXPECT_THAT(judge(900), Is(kFailing, "are not stored", "chrony"));
}

TEST(ServerView, OnlyNodesThatAreUpNeedAnAgent) {
  const ServerFacts facts = ServerWith(R"("clocks": [])", R"(
      {"name": "n10", "state": "IDLE+DRAIN", "reporting": false},
      {"name": "n9", "state": "MIXED", "reporting": false},
      {"name": "n1", "state": "IDLE", "reporting": true},
      {"name": "n2", "state": "IDLE+CLOUD+POWERED_DOWN", "reporting": false},
      {"name": "n3", "state": "DOWN", "reporting": false},
      {"name": "gone", "state": null, "reporting": false})");
  EXPECT_THAT(Judged(facts, "nodes"), Is(kFailing, "2 of the 3 nodes that are up: n[9-10]", "agent"));
  EXPECT_THAT(Judged(ServerWith(R"("clocks": [])", R"({"state": "IDLE", "reporting": null})"), "nodes"),
              Is(kUnchecked, "Prometheus"));
}

TEST(ServerView, OnKubernetesOnlyNodesWithAcceleratorsMustHaveOne) {
  const auto judge = [](int accelerators) {
    ServerFacts facts = ServerWith(R"("clocks": [])");
    facts.nodes = Document::Parse(fmt::format(
        R"({{"scheduler": {{"found": true, "current": true, "kind": "kubernetes"}}, "items": [
            {{"name": "k1", "state": "IDLE", "reporting": false, "accelerators": {{"count": {}}}}}]}})",
        accelerators));
    return Judged(facts, "nodes");
  };
  EXPECT_THAT(judge(0), Is(kWarning, "k1", "DaemonSet"));
  EXPECT_THAT(judge(8), Is(kFailing, "k1", "DaemonSet"));
}

TEST(ServerView, PassesOnTheServersOwnChecks) {
  const ServerFacts facts = ServerWith(R"("checks": [
      {"name": "Price list", "role": "source", "state": "off"},
      {"name": "Kubernetes", "role": "source", "state": "failing", "detail": "403", "advice": "Bind the role.",
       "last_success": "2026-01-01T00:01:00Z"},
      {"name": "hook", "role": "output", "state": "waiting"},
      {"name": "Ledger", "role": "store", "state": "novel"}])");
  EXPECT_THAT(Judged(facts, "server_source"), Is(kFailing, "403", "Bind the role."));
  EXPECT_EQ(Judged(facts, "server_source").last_success, At(60));
  EXPECT_THAT(Judged(facts, "server_output"), Is(kSkipped, "not yet"));
  EXPECT_THAT(Judged(facts, "server_store"), Is(kUnchecked, "novel"));
}

TEST(ServerView, AClockThatIsOffByMoreThanADurationHoldsIsStillWrong) {
  const ServerFacts facts = ServerWith(R"("clocks": [{"node": "n1", "ahead_seconds": 1e300}])");
  EXPECT_THAT(Judged(facts, "node_clocks"), Is(kFailing, "Ahead of the server", "chrony"));
}

}  // namespace
}  // namespace fleetlens::doctor
