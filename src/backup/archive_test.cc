#include "backup/archive.h"

#include <map>

#include "base/bytes.h"
#include "support/testing.h"

namespace fleetlens::backup {
namespace {

using testing::HasSubstr;
using Files = std::map<std::string, std::string>;

Source InPieces(std::string bytes, size_t size) {
  return [bytes = std::move(bytes), size, at = size_t{0}]() mutable -> Result<std::string> {
    return bytes.substr(std::min(std::exchange(at, at + size), bytes.size()), size);
  };
}

class ArchiveTest : public testing::Test {
 protected:
  static Result<Files> Unpack(std::string bytes, size_t piece = 4096) {
    ArchiveReader reader(InPieces(std::move(bytes), piece));
    Files files;
    while (true) {
      ASSIGN_OR_RETURN(const auto entry, reader.Next());
      if (!entry) return files;
      std::string& content = files[entry->name];
      RETURN_IF_ERROR(reader.CopyTo([&](std::string_view more) {
        content += more;
        return Status();
      }));
    }
  }

  std::string bytes_;
  ArchiveWriter writer_{[this](std::string_view more) {
                          bytes_ += more;
                          return Status();
                        },
                        At(0)};
};

TEST_F(ArchiveTest, GivesBackFilesOfAnySizeHoweverTheBytesArrive) {
  Files files = {{std::string(100, 'n'), "a name that fills its field"}};
  for (const size_t size : {0U, 1U, 511U, 512U, 513U, 700'000U})
    files[fmt::format("series/{}", size)] = std::string(size, 'x');
  for (const auto& [name, content] : files) Must(writer_.Add(name, content));
  Must(writer_.Finish());
  for (const size_t piece : {1U, 7U, 1U << 20U}) EXPECT_EQ(Must(Unpack(bytes_, piece)), files);
}

TEST_F(ArchiveTest, HoldsAFileThatGrowsOrShrinksToItsSize) {
  Must(writer_.Add({"grown", 2}, InPieces("abcd", 3), Packing::kStored));
  Must(writer_.Add({"shrunk", 3}, InPieces("a", 3), Packing::kStored));
  Must(writer_.Finish());
  EXPECT_EQ(Must(Unpack(bytes_)), (Files{{"grown", "ab"}, {"shrunk", std::string("a\0\0", 3)}}));
}

TEST_F(ArchiveTest, NoCutAndNoFlippedByteGivesOtherContent) {
  const Files files = {{"a", "first"}, {"b", "second"}};
  Must(writer_.Add("a", "first"));
  Must(writer_.Add({"b", 6}, InPieces("second", 6), Packing::kStored));
  Must(writer_.Finish());
  for (size_t at = 0; at < bytes_.size(); ++at) {
    EXPECT_FALSE(Unpack(bytes_.substr(0, at))) << at;
    std::string flipped = bytes_;
    flipped[at] ^= 0x10;
    EXPECT_EQ(Unpack(flipped).value_or(files), files)
        << at;  // gzip's own header has bytes that mean nothing.
  }
}

TEST_F(ArchiveTest, RefusesNamesThatLeadOutOfTheFolder) {
  for (const char* name : {"/etc/passwd", "../x", "series/../../x", "series/", ""}) {
    bytes_.clear();
    Must(writer_.Add(name, "x"));
    Must(writer_.Finish());
    EXPECT_THAT(ErrorOf(Unpack(bytes_)), HasSubstr("not a plain file of a data folder")) << name;
  }
}

TEST_F(ArchiveTest, KeepsSizesThatOctalCannotHold) {
  for (const int64_t size : {8 * kGiB - 1, 8 * kGiB, 300 * kGiB + 1}) {
    bytes_.clear();
    const Source enough_for_the_header = [this]() -> Result<std::string> {
      if (bytes_.size() > 1024) return Invalid("enough");
      return std::string(256 * kKiB, 'x');
    };
    EXPECT_EQ(ErrorOf(writer_.Add({"large", size}, enough_for_the_header, Packing::kStored)), "enough");
    EXPECT_EQ(Must(ArchiveReader(InPieces(bytes_, 4096)).Next())->size, size);
  }
}

}  // namespace
}  // namespace fleetlens::backup
