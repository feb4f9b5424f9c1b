// What the unit tests share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <initializer_list>
#include <optional>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "base/result.h"
#include "base/time.h"

namespace fleetlens {

// A folder that is removed with all in it at the end of the test.
class TempFolder {
 public:
  TempFolder();
  // Starts with these files, as (relative path, content).
  TempFolder(std::initializer_list<std::pair<std::string_view, std::string_view>> files);
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::string& path() const { return path_; }
  std::string Path(std::string_view relative) const;

  // Creates the parents too. An existing file is rewritten in place, as the kernel's are.
  void Write(std::string_view relative, std::string_view content) const;
  void Remove(std::string_view relative) const;

 private:
  std::string path_;
};

// The path of a file below tests/fixtures.
std::string FixturePath(std::string_view relative);

// The content of a file of other people's output, from ../shared/samples if that is there.
std::optional<std::string> ReadSample(std::string_view relative);

// The value of a result; an error fails the test with its message.
template <typename T>
T Must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

// The message of an error, for matching; "no error" for a success.
template <typename T>
std::string ErrorOf(const Result<T>& result) {
  return result ? "no error" : result.error().message;
}

// A moment `seconds` after a fixed start, 2026-01-01T00:00:00Z.
constexpr Time At(double seconds) { return FromUnixSeconds(1767225600) + FromSeconds(seconds); }

}  // namespace fleetlens

// Declares `name` as the sample's content, or skips the test.
#define SAMPLE_OR_SKIP(name, relative)                                                       \
  const auto name##_sample = ::fleetlens::ReadSample(relative);                              \
  if (!name##_sample) GTEST_SKIP() << "../shared/samples/" << (relative) << " is not there"; \
  const std::string& name = *name##_sample
