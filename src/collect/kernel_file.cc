#include "collect/kernel_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "base/bytes.h"

namespace fleetlens {
namespace {

constexpr size_t kLargestFile = 16 * kMiB;
constexpr ssize_t kHalfPage = 2048;

std::unexpected<Error> ReadError(std::string_view name) {
  if (errno == ENODEV || errno == EOPNOTSUPP) errno = ENOENT;
  return SystemError("read", name);
}

}  // namespace

Result<std::string_view> ReadBuffer::Read(const UniqueFd& file, std::string_view name, Records records) {
  // A short read need not be the end: many files come a page at a time.
  for (size_t size = 0; size < kLargestFile;) {
    if (size == bytes_.size()) bytes_.resize(2 * size);
    const ssize_t count = pread(file.get(), &bytes_[size], bytes_.size() - size, static_cast<off_t>(size));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return ReadError(name);
    size += static_cast<size_t>(count);
    const bool last = records == Records::kShort && count < kHalfPage && size < bytes_.size();
    if (count == 0 || last) return std::string_view(bytes_).substr(0, size);
  }
  return Invalid("{} is larger than {}", name, FormatBytes(kLargestFile));
}

Result<std::string_view> ReadBuffer::ReadAt(const UniqueFd& folder, const char* path) {
  const UniqueFd file(openat(folder.get(), path, O_RDONLY | O_CLOEXEC));
  if (!file) return ReadError(path);
  return Read(file, path);
}

Result<std::string_view> KernelFile::Read() {
  if (!file_) {
    ASSIGN_OR_RETURN(file_, OpenFile(path_, O_RDONLY));
  }
  Result<std::string_view> text = buffer_.Read(file_, path_, records_);
  if (text && text->empty()) text = Invalid("{} is empty", path_);
  if (!text) file_ = UniqueFd();
  return text;
}

std::span<const uint64_t> ParseColumns(std::string_view line, std::span<uint64_t> numbers) {
  size_t count = 0;
  for (auto word = TakeWord(line); !word.empty() && count < numbers.size(); word = TakeWord(line)) {
    const auto number = ParseNumber<uint64_t>(word);
    if (!number) return {};
    numbers[count++] = *number;
  }
  return numbers.first(count);
}

std::optional<uint64_t> FindKeyedNumber(std::string_view text, std::string_view key) {
  while (text.contains('\n')) {
    std::string_view line = TakeLine(text);
    if (ConsumePrefix(line, key) && ConsumePrefix(line, " ")) return ParseNumber<uint64_t>(line);
  }
  return std::nullopt;
}

}  // namespace fleetlens
