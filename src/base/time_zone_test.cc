#include "base/time_zone.h"

#include "support/testing.h"

namespace fleetlens {
namespace {

std::string InUtc(std::string_view zone, std::string_view written) {
  return FormatRfc3339(Must(TimeZone::Parse(zone)).Resolve(ParseWrittenTime(written).value()));
}

TEST(TimeZone, TakesNamesAndOffsets) {
  for (const char* zone : {"Asia/Tokyo", "+09:00", "+0900", "UTC+9", " gmt+09 "}) {
    EXPECT_EQ(InUtc(zone, "2026-01-31 09:00:01,250"), "2026-01-31T00:00:01.250Z") << zone;
  }
  EXPECT_EQ(InUtc("-05:30", "2026-01-31T00:00:00"), "2026-01-31T05:30:00Z");
  EXPECT_EQ(InUtc("utc", "2026-01-31T00:00:00.123456"), "2026-01-31T00:00:00.123Z");
}

TEST(TimeZone, FollowsSummerTime) {
  EXPECT_EQ(InUtc("Europe/Berlin", "2026-01-15 12:00:00"), "2026-01-15T11:00:00Z");
  EXPECT_EQ(InUtc("Europe/Berlin", "2026-07-15 12:00:00"), "2026-07-15T10:00:00Z");
  EXPECT_EQ(InUtc("Europe/Berlin", "2026-10-25 02:30:00"), "2026-10-25T00:30:00Z");
}

TEST(TimeZone, RefusesWhatIsNone) {
  for (const char* zone : {"", "Mars/Olympus", "+25:00", "/etc/localtime", "../../etc/localtime"}) {
    EXPECT_THAT(ErrorOf(TimeZone::Parse(zone)), testing::HasSubstr("like Asia/Tokyo")) << zone;
  }
  for (const char* time :
       {"2026-02-30 00:00:00", "2026-01-31 24:00:00", "2026-01-31 00:00", "2026-01-31 00:00:00Z"}) {
    EXPECT_FALSE(ParseWrittenTime(time)) << time;
  }
}

TEST(TimeZone, TakesNoPathForAName) {
  EXPECT_FALSE(TimeZone::Parse("file:/usr/share/zoneinfo/Asia/Tokyo"));
  EXPECT_EQ(InUtc("Etc/GMT-9", "2026-01-31 09:00:00"), "2026-01-31T00:00:00Z");
}

TEST(TimeZone, ANameOpensNoOtherFile) {
  for (const char* name : {"file:/usr/share/zoneinfo/Asia/Tokyo", "libc:localtime", "Asia//Tokyo"})
    EXPECT_FALSE(TimeZone::Parse(name)) << name;
}

}  // namespace
}  // namespace fleetlens
