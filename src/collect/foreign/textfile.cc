#include <sys/stat.h>

#include "base/background.h"
#include "base/bytes.h"
#include "base/file.h"
#include "collect/foreign/foreign.h"
#include "collect/foreign/merger.h"

namespace fleetlens {
namespace {

constexpr Metric kError =
    Gauge("node_textfile_scrape_error", "1 if a text file could not be read or parsed, else 0.");
constexpr Metric kModified =
    Gauge("node_textfile_mtime_seconds", "When a text file that was read was last changed.");

constexpr int64_t kLargestFile = 16 * kMiB;

struct Textfile {
  std::string path;
  double modified = 0;
  Result<std::string> content;
};

Textfile ReadTextfile(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {path, 0, SystemError("read", path)};
  if (!S_ISREG(status.st_mode) || status.st_size > kLargestFile) {
    return {path, 0, Invalid("{} is not a plain file of at most {}", path, FormatBytes(kLargestFile))};
  }
  return {path, static_cast<double>(status.st_mtime), ReadFile(path)};
}

Result<std::vector<Textfile>> ReadTextfiles(const std::string& folder) {
  ASSIGN_OR_RETURN(const auto names, ListFolder(folder));
  std::vector<Textfile> files;
  for (const std::string& name : names) {
    if (name.ends_with(".prom")) files.push_back(ReadTextfile(JoinPath(folder, name)));
  }
  return files;
}

class TextfileCollector final : public Collector {
 public:
  TextfileCollector(const std::string& folder, Duration patience)
      : folder_(folder), files_([folder] { return ReadTextfiles(folder); }, patience) {}

  Status Collect(Time /*now*/, MetricSet& out) override {
    std::string empty_file;
    Status outcome = folder_.empty() ? Status() : MergeFiles(out, empty_file);
    out.Add(kError, outcome ? 0 : 1);
    // To node_exporter that is no error. We count it, as it is what a writer that died leaves.
    if (outcome && !empty_file.empty()) outcome = Invalid("{} is empty", empty_file);
    // The folder was asked for, so to lack it or a file in it is a fault.
    if (!outcome) outcome.error().code = ErrorCode::kFailed;
    return outcome;
  }

 private:
  Status MergeFiles(MetricSet& out, std::string& empty_file) {
    files_.Start();
    const auto files = files_.Finish();
    if (!files) return Fail(ErrorCode::kUnavailable, "{} does not answer; is it on a dead mount?", folder_);
    if (!*files) return std::unexpected(files->error());
    Status outcome;
    Merger merger(out);
    for (const auto& [path, modified, content] : **files) {
      if (!content) {
        outcome = std::unexpected(content.error());
      } else if (const Status merged = merger.Merge(*content); !merged) {
        outcome = Wrap(path, merged.error());
      } else {
        out.Add(kModified, {{"file", path}}, modified);
        if (content->empty()) empty_file = path;
      }
    }
    return outcome;
  }

  std::string folder_;
  BackgroundReading<Result<std::vector<Textfile>>> files_;
};

}  // namespace

std::unique_ptr<Collector> MakeTextfileCollector(const std::string& folder, Duration patience) {
  return std::make_unique<TextfileCollector>(folder, patience);
}

}  // namespace fleetlens
