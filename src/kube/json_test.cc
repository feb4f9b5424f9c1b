#include "kube/json.h"

#include "support/testing.h"

namespace fleetlens::kube {
namespace {

TEST(JsonParser, RefusesDeepNesting) {
  const std::string deep = R"({"a":)" + std::string(100'000, '[') + std::string(100'000, ']') + "}";
  EXPECT_EQ(ErrorOf(JsonParser().Parse(deep)), "it is nested over 1024 levels deep");
}

}  // namespace
}  // namespace fleetlens::kube
