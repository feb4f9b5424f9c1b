#include "store/series/chunk.h"

#include <rapidcheck.h>

#include "model/signal_table.h"
#include "store/compression.h"
#include "store/series/batch.h"
#include "store/series/buckets.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

bool All(uint16_t, std::string_view) { return true; }

TEST(Chunk, AnyNumbersMakeTheRoundTrip) {
  EXPECT_TRUE(rc::check([](const std::map<std::string, std::map<int64_t, int64_t>>& series) {
    Columns columns;
    for (const auto& [key, points] : series) {
      for (const auto& [time, value] : points)
        columns[{static_cast<uint16_t>(key.size()), key}].push_back({FromUnixMillis(time), value});
    }
    Columns decoded;
    Must(DecodeChunk(EncodeChunk(columns), All, decoded));
    RC_ASSERT(decoded == columns);
  }));
}

TEST(Chunk, SteadyCountersTakeNextToNothing) {
  Columns columns;
  for (int64_t i = 0; i < 1000; ++i) {
    columns[{1, "linear"}].push_back({At(0) + 15s * i, 1'000'000'000'000 + i * 123'456'789});
    columns[{2, "square"}].push_back({At(0) + 15s * i, i * i * 1000});
  }
  const std::string chunk = EncodeChunk(columns);
  EXPECT_LT(chunk.size(), 150);
  Columns decoded;
  Must(DecodeChunk(chunk, [](uint16_t row, std::string_view) { return row == 2; }, decoded));
  columns.erase(columns.begin());
  EXPECT_TRUE(decoded == columns);
}

TEST(Chunk, DamageIsAnError) {
  const std::string chunk = EncodeChunk({{{1, "key"}, {{At(0), 5}, {At(15), 7}}}});
  Columns ignored;
  std::string flipped = chunk;
  flipped[flipped.size() / 2] ^= 1;
  EXPECT_FALSE(DecodeChunk(flipped, All, ignored));
  const std::string plain = Must(Decompress(chunk));
  EXPECT_FALSE(DecodeChunk(Compress(plain.substr(0, plain.size() - 1)), All, ignored));
}

TEST(Compression, ContentLargerThanTheFirstTryComesBackWhole) {
  std::string content;
  for (int i = 0; content.size() < 5'000'000; ++i) content += std::to_string(i) + std::string(200, ' ');
  EXPECT_TRUE(Decompress(Compress(content)) == content);
}

TEST(Chunk, APartOutOfRangeIsLeftOutOfTheSum) {
  const uint16_t row = FindSignalRow("neuroncore_utilization_ratio")->id;
  const Columns columns = {{{row, std::string("neuroncore0") + kKeySeparator + 'a'}, {{At(0), 25}}},
                           {{row, std::string("neuroncore0") + kKeySeparator + 'b'}, {{At(0), INT64_MAX}}}};
  EXPECT_EQ(ToSeries("n1", columns, {.span = {At(0), At(1)}}).at(0).buckets.at(0).max, 0.25);
}

TEST(Batches, ThoseThatWouldOverflowTheHeadAreMalformed) {
  const auto is_read = [](Time time, int64_t value) {
    const std::vector<NodeBatch> batches = {{"n1", {""}, {{.time = time, .value = value}}}};
    return DecodeBatches(EncodeBatches(batches)).has_value();
  };
  EXPECT_TRUE(is_read(At(0), 2'000'000'000'000'000'000));
  EXPECT_FALSE(is_read(At(0), INT64_MIN));
  EXPECT_FALSE(is_read(Time::max(), 0));
}

}  // namespace
}  // namespace fleetlens
