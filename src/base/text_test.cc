#include "base/text.h"

#include "base/bytes.h"
#include "base/utf8.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using namespace std::string_view_literals;
using testing::ElementsAre;

TEST(Text, Splits) {
  EXPECT_THAT(Split("a||b|", "|"), ElementsAre("a", "", "b", ""));
  EXPECT_THAT(Split("", "|"), ElementsAre());
  EXPECT_THAT(SplitOutsideBrackets("gpu:2(IDX:0,3),n[1,2]"), ElementsAre("gpu:2(IDX:0,3)", "n[1,2]"));
}

TEST(Text, OrdersNumbersByValue) {
  EXPECT_TRUE(NaturalLess("n2", "n10"));
  EXPECT_FALSE(NaturalLess("n10", "n2"));
  EXPECT_FALSE(NaturalLess("n2", "n2"));
}

TEST(Bytes, ParsesEachSpelling) {
  EXPECT_EQ(Must(ParseBytes("6.50G")), 6656 * kMiB);
  EXPECT_EQ(Must(ParseBytes("20 gib")), 20 * kGiB);
  EXPECT_EQ(Must(ParseBytes("1MB")), 1'000'000);
  for (const char* bad : {"", "G", "1X", "1,5G", "-1", "99999999P"}) EXPECT_FALSE(ParseBytes(bad)) << bad;
}

TEST(Bytes, FormatsThreeDigits) {
  EXPECT_EQ(FormatBytes(512), "512 B");
  EXPECT_EQ(FormatBytes(1.5 * kGiB), "1.50 GiB");
  EXPECT_EQ(FormatBytes(1023.0 * kMiB), "1.00 GiB");
  EXPECT_EQ(FormatBytes(204.0 * kMiB), "204 MiB");
}

TEST(Utf8, ReplacesEachKindOfBadByte) {
  EXPECT_EQ(ToValidUtf8("日本\xFF!"), "日本\uFFFD!");
  // An overlong form, a surrogate, a code past the last, and a character that is cut.
  for (const char* bad : {"\xC0\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE6\x97"}) {
    EXPECT_FALSE(IsValidUtf8(bad));
    EXPECT_TRUE(IsValidUtf8(ToValidUtf8(bad)));
  }
}

TEST(Utf8, SpellsOutWhatATerminalWouldObey) {
  EXPECT_EQ(Printable("a\n\x1b[2J\r\x7f\xC2\x9B日"), "a\\n\\x1b[2J\\x0d\\x7f\\x9b日");
  EXPECT_EQ(Printable(std::string("\xE2\x80") + "\xAE"), "\\u202e");
}

TEST(Utf8, CountsColumns) {
  EXPECT_EQ(DisplayWidth("a日本–"), 6);
  EXPECT_EQ(Ellipsize("日本語の名前", 6), "日本…");
  EXPECT_EQ(Ellipsize("short", 5), "short");
}

TEST(Utf8, DecodesFilesAsEditorsSaveThem) {
  EXPECT_EQ(DecodeText("\xEF\xBB\xBFk:\xC2\xA0v\r\nx\ry"), "k: v\nx\ny");
  EXPECT_EQ(DecodeText("\xFF\xFEk\0\r\0\n\0\xE5\x65\x3D\xD8\x00\xDE"sv), "k\n日😀");
  EXPECT_EQ(DecodeText("\xFE\xFF\0k\0\xE9"sv), "ké");
}

}  // namespace
}  // namespace fleetlens
