#include "base/record_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/bytes.h"
#include "base/text.h"

namespace fleetlens {
namespace {

static_assert(std::endian::native == std::endian::little, "record frames are little-endian");

constexpr std::string_view kMagic = "fleetlens ";
constexpr std::string_view kSuffix = ".log";
constexpr int64_t kLargestRecord = 256 * kMiB;

struct Frame {
  uint32_t size;
  uint32_t checksum;
};

std::string Header(std::string_view format) { return fmt::format("{}{}\n", kMagic, format); }

// The size is the seed, and is offset by one so that a run of zeros is not a valid empty record.
uint32_t Checksum(std::string_view record) {
  const auto* bytes = reinterpret_cast<const Bytef*>(record.data());
  return static_cast<uint32_t>(crc32_z(record.size() + 1, bytes, record.size()));
}

}  // namespace

Result<RecordWriter> RecordWriter::Create(const std::string& path, std::string_view format) {
  ASSIGN_OR_RETURN(UniqueFd fd, OpenFile(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND));
  RecordWriter writer(path, std::move(fd));
  Status status = writer.Write(Header(format));
  if (status) status = SyncFolder(std::string(ParentPath(path)));
  if (status) return writer;
  (void)RemoveFile(path);
  return std::unexpected(status.error());
}

Status RecordWriter::Append(std::string_view record) {
  if (std::ssize(record) > kLargestRecord) return Invalid("a record for {} is too large", path_);
  const Frame frame{static_cast<uint32_t>(record.size()), Checksum(record)};
  std::string bytes(reinterpret_cast<const char*>(&frame), sizeof frame);
  bytes += record;
  return Write(bytes);
}

Status RecordWriter::Write(std::string_view bytes) {
  Status status = WriteAll(fd_.get(), bytes, path_);
  if (status) {
    size_ += std::ssize(bytes);
  } else if (ftruncate(fd_.get(), size_) != 0) {
    // Readers stop at the part that was written, so nothing more may be accepted after it.
    fd_ = UniqueFd();
  }
  return status;
}

Status RecordWriter::Sync() const {
  if (fdatasync(fd_.get()) != 0) return SystemError("sync", path_);
  return {};
}

Result<RecordReader> RecordReader::Open(const std::string& path, std::string_view format) {
  ASSIGN_OR_RETURN(UniqueFd fd, OpenFile(path, O_RDONLY));
  RecordReader reader(path, std::move(fd));
  const std::string expected = Header(format);
  std::string header;
  ASSIGN_OR_RETURN(const bool whole, reader.ReadAt(0, expected.size(), header));
  // A header that is cut or garbled is damage, which Next() meets at once; a well-formed one is a format.
  if (whole && header != expected && header.starts_with(kMagic)) {
    return Invalid("{} is not in the format '{}'; if a newer fleetlens wrote it, run that one", path, format);
  }
  if (whole) reader.offset_ = std::ssize(expected);
  return reader;
}

Result<bool> RecordReader::Next(std::string& record) {
  Frame frame{};
  ASSIGN_OR_RETURN(const bool framed, ReadAt(offset_, sizeof frame, record));
  if (!framed) return false;
  std::memcpy(&frame, record.data(), sizeof frame);
  if (frame.size > kLargestRecord) return false;

  const int64_t start = offset_ + int64_t{sizeof frame};
  ASSIGN_OR_RETURN(const bool whole, ReadAt(start, frame.size, record));
  if (!whole || Checksum(record) != frame.checksum) return false;
  offset_ = start + frame.size;
  return true;
}

void RecordReader::SkipTo(int64_t offset) { offset_ = std::max(offset_, offset); }

Result<bool> RecordReader::ReadAt(int64_t offset, size_t size, std::string& bytes) const {
  // A damaged size must not cost memory. For a small one, asking would cost more than trying.
  if (struct stat file{};
      size > kMiB && fstat(fd_.get(), &file) == 0 && std::cmp_less(file.st_size - offset, size))
    return false;
  bytes.resize(size);
  const ssize_t count = pread(fd_.get(), bytes.data(), size, offset);
  if (count < 0) return SystemError("read", path_);
  return static_cast<size_t>(count) == size;
}

std::string RecordFilePath(std::string_view folder, uint64_t number) {
  return JoinPath(folder, fmt::format("{:012}{}", number, kSuffix));
}

Result<std::vector<uint64_t>> ListRecordFiles(const std::string& folder) {
  ASSIGN_OR_RETURN(const auto names, ListFolder(folder));
  std::vector<uint64_t> numbers;
  for (std::string_view name : names) {
    if (!name.ends_with(kSuffix)) continue;
    name.remove_suffix(kSuffix.size());
    if (const auto number = ParseNumber<uint64_t>(name)) numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace fleetlens
