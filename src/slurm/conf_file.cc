#include "slurm/conf_file.h"

#include <glob.h>

#include <memory>
#include <span>

#include "base/file.h"
#include "base/text.h"

namespace fleetlens::slurm {
namespace {

constexpr int kDeepestInclude = 16;

// Trimmed, and with "\#" as a plain "#".
std::string WithoutComment(std::string_view line) {
  std::string kept;
  while (!line.empty() && line.front() != '#') {
    if (line.starts_with("\\#")) line.remove_prefix(1);
    kept += line.front();
    line.remove_prefix(1);
  }
  return std::string(Trim(kept));
}

// Removes a line and its continuations from `text`, counting them.
std::string TakeStatement(std::string_view& text, int& lines_taken) {
  std::string statement;
  while (!text.empty()) {
    const std::string_view line = TakeLine(text);
    ++lines_taken;
    if (line.starts_with(' ') || line.starts_with('\t')) statement += ' ';
    statement += WithoutComment(line);
    if (!statement.ends_with('\\')) break;
    statement.pop_back();
  }
  return statement;
}

std::string_view TakeValue(std::string_view& text) {
  text = Trim(text);
  if (!ConsumePrefix(text, "\"")) return TakeWord(text);
  const auto [quoted, rest] = Cut(text, "\"");
  text = rest;
  return quoted;
}

Result<ConfLine> ParseSettings(std::string_view text, std::string place) {
  ConfLine line{.place = std::move(place)};
  while (!Trim(text).empty()) {
    auto [before, rest] = Cut(text, "=");
    const std::string_view key = TakeWord(before);
    if (!text.contains('=') || key.empty() || !Trim(before).empty()) {
      return Invalid("{}: expected Key=Value at '{:.40}'", line.place, Trim(text));
    }
    line.settings[ToLower(key)] = TakeValue(rest);
    text = rest;
  }
  return line;
}

// A pattern may match nothing, but a plain path stands for itself even if it is missing.
std::vector<std::string> MatchFiles(const std::string& pattern) {
  if (!pattern.contains('*')) return {pattern};
  glob_t matches{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&matches, globfree);
  if (glob(pattern.c_str(), 0, nullptr, &matches) != 0) return {};
  const std::span paths(matches.gl_pathv, matches.gl_pathc);
  return {paths.begin(), paths.end()};
}

class Reader {
 public:
  explicit Reader(std::string cluster) : cluster_(std::move(cluster)) {}

  Status Read(const std::string& path, int depth) {
    ASSIGN_OR_RETURN(const std::string content, ReadTextFile(path));
    int lines_taken = 0;
    for (std::string_view text = content; !text.empty();) {
      std::string place = fmt::format("{}:{}", path, lines_taken + 1);
      const std::string statement = TakeStatement(text, lines_taken);
      std::string_view rest = statement;
      const std::string first_word = ToLower(TakeWord(rest));
      if (first_word == "include") {
        const Status included = Include(TakeValue(rest), ParentPath(path), depth + 1);
        if (!included) return Fail(ErrorCode::kFailed, "{}: {}", place, included.error().message);
      } else if (!first_word.empty()) {
        ASSIGN_OR_RETURN(ConfLine line, ParseSettings(statement, std::move(place)));
        if (!line["clustername"].empty()) cluster_ = ToLower(line["clustername"]);
        lines_.push_back(std::move(line));
      }
    }
    return {};
  }

  std::vector<ConfLine> lines() && { return std::move(lines_); }

 private:
  Status Include(std::string_view written, std::string_view folder, int depth) {
    if (depth > kDeepestInclude) return Invalid("the files include each other without end");
    std::string pattern = written.starts_with('/') ? std::string(written) : JoinPath(folder, written);
    for (size_t at = pattern.find("%c"); at != std::string::npos; at = pattern.find("%c", at)) {
      if (cluster_.empty()) return Invalid("'{}' needs ClusterName to be set first", written);
      pattern.replace(at, 2, cluster_);
      at += cluster_.size();
    }
    for (const std::string& path : MatchFiles(pattern)) RETURN_IF_ERROR(Read(path, depth));
    return {};
  }

  std::string cluster_;
  std::vector<ConfLine> lines_;
};

}  // namespace

std::string_view ConfLine::operator[](std::string_view key) const {
  const auto found = settings.find(key);
  return found == settings.end() ? std::string_view() : found->second;
}

Result<std::vector<ConfLine>> ReadConfLines(const std::string& path, std::string cluster) {
  Reader reader(std::move(cluster));
  RETURN_IF_ERROR(reader.Read(path, 0));
  return std::move(reader).lines();
}

}  // namespace fleetlens::slurm
