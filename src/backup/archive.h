// A .tar.gz of plain files, written and read as a stream. Any tar can unpack what is written; what is read
// must have been written here.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "backup/gzip_stream.h"
#include "base/file.h"
#include "base/time.h"

namespace fleetlens::backup {

// Reads on from where `fd` stands. `name` is for errors.
Source FileSource(UniqueFd fd, std::string name);

struct Entry {
  std::string name;  // A relative path of up to 100 bytes.
  int64_t size = 0;
};

// Its files are for their owner alone.
class ArchiveWriter {
 public:
  ArchiveWriter(Sink sink, Time now) : sink_(std::move(sink)), now_(now) {}

  // `content` is cut to the entry's size, or filled up to it with zeros.
  Status Add(const Entry& entry, const Source& content, Packing packing);
  Status Add(std::string name, std::string content);
  Status Finish();

 private:
  Sink sink_;
  Time now_;
};

// Damage is kInvalid.
class ArchiveReader {
 public:
  explicit ArchiveReader(Source source) : gzip_(std::move(source)) {}

  // Passes over what is left of the last entry. Nothing at the end, and only then has everything been
  // checked. No name leads out of the folder that it is joined to.
  Result<std::optional<Entry>> Next();

  // Gives `sink` the content of the entry that Next has just returned.
  Status CopyTo(const Sink& sink);

 private:
  Status Pass(int64_t count, const Sink& sink);

  GzipReader gzip_;
  int64_t unread_ = 0;
  int64_t padding_ = 0;
};

}  // namespace fleetlens::backup
