#include "store/series/chunk.h"

#include <rapidcheck.h>

#include "store/compression.h"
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

}  // namespace
}  // namespace fleetlens
