#include "base/json_object.h"

#include <cmath>

#include "base/json.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

TEST(JsonObject, KeepsTextNumbersAndTruthApart) {
  const std::vector<std::string> texts = {"x", ""};
  const JsonObject inner = JsonObject().Add("texts", texts);
  EXPECT_EQ(JsonObject().Add("a\"", "b\n").Add("one", 1).Add("yes", true).Add("inner", inner).Text(),
            R"({"a\"":"b\n","one":1,"yes":true,"inner":{"texts":["x",""]}})");
}

TEST(JsonObject, UnknownIsNullAndZeroIsNot) {
  EXPECT_EQ(JsonObject().AddOrNull("a", "").AddOrNull("b", std::optional<int>()).AddOrNull("c", NAN).Text(),
            R"({"a":null,"b":null,"c":null})");
  EXPECT_EQ(JsonObject().AddOrNull("a", 0.0).AddOrNull("b", 2.0 / 3).AddOrNull("c", At(0)).Text(),
            R"({"a":0,"b":0.6667,"c":"2026-01-01T00:00:00Z"})");
}

TEST(JsonObject, AHugeNumberStaysOne) {
  EXPECT_EQ(JsonObject().AddOrNull("n", std::optional(1e305)).Text(), R"({"n":1e+305})");
}

TEST(Field, ANumberOutOfRangeIsNoIntegerAndNoLength) {
  const Document document = Must(Document::Parse(R"({"whole": -3, "part": 1.5, "huge": 1e300})"));
  EXPECT_EQ(document.root()["whole"].Integer(), -3);
  EXPECT_EQ(document.root()["part"].Integer(), std::nullopt);
  EXPECT_EQ(document.root()["part"].Length(), 1500ms);
  EXPECT_EQ(document.root()["huge"].Integer(), std::nullopt);
  EXPECT_EQ(document.root()["huge"].Length(), std::nullopt);
}

}  // namespace
}  // namespace fleetlens
