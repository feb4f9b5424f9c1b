#include "cloudwatch/choice.h"

#include "support/testing.h"

namespace fleetlens::cloudwatch {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Choice, HasAFunctionAPatternAndDimensions) {
  for (const char* text :
       {"max(temp) by (node, Gpu=gpu)", " max ( temp )by(node,Gpu = gpu) ", "max(temp) by node,Gpu=gpu"}) {
    const Choice choice = Must(ParseChoice(text));
    EXPECT_EQ(choice.combine, Combine::kMax);
    EXPECT_TRUE(choice.pattern.MatchesName("temp"));
    EXPECT_THAT(choice.dimensions,
                ElementsAre(DimensionChoice{"node", "node"}, DimensionChoice{"Gpu", "gpu"}));
  }
}

TEST(Choice, LeavesToThePatternWhatIsItsOwn) {
  const Choice choice = Must(ParseChoice(R"(node_(read|by)_bytes{reason="hit by x"})"));
  EXPECT_TRUE(choice.pattern.MatchesName("node_by_bytes"));
  EXPECT_TRUE(choice.pattern.MatchesLabels(std::vector<Label>{{"reason", "hit by x"}}));
  EXPECT_TRUE(choice.dimensions.empty());
  EXPECT_TRUE(Must(ParseChoice("node_load(1|5) by node")).pattern.MatchesName("node_load5"));
}

TEST(Choice, SaysWhatIsWrongWithOneThatWouldMatchNothing) {
  for (const auto& [text, message] :
       {std::pair{"", "cannot be empty"},
        {"load node", "write it like"},
        {"load by", "no labels after it"},
        {"load by node gpu", "not a label's name"},
        {"load by node,node", "given twice"},
        {"load by My Node=node", "cannot name a dimension"},
        {"sum by (node) (load)", "write it like"},
        {"sum(rate(x_total[5m]))", "write it like"},
        {"rate(x_total)", "sent as its rate anyway"},
        {"neuroncore-utilisation", "did you mean 'neuroncore-utilization'"},
        {"NeuronCoreUtilizationNC0", "did you mean 'neuroncore-utilization'"}}) {
    EXPECT_THAT(ErrorOf(ParseChoice(text)), HasSubstr(message)) << text;
  }
}

TEST(Choice, RefusesWhatCloudWatchWould) {
  EXPECT_EQ(Must(ParseNamespace("HPC/lab-1")), "HPC/lab-1");
  for (const char* text : {"AWS/EC2", "", " ", ":x", "caf\xc3\xa9", "a*"})
    EXPECT_FALSE(ParseNamespace(text)) << text;
  EXPECT_EQ(Must(ParseUnit("bytes/second")), "Bytes/Second");
  EXPECT_THAT(ErrorOf(ParseUnit("Precent")), HasSubstr("did you mean 'Percent'"));
  EXPECT_TRUE(ParseNameTemplate("Temp{gpu}of{node}"));
  for (const char* text : {"", "a{", "a}", "a{}", "a{b c}", "}a{b}"})
    EXPECT_FALSE(ParseNameTemplate(text)) << text;
}

}  // namespace
}  // namespace fleetlens::cloudwatch
