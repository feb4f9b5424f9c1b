// What the libFuzzer targets share. A target is a file NAME_fuzz.cc that defines Fuzz(), with inputs to start
// from in seeds/NAME. docs/testing.md says how to run them.
#pragma once

#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace fleetlens {

// Gives `input` to the parsers. It must not depend on earlier calls, nor contact anything.
void Fuzz(std::string_view input);

// Ends the run as a crash does, unless what was `promised` holds.
void Require(bool holds, std::string_view promised,
             std::source_location where = std::source_location::current());

// Whether `result` has a value. A refusal must say why.
template <typename T>
bool Accepted(const Result<T>& result, std::source_location where = std::source_location::current()) {
  Require(result.has_value() || !result.error().message.empty(), "an error has a message", where);
  return result.has_value();
}

// For parsers of several texts: `input` cut at the lines that hold only "====", and padded to `count` parts.
// They are copies, so that the sanitizer sees a read past the end of each.
std::vector<std::string> Parts(std::string_view input, size_t count);

// `input` as it might come from a pipe or a socket: in pieces whose lengths depend on its own.
std::vector<std::string_view> Pieces(std::string_view input);

// For parsers that take a path: a folder that lasts as long as the process.
const std::string& ScratchFolder();

// Writes a file there, with its parents, and returns its path. An existing file is rewritten in place.
std::string WriteScratch(std::string_view relative, std::string_view content);

// 2026-01-01T00:00:00Z, for parsers that ask the time.
constexpr Time kFuzzNow = FromUnixSeconds(1767225600);

}  // namespace fleetlens
