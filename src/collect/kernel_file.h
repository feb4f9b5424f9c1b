// Reading the kernel's text files often and cheaply.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/result.h"
#include "base/text.h"

namespace fleetlens {

// The kernel hands out many files in pages of whole records, usually lines. Where each is under 2 KiB, a read
// that leaves half a page free was the last. That saves asking again, which can walk a whole table anew.
enum class Records : uint8_t { kAnySize, kShort };

// The memory that all collectors read into. What it returns is valid until its next use.
// A file whose device or cgroup has gone, or whose feature is switched off, is kNotFound. Not thread-safe.
class ReadBuffer {
 public:
  // All of an open file, from its start. `name` is for the error.
  Result<std::string_view> Read(const UniqueFd& file, std::string_view name,
                                Records records = Records::kAnySize);

  // All of the file at `path`, which unless absolute is below the open `folder`.
  Result<std::string_view> ReadAt(const UniqueFd& folder, const char* path);

 private:
  std::string bytes_ = std::string(4096, '\0');
};

// A file that stays open between readings, since opening costs more than reading. After a failure it is
// opened anew. Not thread-safe.
class KernelFile {
 public:
  KernelFile(std::string path, ReadBuffer& buffer, Records records = Records::kAnySize)
      : path_(std::move(path)), buffer_(buffer), records_(records) {}

  // Rereads the file and gives each line to `parse`, which says whether it understood it. A line that is
  // garbled or lacks its newline makes this kInvalid, as does an empty file, but costs no other line.
  Status ForEachLine(std::predicate<std::string_view> auto parse) {
    ASSIGN_OR_RETURN(const std::string_view text, Read());
    return ForEachLineOf(text, parse);
  }

  // The two halves of ForEachLine.
  Result<std::string_view> Read();
  Status ForEachLineOf(std::string_view text, std::predicate<std::string_view> auto parse) {
    int garbled = 0;
    for (int number = 1; !text.empty(); ++number) {
      const bool whole = text.contains('\n');
      const std::string_view line = TakeLine(text);
      if (!(whole && parse(line)) && garbled == 0) garbled = number;
    }
    if (garbled == 0) return {};
    file_ = UniqueFd();
    return Invalid("line {} of {} is garbled or cut short", garbled, path_);
  }

 private:
  std::string path_;
  ReadBuffer& buffer_;
  Records records_;
  UniqueFd file_;
};

// Parses the words of `line` into the front of `numbers`, and returns that part. Words that do not fit are
// ignored, as kernels add columns. Empty if a word is no number.
std::span<const uint64_t> ParseColumns(std::string_view line, std::span<uint64_t> numbers);

// The number on the whole line "KEY NUMBER".
std::optional<uint64_t> FindKeyedNumber(std::string_view text, std::string_view key);

}  // namespace fleetlens
