#include "base/json_limits.h"

#include "base/json.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::HasSubstr;

TEST(JsonLimits, EachIsNamedOnceItIsPassed) {
  constexpr JsonLimits kSmall{.deepest = 2, .most_values = 6, .most_members = 2};
  EXPECT_TRUE(CheckJsonLimits(R"({"a": {"b": 1, "c": 2}, "d": [3, 4]})", kSmall));
  EXPECT_THAT(ErrorOf(CheckJsonLimits(R"({"a": [[]]})", kSmall)), HasSubstr("over 2 levels"));
  EXPECT_THAT(ErrorOf(CheckJsonLimits("[1, 2, 3, 4, 5, 6, 7]", kSmall)), HasSubstr("over 6 values"));
  EXPECT_THAT(ErrorOf(CheckJsonLimits(R"({"a": 1, "b": [], "c": 3})", kSmall)), HasSubstr("over 2 members"));
}

TEST(JsonLimits, StringsAreNotStructure) {
  constexpr JsonLimits kFlat{.deepest = 1, .most_values = 1, .most_members = 1};
  EXPECT_TRUE(CheckJsonLimits(R"({"[[:\"[,": "\\"})", kFlat));
  EXPECT_FALSE(CheckJsonLimits(R"({"\\": []})", kFlat));
  EXPECT_FALSE(CheckJsonLimits("]]][[", kFlat));
  EXPECT_TRUE(CheckJsonLimits(R"(["cut short\)", kFlat));
}

TEST(JsonLimits, HoldForEveryDocument) {
  const auto nested = [](size_t depth) {
    return R"({"a":)" + std::string(depth, '[') + std::string(depth, ']') + "}";
  };
  EXPECT_TRUE(Document::Parse(nested(199)));
  EXPECT_THAT(ErrorOf(Document::Parse(nested(200))), HasSubstr("over 200 levels"));
}

}  // namespace
}  // namespace fleetlens
