#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/file.h"
#include "base/result.h"

namespace fleetlens::backup {

// A private folder for unfinished work, which is removed with all in it.
class Scratch {
 public:
  // Makes STEM.partial-RANDOM, and first removes any that a killed process has left. Should one still be in
  // use, its work fails, and is never taken for ours.
  static Result<Scratch> Create(const std::string& stem);

  Scratch(Scratch&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  ~Scratch();

  const std::string& path() const { return path_; }
  std::string Path(std::string_view name) const { return JoinPath(path_, name); }

 private:
  explicit Scratch(std::string path) : path_(std::move(path)) {}

  std::string path_;
};

}  // namespace fleetlens::backup
