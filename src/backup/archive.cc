#include "backup/archive.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <memory>
#include <numeric>
#include <utility>

#include "base/bytes.h"
#include "base/text.h"

namespace fleetlens::backup {
namespace {

constexpr int64_t kBlock = 512;
constexpr int64_t kPieceBytes = 256 * kKiB;

// Where things are in a ustar header.
constexpr size_t kNameBytes = 100;
constexpr size_t kModeAt = 100;
constexpr size_t kSizeAt = 124;
constexpr size_t kSizeBytes = 12;
constexpr size_t kChecksumAt = 148;
constexpr size_t kTypeAt = 156;
constexpr size_t kMagicAt = 257;

// From this size on, eleven octal digits are too few, and GNU's big-endian form is used.
constexpr int64_t kFirstBinarySize = 8 * kGiB;
constexpr char kBinaryMark = '\x80';

int64_t PaddingAfter(int64_t size) { return (kBlock - size % kBlock) % kBlock; }
std::string Zeros(int64_t count) { return std::string(static_cast<size_t>(count), '\0'); }
Status Discard(std::string_view /*bytes*/) { return {}; }

std::string SizeField(int64_t size) {
  if (size < kFirstBinarySize) return fmt::format("{:011o} ", size);
  std::string field = Zeros(kSizeBytes);
  field.front() = kBinaryMark;
  for (auto byte = field.rbegin(); size > 0; size /= 256) *byte++ = static_cast<char>(size % 256);
  return field;
}

std::optional<int64_t> ParseSizeField(std::string_view field) {
  int64_t size = 0;
  if (field.front() != kBinaryMark) {
    const auto parsed =
        std::from_chars(std::to_address(field.begin()), std::to_address(field.end()), size, 8);
    return parsed.ec == std::errc() && size >= 0 ? std::optional(size) : std::nullopt;
  }
  for (const char byte : field.substr(1)) {
    if (size > INT64_MAX / 256) return std::nullopt;
    size = size * 256 + static_cast<uint8_t>(byte);
  }
  return size;
}

std::string HeaderOf(const Entry& entry, Time modified) {
  std::string header = Zeros(kBlock);
  const auto put = [&](size_t at, std::string_view text) { header.replace(at, text.size(), text); };
  put(0, entry.name);
  // The mode, owner, group, size and time; blanks for the checksum; and the type.
  put(kModeAt, fmt::format("0000600 0000000 0000000 {}{:011o}         0", SizeField(entry.size),
                           UnixMillis(modified) / 1000));
  put(kMagicAt, "ustar");
  put(kMagicAt + 6, "00");
  const auto add = [](int sum, char byte) { return sum + static_cast<uint8_t>(byte); };
  put(kChecksumAt, fmt::format("{:07o}", std::accumulate(header.begin(), header.end(), 0, add)));
  return header;
}

bool StaysWithin(std::string_view name) {
  const auto strays = [](std::string_view part) { return part.empty() || part == "." || part == ".."; };
  return !name.empty() && std::ranges::none_of(Split(name, "/"), strays);
}

// The header's own checksum adds nothing to gzip's.
Result<Entry> ParseHeader(std::string_view header) {
  const std::string_view name = header.substr(0, std::min(kNameBytes, header.find('\0')));
  const std::optional<int64_t> size = ParseSizeField(header.substr(kSizeAt, kSizeBytes));
  if (!header.substr(kMagicAt).starts_with("ustar") || !size) return Invalid("it is no tar archive");
  if (header[kTypeAt] != '0' || !StaysWithin(name))
    return Invalid("its '{}' is not a plain file of a data folder", name);
  return Entry{std::string(name), *size};
}

}  // namespace

Source FileSource(UniqueFd fd, std::string name) {
  return [fd = std::make_shared<UniqueFd>(std::move(fd)), name = std::move(name)]() -> Result<std::string> {
    std::string piece = Zeros(kPieceBytes);
    const ssize_t count = TEMP_FAILURE_RETRY(read(fd->get(), piece.data(), piece.size()));
    if (count < 0) return SystemError("read", name);
    piece.resize(static_cast<size_t>(count));
    return piece;
  };
}

Status ArchiveWriter::Add(const Entry& entry, const Source& content, Packing packing) {
  if (entry.name.size() > kNameBytes)
    return Fail(ErrorCode::kFailed, "the name of {} is too long; move it out of the folder", entry.name);
  GzipWriter gzip(sink_, packing);
  RETURN_IF_ERROR(gzip.Write(HeaderOf(entry, now_)));
  for (int64_t left = entry.size; left > 0;) {
    ASSIGN_OR_RETURN(std::string piece, content());
    piece.resize(static_cast<size_t>(std::min(left, piece.empty() ? kPieceBytes : std::ssize(piece))));
    RETURN_IF_ERROR(gzip.Write(piece));
    left -= std::ssize(piece);
  }
  RETURN_IF_ERROR(gzip.Write(Zeros(PaddingAfter(entry.size))));
  return gzip.Finish();
}

Status ArchiveWriter::Add(std::string name, std::string content) {
  const Entry entry{std::move(name), std::ssize(content)};
  return Add(
      entry, [&]() -> Result<std::string> { return std::exchange(content, {}); }, Packing::kCompressed);
}

Status ArchiveWriter::Finish() {
  GzipWriter gzip(sink_, Packing::kCompressed);
  RETURN_IF_ERROR(gzip.Write(Zeros(2 * kBlock)));
  return gzip.Finish();
}

Result<std::optional<Entry>> ArchiveReader::Next() {
  RETURN_IF_ERROR(CopyTo(Discard));
  RETURN_IF_ERROR(Pass(std::exchange(padding_, 0), Discard));
  std::string header;
  RETURN_IF_ERROR(Pass(kBlock, [&](std::string_view bytes) {
    header += bytes;
    return Status();
  }));
  if (header == Zeros(kBlock)) {
    while (true) {  // On to the last checksum.
      ASSIGN_OR_RETURN(const std::string_view rest, gzip_.Read(kPieceBytes));
      if (rest.empty()) return std::nullopt;
    }
  }
  ASSIGN_OR_RETURN(Entry entry, ParseHeader(header));
  unread_ = entry.size;
  padding_ = PaddingAfter(entry.size);
  return entry;
}

Status ArchiveReader::CopyTo(const Sink& sink) { return Pass(std::exchange(unread_, 0), sink); }

Status ArchiveReader::Pass(int64_t count, const Sink& sink) {
  while (count > 0) {
    ASSIGN_OR_RETURN(const std::string_view bytes, gzip_.Read(static_cast<size_t>(count)));
    if (bytes.empty()) return Invalid("it is cut short");
    RETURN_IF_ERROR(sink(bytes));
    count -= std::ssize(bytes);
  }
  return {};
}

}  // namespace fleetlens::backup
