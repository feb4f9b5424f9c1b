#include "support/testing.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/file.h"

namespace fleetlens {

TempFolder::TempFolder() : path_(std::filesystem::temp_directory_path() / "fleetlens-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
}

TempFolder::TempFolder(std::initializer_list<std::pair<std::string_view, std::string_view>> files)
    : TempFolder() {
  for (const auto& [relative, content] : files) Write(relative, content);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempFolder::Path(std::string_view relative) const { return JoinPath(path_, relative); }

void TempFolder::Write(std::string_view relative, std::string_view content) const {
  const std::filesystem::path file = Path(relative);
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << content;
}

void TempFolder::Remove(std::string_view relative) const { std::filesystem::remove_all(Path(relative)); }

std::string FixturePath(std::string_view relative) {
  return JoinPath(FLEETLENS_SOURCE_DIR "/tests/fixtures", relative);
}

std::optional<std::string> ReadSample(std::string_view relative) {
  auto content = ReadFile(JoinPath(FLEETLENS_SOURCE_DIR "/../shared/samples", relative));
  return content ? std::optional(*std::move(content)) : std::nullopt;
}

}  // namespace fleetlens
