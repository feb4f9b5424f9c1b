// What CloudWatch knows of an FSx for Lustre file system: the AWS/FSx namespace.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "aws/client.h"

namespace fleetlens::aws {

constexpr Duration kFsxPeriod = 1min;

struct FsxFigures {
  std::optional<double> read_bytes_per_second;
  std::optional<double> written_bytes_per_second;
  std::optional<double> read_operations_per_second;
  std::optional<double> write_operations_per_second;
  std::optional<double> metadata_operations_per_second;
  std::optional<double> free_bytes;
  std::optional<double> fullest_target_free_bytes;
  std::optional<double> client_connections;
};

using FsxMinutes = std::map<Time, FsxFigures>;  // By their start.

// An id like fs-0123456789abcdef0, which may be given as the file system's DNS name.
Result<std::string> ParseFsxId(std::string_view text);

// The minutes of `span`, which must lie within the last 15 days. A minute of which only some storage targets
// have told is left out, since its totals would be too low. An unknown id has no minutes.
Result<FsxMinutes> ReadFsxMinutes(Client& client, std::string_view id, TimeSpan span,
                                  const std::stop_token& stop = {});

}  // namespace fleetlens::aws
