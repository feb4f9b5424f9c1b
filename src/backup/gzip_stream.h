// gzip of any length, in bounded memory.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"

struct z_stream_s;

namespace fleetlens::backup {

using Sink = std::function<Status(std::string_view bytes)>;
using Source = std::function<Result<std::string>()>;  // Gives the next bytes; none at the end.

enum class Packing : uint8_t { kCompressed, kStored };

// Writes one gzip member, which has its own checksum. Members in a row are one gzip file.
class GzipWriter {
 public:
  GzipWriter(const Sink& sink, Packing packing);

  Status Write(std::string_view bytes);
  Status Finish();

 private:
  Status Deflate(std::string_view bytes, int flush);

  const Sink& sink_;
  std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> stream_;
  std::string buffer_;
};

class GzipReader {
 public:
  explicit GzipReader(Source source);

  // Up to `most` bytes, valid until the next call; none once the input has ended with a whole member.
  // kInvalid for damage, which may only show at the end of a member.
  Result<std::string_view> Read(size_t most);

 private:
  Source source_;
  std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> stream_;
  std::string input_;
  size_t consumed_ = 0;
  std::string buffer_;
  bool within_member_ = false;
};

}  // namespace fleetlens::backup
