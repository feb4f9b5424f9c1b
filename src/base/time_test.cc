#include "base/time.h"

#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::HasSubstr;

TEST(Time, ParsesDurations) {
  EXPECT_EQ(Must(ParseDuration("500ms")), 500ms);
  EXPECT_EQ(Must(ParseDuration("1h30m")), 90min);
  EXPECT_EQ(Must(ParseDuration(" 1.5 d ")), 36h);
  EXPECT_EQ(Must(ParseDuration("2w")), 24h * 14);
  for (const char* bad : {"", "15", "s", "-1s", "1y", "1.2.3s", "1M"}) {
    EXPECT_THAT(ErrorOf(ParseDuration(bad)), HasSubstr("like 15s")) << bad;
  }
  EXPECT_THAT(ErrorOf(ParseDuration("99999999999999999999d")), HasSubstr("too long"));
}

TEST(Time, FormatsDurationsInTwoUnits) {
  EXPECT_EQ(FormatDuration(0s), "0s");
  EXPECT_EQ(FormatDuration(250ms), "250ms");
  EXPECT_EQ(FormatDuration(200s), "3m20s");
  EXPECT_EQ(FormatDuration(1h + 59s), "1h");
  EXPECT_EQ(FormatDuration(24h * 30 + 4h + 5min), "30d4h");
}

TEST(Time, ParsesMomentsAndAges) {
  EXPECT_EQ(Must(ParseTime("2026-01-01T09:00:01.5+09:00", {})), At(1.5));
  EXPECT_EQ(Must(ParseTime("2h", At(7200))), At(0));
  EXPECT_EQ(FormatLocalTime(Must(ParseTime("2026-01-31 14:43", {}))), "2026-01-31 14:43:00");
  EXPECT_EQ(FormatLocalTime(Must(ParseTime("2026-01-31", {}))), "2026-01-31 00:00:00");
  const Time noon = Must(ParseTime("2026-03-01 12:00", {}));
  EXPECT_EQ(FormatLocalTime(Must(ParseTime("yesterday", noon))), "2026-02-28 00:00:00");
  EXPECT_EQ(FormatLocalTime(Must(ParseTime("9:30", noon))), "2026-03-01 09:30:00");
  for (const char* bad : {"25:00", "01/02/2026", "2026-02-30", "infinite-future", ""})
    EXPECT_FALSE(ParseTime(bad, {})) << bad;
}

TEST(Time, FormatsRfc3339) {
  EXPECT_EQ(FormatRfc3339(At(61)), "2026-01-01T00:01:01Z");
  EXPECT_EQ(FormatRfc3339(At(0.25)), "2026-01-01T00:00:00.250Z");
}

}  // namespace
}  // namespace fleetlens
