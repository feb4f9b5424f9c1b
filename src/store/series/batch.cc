#include "store/series/batch.h"

#include "base/varint.h"

namespace fleetlens {
namespace {

// Beyond all that is ever stored, and such that the head's differences cannot overflow.
constexpr int64_t kFarthestMillis = int64_t{1} << 60U;
constexpr int64_t kLargestStoredValue = INT64_MAX / 2;

int64_t ReadWithin(VarintReader& reader, int64_t largest) {
  const int64_t number = reader.Signed();
  if (number >= -largest && number <= largest) return number;
  reader.Reject();
  return 0;
}

}  // namespace

std::string EncodeBatches(std::span<const NodeBatch> batches) {
  std::string record;
  if (batches.size() == 1) record.reserve(batches[0].keys.bytes() + 10 * batches[0].samples.size());
  for (const NodeBatch& batch : batches) {
    PutString(record, batch.node);
    PutUnsigned(record, batch.keys.size());
    for (uint32_t key = 0; key < batch.keys.size(); ++key) PutString(record, batch.keys[key]);
    PutUnsigned(record, batch.samples.size());
    Time previous;
    for (const NodeBatch::Sample& sample : batch.samples) {
      PutUnsigned(record, sample.row);
      PutUnsigned(record, sample.key);
      PutSigned(record, (sample.time - std::exchange(previous, sample.time)).count());
      PutSigned(record, sample.value);
    }
  }
  return record;
}

Result<std::vector<NodeBatch>> DecodeBatches(std::string_view record) {
  std::vector<NodeBatch> batches;
  VarintReader reader(record);
  while (!reader.empty()) {
    NodeBatch& batch = batches.emplace_back();
    batch.node = reader.String();
    for (size_t keys = reader.Count(); keys > 0; --keys) batch.keys.Add(reader.String());
    batch.samples.resize(reader.Count());
    Time time;
    for (NodeBatch::Sample& sample : batch.samples) {
      sample.row = static_cast<uint16_t>(reader.Unsigned());
      sample.key = static_cast<uint32_t>(reader.Unsigned());
      sample.time = time += Duration(ReadWithin(reader, 2 * kFarthestMillis));
      sample.value = ReadWithin(reader, kLargestStoredValue);
      if (sample.key >= batch.keys.size() || std::abs(UnixMillis(time)) > kFarthestMillis) reader.Reject();
    }
  }
  if (!reader.ok()) return Invalid("a record of the series log is malformed");
  return batches;
}

}  // namespace fleetlens
