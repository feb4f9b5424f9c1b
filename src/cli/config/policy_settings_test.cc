#include "cli/config/sections.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using enum FindingKind;
using testing::HasSubstr;

Result<FindingPolicy> Read(std::string_view yaml) {
  FindingPolicy policy;
  RETURN_IF_ERROR(ApplyKeys(PolicySettings(policy), Must(ParseYaml(yaml))));
  return policy;
}

TEST(FindingPolicy, AnExemptionCoversWhatMatchesAllItsLists) {
  const FindingPolicy policy = Must(Read(R"(
exempt:
  - {kinds: [idle_accelerator], partitions: "debug,dev"}
  - nodes: test[1-2]
severity: {idle_accelerator: Warning})"));
  const auto told = [&](FindingKind kind, const std::string& node, const Job* job) {
    std::vector<Finding> findings = {{.kind = kind, .severity = Severity::kInfo, .node = node}};
    ApplyPolicy(policy, job, findings);
    return findings.empty() ? "exempt" : NameOf(findings.front().severity);
  };
  const Job debug{.partition = "dev", .shares = {{.node = "n1"}}};
  const Job train{.partition = "train", .shares = {{.node = "test1"}, {.node = "test2"}}};
  EXPECT_EQ(told(kIdleAccelerator, "n1", &debug), "exempt");
  EXPECT_EQ(told(kHung, "", &debug), "info");
  EXPECT_EQ(told(kIdleAccelerator, "n1", &train), "warning");
  EXPECT_EQ(told(kHung, "", &train), "exempt");
  EXPECT_EQ(told(kNodeDown, "test2", nullptr), "exempt");
  EXPECT_EQ(told(kSchedulerUnreachable, "", nullptr), "info");
}

TEST(FindingPolicy, MistakesAreNamed) {
  EXPECT_THAT(ErrorOf(Read("exempt:\n  - kinds: [hang]")), HasSubstr("'hung'"));
  EXPECT_THAT(ErrorOf(Read("exempt:\n  - users: []")), HasSubstr("would cover everything"));
  EXPECT_THAT(ErrorOf(Read("severity: {hung: loud}")), HasSubstr("critical"));
  EXPECT_EQ(Must(ParseRatio("25 %")), 0.25);
  EXPECT_THAT(ErrorOf(ParseRatio("25")), HasSubstr("0.25 or 25%"));
}

TEST(FindingPolicy, ExemptionsCannotMultiplyWithoutEnd) {
  EXPECT_THAT(ErrorOf(Read("exempt:\n  - nodes: login\n  - nodes: n[1-1000000]")),
              HasSubstr("over 1000000 nodes"));
}

TEST(FindingPolicy, ANameCannotHoldANulCharacter) {
  EXPECT_THAT(ErrorOf(Read(R"(exempt: {users: "ada\0x"})")), HasSubstr("NUL"));
}

}  // namespace
}  // namespace fleetlens
