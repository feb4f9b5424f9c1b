// Finding files, and telling what they are.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "history/logs/findings.h"
#include "history/logs/text_file.h"

namespace fleetlens {

// It differs once a file has been written to.
struct FileVersion {
  uint64_t device = 0;
  uint64_t inode = 0;
  int64_t size = 0;
  int64_t modified_ns = 0;

  auto operator<=>(const FileVersion&) const = default;
};

// For a FileVersion. 0, as if it were not known, if it is after the year 2262.
int64_t ModifiedNanos(int64_t seconds, int64_t nanos = 0);

struct FoundFile {
  std::string path;
  bool named = false;  // By the user, and not just found in a folder.
  FileVersion version;

  std::string name() const { return path == "-" ? "standard input" : path; }
};

// Each file at or below `paths` once, in the order of ReadsBefore. What cannot be reached joins `failures`.
std::vector<FoundFile> FindFiles(std::span<const std::string> paths, std::vector<Error>& failures);

// Those of `path` and its rotated copies that exist.
std::vector<std::string> WithRotatedCopies(const std::string& path);

// If the file is not made of a log's lines, does all that there is to do with it and returns true: reads
// the JSON of AWS's services, reports an archive that needs unpacking, or passes over other binary
// data.
bool ReadUnlessLog(const FoundFile& file, TextFile& text, Findings& findings);

}  // namespace fleetlens
