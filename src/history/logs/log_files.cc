#include "history/logs/log_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <set>

#include "aws/cloudtrail.h"
#include "aws/hyperpod.h"
#include "aws/wire.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "history/logs/log_parser.h"
#include "history/logs/origin.h"
#include "history/logs/tar_archive.h"

namespace fleetlens {
namespace {

constexpr size_t kTellingBytes = 4096;

class Walk {
 public:
  explicit Walk(std::vector<Error>& failures) : failures_(failures) {}

  void Visit(const std::string& path, bool named) {
    struct stat status{};
    if (path != "-" && stat(path.c_str(), &status) != 0) {
      const bool missing = errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
      if (missing && !named) return;
      failures_.push_back(SystemError("read", path).error());
      if (missing) failures_.back().code = ErrorCode::kInvalid;
      return;
    }
    if (!seen_.emplace(status.st_dev, status.st_ino).second) return;
    if (S_ISDIR(status.st_mode)) {
      const auto names = ListFolder(path);
      if (!names) return failures_.push_back(names.error());
      for (const std::string& name : *names) Visit(JoinPath(path, name), /*named=*/false);
    } else if (named || S_ISREG(status.st_mode)) {
      const int64_t modified = ModifiedNanos(status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
      files_.push_back({path, named, {status.st_dev, status.st_ino, status.st_size, modified}});
    }
  }

  std::vector<FoundFile> Take() { return std::move(files_); }

 private:
  std::vector<Error>& failures_;
  std::set<std::pair<dev_t, ino_t>> seen_;
  std::vector<FoundFile> files_;
};

// The name of a format that may well hold logs, and that we cannot open. Empty for others.
std::string_view ArchiveFormat(std::string_view start) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kMagic = {
      {{"\x28\xB5\x2F\xFD", "zstd"}, {"\xFD\x37zXZ", "xz"}, {"BZh91AY", "bzip2"}, {"PK\x03\x04", "zip"}}};
  for (const auto& [magic, format] : kMagic) {
    if (start.starts_with(magic)) return format;
  }
  return IsTar(start) ? "tar" : "";
}

// Spreadsheets, wheels and much else are archives too.
bool MayHoldLogs(std::string_view name) {
  static constexpr auto kEndings = std::to_array<std::string_view>(
      {".zip", ".tar", ".gz", ".tgz", ".xz", ".txz", ".bz2", ".tbz2", ".zst"});
  return name.contains("log") || name.contains("mgtd") ||
         std::ranges::any_of(kEndings, [&](std::string_view ending) { return name.ends_with(ending); });
}

// A log too can have zero bytes, after a crash or where it was truncated under its writer.
bool IsBinary(std::string_view start) {
  LogLine line;
  return start.substr(0, kTellingBytes).contains('\0') &&
         start.find_first_not_of('\0') != std::string_view::npos &&
         TakeApart(start, line) == Writer::kUnknown;
}

bool IsJsonWith(std::string_view start, std::initializer_list<std::string_view> any_key) {
  start = Trim(start.substr(0, 4 * kTellingBytes));
  if (Skip(start, "[")) start = Trim(start);
  return start.starts_with('{') &&
         std::ranges::any_of(any_key, [&](auto key) { return start.contains(key); });
}

Status ReadResourceConfig(const FoundFile& file, std::string_view json, ClueBook& clues) {
  const auto config = aws::ParseResourceConfig(json);
  if (!config) return Wrap(file.name(), config.error());
  const Time time = file.path == "-" ? Now() : FromUnixMillis(file.version.modified_ns / 1'000'000);
  for (const aws::HyperPodNode& node : config->nodes) {
    if (node.instance_id.empty() || node.host.empty()) continue;
    clues.Add({.kind = ClueKind::kSeen,
               .time = time,
               .until = time,
               .node = node.host,
               .instance_id = node.instance_id,
               .address = node.address,
               .instance_type = node.instance_type,
               .zone = node.zone,
               .market = node.market,
               .witness = Witness::kHyperPodConfig,
               .place = file.name()});
  }
  return {};
}

// What `aws logs filter-log-events` and `get-log-events` print. The second leaves out the stream's name.
Status ReadSavedEvents(const std::string& name, std::string_view json, Findings& findings) {
  const auto document = Document::Parse(json);
  if (!document) return Wrap(name, document.error());
  std::map<std::string, LogParser> parsers;
  for (const Field event : document->root()["events"].Items()) {
    const std::string stream = event["logStreamName"] ? event["logStreamName"].Text() : name;
    const LogLine line{.place = name, .event_time = aws::EpochMillis(event["timestamp"])};
    parsers.try_emplace(stream, findings, stream).first->second.ReadEvent(event["message"].Text(), line);
  }
  for (auto& [stream, parser] : parsers) parser.Flush();
  return {};
}

}  // namespace

int64_t ModifiedNanos(int64_t seconds, int64_t nanos) {
  constexpr int64_t kNanosInSecond = 1'000'000'000;
  constexpr int64_t kLatest = INT64_MAX / kNanosInSecond;
  return seconds > -kLatest && seconds < kLatest ? seconds * kNanosInSecond + nanos : 0;
}

std::vector<FoundFile> FindFiles(std::span<const std::string> paths, std::vector<Error>& failures) {
  Walk walk(failures);
  for (const std::string& path : paths) walk.Visit(path, /*named=*/true);
  std::vector<FoundFile> files = walk.Take();
  std::ranges::sort(files, ReadsBefore, &FoundFile::path);
  return files;
}

std::vector<std::string> WithRotatedCopies(const std::string& path) {
  std::vector<std::string> paths;
  if (PathExists(path)) paths.push_back(path);
  const std::string_view log = BaseName(path);
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  for (const std::string& name :
       ListFolder(folder.empty() ? "." : folder).value_or(std::vector<std::string>())) {
    if (name != log && WithoutRotation(name) == log) paths.push_back(folder + name);
  }
  return paths;
}

bool ReadUnlessLog(const FoundFile& file, TextFile& text, Findings& findings) {
  const std::string_view start = text.pending();
  Status status;
  if (const std::string_view format = ArchiveFormat(start); !format.empty()) {
    if (!file.named && !MayHoldLogs(BaseName(file.path))) return true;
    status = Invalid("cannot read {}: it is a {} archive; unpack it first", file.name(), format);
  } else if (IsBinary(start)) {
    if (!file.named) return true;
    status = Invalid("cannot read {}: it is binary data, not a log", file.name());
  } else if (IsJsonWith(start,
                        {"\"eventVersion\"", "\"eventName\"", "\"CloudTrailEvent\"", "\"EventName\""})) {
    status = aws::ParseCloudTrail(text.TakeAll(), file.name(),
                                  [&](const Clue& clue) { findings.clues().Add(clue); });
  } else if (IsJsonWith(start, {"\"ClusterConfig\"", "\"CustomerIpAddress\""})) {
    status = ReadResourceConfig(file, text.TakeAll(), findings.clues());
  } else if (IsJsonWith(start, {"\"events\""}) && start.contains("\"ingestionTime\"")) {
    status = ReadSavedEvents(file.name(), text.TakeAll(), findings);
  } else {
    return false;
  }
  if (!text.status()) status = text.status();
  if (status) {
    findings.report().searched.push_back(file.name());
  } else {
    findings.report().failures.push_back(status.error());
  }
  return true;
}

}  // namespace fleetlens
