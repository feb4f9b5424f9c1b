// multiply_series FOLDER NODES START DAYS: fills the days before the Unix time START with copies of the half
// hour that follows it, for the nodes of write_load. FOLDER is the series folder of a server that has
// stopped.
#include <fmt/core.h>

#include "base/text.h"
#include "store/series/partitions.h"

namespace fleetlens {
namespace {

constexpr Duration kChunkLength = 30min;

Status Multiply(const std::string& folder, int64_t nodes, Time start, Duration past) {
  const Partitions partitions(folder);
  std::map<std::string, Columns> by_node;
  for (int64_t number = 1; number <= nodes; ++number) {
    const std::string node = fmt::format("gpu-{}", number);
    Partitions::Reader reader(partitions, {start, start + kChunkLength});
    RETURN_IF_ERROR(reader.Read(node, [](uint16_t, std::string_view) { return true; }, by_node[node]));
  }
  Partitions::Writer writer(partitions);
  for (Duration age = kChunkLength; age <= past; age += kChunkLength) {
    for (auto& [node, columns] : by_node) {
      for (auto& [id, points] : columns) {
        for (Point& point : points) point.time -= kChunkLength;
      }
      RETURN_IF_ERROR(writer.Add(node, columns));
    }
  }
  return writer.Finish();
}

}  // namespace
}  // namespace fleetlens

int main(int argc, char** argv) {
  using namespace fleetlens;  // NOLINT(google-build-using-namespace)
  if (argc != 5) {
    fmt::print(stderr, "usage: multiply_series FOLDER NODES START DAYS\n");
    return 2;
  }
  const auto number = [&](int i) { return ParseNumber<int64_t>(argv[i]).value_or(0); };
  const Status outcome = Multiply(argv[1], number(2), FromUnixSeconds(number(3)), 24h * number(4));
  if (!outcome) fmt::print(stderr, "{}\n", outcome.error().message);
  return outcome ? 0 : 1;
}
