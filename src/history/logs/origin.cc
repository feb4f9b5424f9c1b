#include "history/logs/origin.h"

#include <re2/re2.h>

#include <tuple>

#include "base/text.h"
#include "model/clue.h"

namespace fleetlens {
namespace {

std::string_view WithoutGz(std::string_view path) {
  return path.ends_with(".gz") ? path.substr(0, path.size() - 3) : path;
}

bool IsRotation(std::string_view suffix) {
  constexpr size_t kLongest = 40;
  if (suffix.size() < 2 || suffix.size() > kLongest || (suffix.front() != '.' && suffix.front() != '-'))
    return false;
  const std::string_view rest = suffix.substr(1);
  if (rest.size() <= 4) return suffix.front() == '.' && IsDigits(rest);
  return rest.size() >= 8 && rest.starts_with("20") && rest.find_first_not_of("0123456789-_") == rest.npos;
}

// Numbers count back from the live log, and dates count up to it.
auto SortKey(std::string_view path) {
  const std::string_view log = WithoutRotation(path);
  const std::string_view suffix = WithoutGz(path).substr(log.size());
  const int number =
      suffix.size() > 1 && suffix.size() <= 5 ? ParseNumber<int>(suffix.substr(1)).value_or(0) : 0;
  return std::tuple(log, suffix.empty(), -number, path);
}

}  // namespace

Origin OriginOf(std::string_view name) {
  static const RE2 kStream(R"(([\w-]+)(?:\.[\w.-]+?)?\.(i-[0-9a-f]{17}|i-[0-9a-f]{8})\.)", RE2::Latin1);
  static const RE2 kNodeAfter(R"(\bslurmd[-._]([A-Za-z][\w-]*)(?:\.[\w.-]+)?\.log\b[^/]*$)", RE2::Latin1);
  static const RE2 kNodeBefore(R"(([A-Za-z][\w-]*)[-._]slurmd\.log\b[^/]*$)", RE2::Latin1);
  static const RE2 kNodeLast(R"(\bslurmd\.log\.([A-Za-z][\w-]*\d)\b[^/]*$)", RE2::Latin1);
  static const RE2 kInstance(R"(.*(?:\b|_)(i-[0-9a-f]{17}|i-[0-9a-f]{8})(?:\b|_))", RE2::Latin1);
  const re2::StringPiece text(name.data(), name.size());
  Origin origin;
  if (RE2::PartialMatch(text, kStream, &origin.node, &origin.instance_id)) return origin;
  RE2::PartialMatch(text, kInstance, &origin.instance_id);
  for (const RE2* pattern : {&kNodeAfter, &kNodeBefore, &kNodeLast}) {
    if (RE2::PartialMatch(text, *pattern, &origin.node)) break;
  }
  if (IsInstanceId(origin.node)) origin.node.clear();
  return origin;
}

std::string_view WithoutRotation(std::string_view path) {
  path = WithoutGz(path);
  const size_t name = path.rfind('/') + 1;
  for (size_t at = name + 1; at < path.size(); ++at) {
    if (IsRotation(path.substr(at))) return path.substr(0, at);
  }
  return path;
}

bool ReadsBefore(std::string_view a, std::string_view b) { return SortKey(a) < SortKey(b); }

}  // namespace fleetlens
