#include "base/record_file.h"

#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class RecordFileTest : public testing::Test {
 protected:
  RecordFileTest() {
    RecordWriter writer = Must(RecordWriter::Create(path_, "test 1"));
    for (const char* record : {"one", "", "three"}) Must(writer.Append(record));
  }

  std::vector<std::string> ReadAfterSaving(std::string_view content) {
    folder_.Write("log", content);
    RecordReader reader = Must(RecordReader::Open(path_, "test 1"));
    std::vector<std::string> records;
    for (std::string record; Must(reader.Next(record));) records.push_back(record);
    return records;
  }

  TempFolder folder_;
  std::string path_ = folder_.Path("log");
};

TEST_F(RecordFileTest, ACutAnywhereLeavesWholeRecords) {
  const std::string whole = Must(ReadFile(path_));
  const std::vector<std::string> all = {"one", "", "three"};
  EXPECT_EQ(ReadAfterSaving(whole), all);
  for (size_t size = 0; size < whole.size(); ++size) {
    const std::vector<std::string> records = ReadAfterSaving(whole.substr(0, size));
    ASSERT_LT(records.size(), all.size());
    EXPECT_TRUE(std::equal(records.begin(), records.end(), all.begin()));
  }
}

TEST_F(RecordFileTest, StopsAtDamageAndAtZeros) {
  std::string content = Must(ReadFile(path_));
  EXPECT_THAT(ReadAfterSaving(content + std::string(64, '\0')), ElementsAre("one", "", "three"));
  content.back() = 'X';
  EXPECT_THAT(ReadAfterSaving(content), ElementsAre("one", ""));
}

TEST_F(RecordFileTest, RefusesAnotherFormat) {
  EXPECT_THAT(ErrorOf(RecordReader::Open(path_, "test 2")), HasSubstr("newer fleetlens"));
}

TEST_F(RecordFileTest, ADamagedSizeTakesNoMemory) {
  folder_.Write("log",
                "fleetlens test 1\n\xFF\xFF\xFF\x0F"
                "1234");
  std::string record;
  EXPECT_FALSE(Must(Must(RecordReader::Open(path_, "test 1")).Next(record)));
  EXPECT_LT(record.capacity(), 1000);
}

}  // namespace
}  // namespace fleetlens
