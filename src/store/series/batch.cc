#include "store/series/batch.h"

#include "base/varint.h"

namespace fleetlens {

std::string EncodeBatches(std::span<const NodeBatch> batches) {
  std::string record;
  if (batches.size() == 1) record.reserve(64 * batches[0].keys.size() + 8 * batches[0].samples.size());
  for (const NodeBatch& batch : batches) {
    PutString(record, batch.node);
    PutUnsigned(record, batch.keys.size());
    for (const std::string& key : batch.keys) PutString(record, key);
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
    batch.keys.resize(reader.Count());
    for (std::string& key : batch.keys) key = reader.String();
    batch.samples.resize(reader.Count());
    Time time;
    for (NodeBatch::Sample& sample : batch.samples) {
      sample.row = static_cast<uint16_t>(reader.Unsigned());
      sample.key = static_cast<uint32_t>(reader.Unsigned());
      sample.time = time += Duration(reader.Signed());
      sample.value = reader.Signed();
      if (sample.key >= batch.keys.size()) reader.Reject();
    }
  }
  if (!reader.ok()) return Invalid("a record of the series log is malformed");
  return batches;
}

}  // namespace fleetlens
