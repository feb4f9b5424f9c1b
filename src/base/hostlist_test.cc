#include "base/hostlist.h"

#include <rapidcheck.h>

#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Hostlist, ExpandsAsSlurmDoes) {
  EXPECT_THAT(Must(ExpandHostlist("a[08-10],b")), ElementsAre("a08", "a09", "a10", "b"));
  EXPECT_THAT(Must(ExpandHostlist("a[9-10,007]")), ElementsAre("a9", "a10", "a007"));
  EXPECT_THAT(Must(ExpandHostlist("r[1-2]n[01-02]")), ElementsAre("r1n01", "r1n02", "r2n01", "r2n02"));
  EXPECT_THAT(Must(ExpandHostlist("ip-10-0-1-[5,17]")), ElementsAre("ip-10-0-1-5", "ip-10-0-1-17"));
  EXPECT_THAT(Must(ExpandHostlist("a[1-2]-ib")), ElementsAre("a1-ib", "a2-ib"));
  EXPECT_THAT(Must(ExpandHostlist("b,r[03]n[1-2]")), ElementsAre("b", "r03n1", "r03n2"));
  EXPECT_THAT(Must(ExpandHostlist("")), ElementsAre());
}

TEST(Hostlist, RefusesWhatIsMalformedOrEnormous) {
  for (const char* bad : {"a[3-1]", "a[1", "a]", "a[]", "a[x]", "a[1-]"})
    EXPECT_FALSE(ExpandHostlist(bad)) << bad;
  for (const char* huge : {"a[0-18446744073709551615]", "a[1-2000]b[1-2000]"}) {
    EXPECT_THAT(ErrorOf(ExpandHostlist(huge)), HasSubstr("more than"));
  }
}

TEST(Hostlist, CountsNamesOverAllPatterns) {
  EXPECT_EQ(Must(ExpandHostlist("a[1-2][1,3],b", 5)).size(), 5);
  EXPECT_THAT(ErrorOf(ExpandHostlist("a[1-2][1,3],b,c", 5)), HasSubstr("more than 5 names"));
}

TEST(Hostlist, RefusesNamesThatAreEnormousTogether) {
  const std::string zeros(30'000, '0');
  for (const std::string& huge : {zeros + "[1-999999]", "a[" + zeros + "1-999999]"})
    EXPECT_THAT(ErrorOf(ExpandHostlist(huge)), HasSubstr("its names have more than"));
  EXPECT_THAT(ErrorOf(ExpandHostlist(std::string(5'000'000, 'a'))), HasSubstr("longer than 4"));
}

TEST(Hostlist, Compresses) {
  const std::vector<std::string> names = {"n08", "n09", "n10", "n12", "login", "gpu1"};
  EXPECT_EQ(CompressHostlist(names), "n[08-10,12],login,gpu1");
}

TEST(Hostlist, CompressedNamesExpandToThemselves) {
  EXPECT_TRUE(rc::check([](const std::vector<uint8_t>& seeds) {
    std::vector<std::string> names;
    names.reserve(seeds.size());
    for (const uint8_t seed : seeds)
      names.push_back(fmt::format("{}{:0{}}", seed < 200 ? "n" : "m-", 7 + seed % 5, 1 + seed % 2));
    RC_ASSERT(Must(ExpandHostlist(CompressHostlist(names))) == names);
  }));
}

}  // namespace
}  // namespace fleetlens
