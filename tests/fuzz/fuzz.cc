#include "fuzz/fuzz.h"

#include <fmt/core.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/text.h"

namespace fleetlens {
namespace {

struct Scratch {
  Scratch() { Require(mkdtemp(path.data()) != nullptr, "a scratch folder can be made"); }
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path = std::filesystem::temp_directory_path() / "fleetlens-fuzz-XXXXXX";
};

}  // namespace

void Require(bool holds, std::string_view promised, std::source_location where) {
  if (holds) return;
  // Not on standard error, which scripts/fuzz closes to be rid of the parsers' warnings.
  fmt::print("{}:{}: broken promise: {}\n", where.file_name(), where.line(), promised);
  std::fflush(stdout);
  std::abort();
}

std::vector<std::string> Parts(std::string_view input, size_t count) {
  const std::vector<std::string_view> found = Split(input, "====\n");
  std::vector<std::string> parts(found.begin(), found.end());
  parts.resize(count);
  return parts;
}

std::vector<std::string_view> Pieces(std::string_view input) {
  const size_t length = 1 + input.size() % 61 + input.size() / 64;
  std::vector<std::string_view> pieces;
  for (size_t at = 0; at < input.size(); at += length) pieces.push_back(input.substr(at, length));
  return pieces;
}

const std::string& ScratchFolder() {
  static const Scratch kScratch;
  return kScratch.path;
}

std::string WriteScratch(std::string_view relative, std::string_view content) {
  const std::filesystem::path path = std::filesystem::path(ScratchFolder()) / relative;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  file << content << std::flush;
  Require(file.good(), "a scratch file can be written");
  return path;
}

}  // namespace fleetlens

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fleetlens::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
