#include "history/logs/log_reader.h"

#include <algorithm>
#include <map>

#include "base/file.h"
#include "base/utf8.h"
#include "history/logs/log_files.h"
#include "history/logs/log_group.h"
#include "history/logs/log_parser.h"
#include "history/logs/tar_archive.h"

namespace fleetlens {
namespace {

constexpr size_t kOffered = 65'536;  // Of a file's start, to `is_other`.

Status ReadText(const FoundFile& file, TextFile& text, const LogRequest& request, LogParser& parser,
                Findings& findings) {
  const std::string name = file.name();
  if (request.is_other && request.is_other(DecodeText(text.pending().substr(0, kOffered)))) {
    std::string all = DecodeText(text.TakeAll());
    RETURN_IF_ERROR(text.status());
    findings.report().searched.push_back(name);
    return request.take_other(name, std::move(all));
  }
  if (ReadUnlessLog(file, text, findings)) return {};

  const int64_t known_before = parser.known_lines();
  LogLine line{.place = name};
  for (std::string_view lines; !(lines = text.NextLines()).empty();) parser.Read(lines, line);
  parser.Read(text.pending(), line);

  const bool is_log = parser.known_lines() > known_before;
  if (is_log || (file.named && text.status())) findings.report().searched.push_back(name);
  if (!is_log && file.named && line.number > 0)
    findings.Note(fmt::format("{} has no line in the form of ParallelCluster's or Slurm's logs", name));
  return text.status();
}

// Calls `read` for each of `files`, with one parser for the copies of a log.
void ReadEach(std::span<const FoundFile> files, Findings& findings,
              const std::function<Status(const FoundFile&, LogParser&)>& read) {
  for (auto file = files.begin(); file != files.end();) {
    const std::string_view log = WithoutRotation(file->path);
    LogParser parser(findings, log);
    for (; file != files.end() && WithoutRotation(file->path) == log; ++file) {
      if (const Status status = read(*file, parser); !status)
        findings.report().failures.push_back(status.error());
    }
    parser.Flush();
  }
}

Status ReadTar(const std::string& name, TextFile& bytes, const LogRequest& request, Findings& findings) {
  ASSIGN_OR_RETURN(const TarArchive archive, TarArchive::Read(bytes, name));
  // Of two with one path the later counts, as when unpacking.
  std::map<std::string_view, const TarArchive::Member*> members;
  for (const TarArchive::Member& member : archive.members()) members[member.path] = &member;
  std::vector<FoundFile> files;
  files.reserve(members.size());
  for (const auto& [path, member] : members) {
    files.push_back(
        {.path = member->path, .version = {.modified_ns = ModifiedNanos(member->modified_seconds)}});
  }
  std::ranges::sort(files, ReadsBefore, &FoundFile::path);

  const size_t searched_before = findings.report().searched.size();
  ReadEach(files, findings, [&](const FoundFile& file, LogParser& parser) -> Status {
    ASSIGN_OR_RETURN(TextFile text, archive.Open(*members.at(file.path)));
    return ReadText(file, text, request, parser, findings);
  });
  if (archive.status() && findings.report().searched.size() == searched_before)
    findings.Note(fmt::format("the archive {} has no logs in it", name));
  return archive.status();
}

}  // namespace

LogReading ReadLogs(const LogRequest& request) {
  Findings findings(request.zone);
  std::vector<Error>& failures = findings.report().failures;
  ReadEach(FindFiles(request.paths, failures), findings,
           [&](const FoundFile& file, LogParser& parser) -> Status {
             if (request.on_file) request.on_file(file.name());
             ASSIGN_OR_RETURN(TextFile text, TextFile::Open(file.path, file.name()));
             return IsTar(text.pending()) ? ReadTar(file.name(), text, request, findings)
                                          : ReadText(file, text, request, parser, findings);
           });
  if (request.aws != nullptr && !request.log_group.empty()) {
    if (const Status read = ReadLogGroups(*request.aws, request.log_group, request.key, findings); !read)
      failures.push_back(read.error());
  }
  return findings.Take(request.zone_hints);
}

std::vector<std::string> DefaultLogPaths(const std::string& root) {
  std::vector<std::string> paths;
  if (std::string folder = JoinPath(root, "var/log/parallelcluster"); PathExists(folder))
    paths.push_back(std::move(folder));
  for (const std::string_view log :
       {"var/log/slurmctld.log", "var/log/slurm/slurmctld.log", "var/log/slurm-llnl/slurmctld.log"}) {
    for (std::string& path : WithRotatedCopies(JoinPath(root, log))) paths.push_back(std::move(path));
  }
  return paths;
}

}  // namespace fleetlens
