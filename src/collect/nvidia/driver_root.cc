#include "collect/nvidia/driver_root.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "base/file.h"

namespace fleetlens {
namespace {

#ifdef __aarch64__
constexpr std::string_view kMultiarchFolder = "lib/aarch64-linux-gnu";
#else
constexpr std::string_view kMultiarchFolder = "lib/x86_64-linux-gnu";
#endif

// Plain "lib" is last, as on some systems it holds the 32-bit library. The one before it is Bottlerocket's.
constexpr auto kLibraryFolders =
    std::to_array<std::string_view>({kMultiarchFolder, "lib64", "lib/nvidia/tesla", "lib"});
constexpr int kMostLinkSteps = 8;

// Debian leads to the library through /etc/alternatives, which the kernel would look for in our own root.
std::optional<std::string> FollowLinksBelow(const std::string& root, std::string path) {
  std::array<char, PATH_MAX> buffer{};
  for (int step = 0; step < kMostLinkSteps; ++step) {
    const ssize_t size = readlink(path.c_str(), buffer.data(), buffer.size());
    if (size <= 0) return PathExists(path) ? std::optional(path) : std::nullopt;
    const std::string_view target(buffer.data(), size);
    path = target.starts_with('/') ? JoinPath(root, target.substr(1)) : JoinPath(ParentPath(path), target);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> FindNvmlBelow(const std::string& root) {
  for (const std::string& driver :
       {JoinPath(root, "run/nvidia/driver"), JoinPath(root, "home/kubernetes/bin/nvidia"), root}) {
    for (const std::string_view folder : kLibraryFolders) {
      for (const std::string_view prefix : {"usr/", ""}) {
        const std::string path = JoinPath(driver, fmt::format("{}{}/{}", prefix, folder, kNvmlLibrary));
        if (auto found = FollowLinksBelow(driver, path)) return found;
      }
    }
  }
  return std::nullopt;
}

}  // namespace fleetlens
