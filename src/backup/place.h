// Where a backup is kept: a file, or an object in S3.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "aws/client.h"
#include "backup/gzip_stream.h"
#include "backup/scratch.h"

namespace fleetlens::backup {

inline bool IsInS3(std::string_view location) { return location.starts_with("s3://"); }

// The daily backup of a folder, be that local or in S3.
inline std::string DailyFileIn(std::string_view folder) { return JoinPath(folder, "ledger.tar.gz"); }

class Place {
 public:
  // Contacts nothing. `aws` is used only for S3.
  static Result<std::unique_ptr<Place>> At(std::string location, aws::ClientOptions aws);
  virtual ~Place() = default;

  const std::string& location() const { return location_; }

  // Nothing only if it is certain that nothing is there. The source must not outlive this.
  virtual Result<std::optional<Source>> Read(const std::stop_token& stop) = 0;

  // Keeps what `fill` writes, all at once and only if all of it succeeds. Its scratch is on the file's own
  // disk, and for S3 in `data_folder`.
  using Fill = std::function<Status(const Sink&, const Scratch&)>;
  virtual Status Replace(const Fill& fill, const std::string& data_folder, const std::stop_token& stop) = 0;

 protected:
  explicit Place(std::string location) : location_(std::move(location)) {}

 private:
  std::string location_;
};

}  // namespace fleetlens::backup
