#include "setup/files.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/yaml.h"
#include "support/testing.h"

namespace fleetlens::setup {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(YamlString, IsReadAsTheSameText) {
  for (const std::string text :
       {"no", "1.0", "a: b # c", "\"'\\", "two\nlines", " *x ", "\u7814\U0001f600", "\x7f", "a\u2028b"})
    EXPECT_EQ(Must(ParseYaml("key: " + YamlString(text))).children.at(0).text, text);
  EXPECT_EQ(YamlString("a\xc2\x85"), "\"a\\x85\"");
}

TEST(WriteFiles, WritesOnlyWhatIsNew) {
  const TempFolder folder({{"same", "1"}, {"empty", ""}});
  const std::vector<File> files = {
      {folder.Path("same"), "1"}, {folder.Path("empty"), "2"}, {folder.Path("a/b/c"), "3"}};
  EXPECT_THAT(Must(WriteFiles(files, false)), ElementsAre(files[1].path, files[2].path));
  EXPECT_EQ(Must(ReadFile(files[2].path)), "3");
  EXPECT_THAT(Must(WriteFiles(files, false)), IsEmpty());
}

TEST(WriteFiles, OneDifferingFileStopsAllUnlessForced) {
  const TempFolder folder({{"mine", "edited at length"}});
  const std::vector<File> files = {{folder.Path("new"), "1"}, {folder.Path("mine"), "2"}};
  ASSERT_EQ(chmod(files[1].path.c_str(), 0640), 0);
  EXPECT_THAT(ErrorOf(WriteFiles(files, false)), HasSubstr(files[1].path));
  EXPECT_FALSE(PathExists(files[0].path));
  EXPECT_EQ(Must(ReadFile(files[1].path)), "edited at length");

  Must(WriteFiles(files, true));
  EXPECT_EQ(Must(ReadFile(files[1].path)), "2");
  struct stat status{};
  ASSERT_EQ(stat(files[1].path.c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0640);
}

TEST(WriteFiles, RefusesAFolderInAFilesPlace) {
  const TempFolder folder({{"taken/inside", ""}});
  const std::vector<File> files = {{folder.Path("taken"), "1"}};
  EXPECT_THAT(ErrorOf(WriteFiles(files, true)), HasSubstr("not a plain file"));
}

}  // namespace
}  // namespace fleetlens::setup
