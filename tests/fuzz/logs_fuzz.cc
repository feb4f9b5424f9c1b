// The lines of ParallelCluster's, slurmctld's and slurmd's logs, also as pasted or exported, with their
// bindings and times; the names of logs; trace keys; and the traces that the clues make. The second part is
// the log's name, and the third a key.
#include <set>

#include "fuzz/jobs_and_clues.h"
#include "history/import_batch.h"
#include "history/logs/log_parser.h"
#include "history/logs/pasted_text.h"
#include "history/trace/tracer.h"

namespace fleetlens {
namespace {

constexpr size_t kMostKeys = 6;

void Follow(const ClueBook& book, std::string_view text) {
  const auto key = ParseTraceKey(text);
  if (!Accepted(key) || key->kind == KeyKind::kDevice) return;
  const auto trace = Tracer(book, {}, kAllTime, kFuzzNow + 24h).Follow(*key);
  Require(trace.has_value(), "clues in memory can be traced");
  Require(std::ranges::is_sorted(trace->links, {}, &Link::start), "the oldest link comes first");
  for (const Link& link : trace->links)
    Require(link.end.value_or(link.start) >= link.start, "a link does not end before it starts");
}

void TraceClues(const LogReading& reading, std::string_view asked) {
  std::set<std::string> keys = {std::string(asked)};
  int64_t count = 0;
  Accepted(reading.clues.ForEach([&](const Clue& clue) -> Status {
    CheckClue(clue);
    Accepted(CheckImported(clue));
    for (const std::string* key : {&clue.job_id, &clue.node, &clue.instance_id, &clue.address}) {
      if (keys.size() < kMostKeys) keys.insert(*key);
    }
    ++count;
    return {};
  }));
  Require(count == reading.clues.size(), "the book gives back every clue");
  for (const std::string& key : keys) Follow(reading.clues, key);
  for (const UnreadLine& line : reading.report.unread)
    Require(IsValidUtf8(line.text), "an unread line is shown as valid UTF-8");
}

}  // namespace

void Fuzz(std::string_view input) {
  if (HasWideHostlist(AsLogged(input))) return;
  const std::vector<std::string> parts = Parts(input, 3);
  const std::string& text = parts[0];
  const std::string_view name = Trim(parts[1]);
  Require(name.starts_with(WithoutRotation(name)) && !ReadsBefore(name, name), "rotation adds to a name");
  Require(std::ranges::count(AsLogged(text), '\n') == std::ranges::count(text, '\n'),
          "lines stay as they are");

  Findings findings(input.size() % 3 == 0 ? std::optional(TimeZone::Fixed(9h)) : std::nullopt);
  LogParser parser(findings, name);
  if (input.size() % 4 == 0) {
    parser.ReadEvent(text, {.witness = Witness::kLogStream, .place = name, .event_time = kFuzzNow});
  } else {
    LogLine line{.place = name};
    parser.Read(text, line);
  }
  parser.Flush();
  TraceClues(findings.Take(), parts[2]);
}

}  // namespace fleetlens
