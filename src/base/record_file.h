// An append-only file of checksummed records, which a crash can cut but not garble. The series log and
// the push queue are folders of numbered record files. docs/storage.md has the format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/result.h"

namespace fleetlens {

// Not thread-safe, except that Sync may run beside Append.
class RecordWriter {
 public:
  // Creates a file that must not exist. `format` names the content and its version, like "queue 1".
  static Result<RecordWriter> Create(const std::string& path, std::string_view format);

  // On success the record survives the death of the process; on failure none of it stays.
  Status Append(std::string_view record);

  // Makes the records so far survive a loss of power.
  Status Sync() const;

  int64_t size() const { return size_; }

 private:
  RecordWriter(std::string path, UniqueFd fd) : path_(std::move(path)), fd_(std::move(fd)) {}
  Status Write(std::string_view bytes);

  std::string path_;
  UniqueFd fd_;
  int64_t size_ = 0;
};

// Reads records in order, also from a file that is still growing. Not thread-safe.
class RecordReader {
 public:
  // kInvalid if the file has another format, such as a newer release's.
  static Result<RecordReader> Open(const std::string& path, std::string_view format);

  // Fills `record` with the next one. False at the end, and at a record that is cut or damaged.
  Result<bool> Next(std::string& record);

  // Where the next record starts. It is short of the file's size if reading stopped at damage.
  int64_t offset() const { return offset_; }

  // Continues at an earlier value of offset().
  void SkipTo(int64_t offset);

 private:
  RecordReader(std::string path, UniqueFd fd) : path_(std::move(path)), fd_(std::move(fd)) {}
  Result<bool> ReadAt(int64_t offset, size_t size, std::string& bytes) const;

  std::string path_;
  UniqueFd fd_;
  int64_t offset_ = 0;
};

std::string RecordFilePath(std::string_view folder, uint64_t number);

// The numbers of the record files in a folder, ascending.
Result<std::vector<uint64_t>> ListRecordFiles(const std::string& folder);

}  // namespace fleetlens
