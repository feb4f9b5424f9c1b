// The scale journal: its records, opening it after a crash and writing on, and the history and the breaker
// that come of it; and the reasons of our drains.
#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "fuzz/fuzz.h"
#include "scale/journal.h"
#include "scale/journal_records.h"
#include "scale/policy.h"
#include "scale/report.h"

namespace fleetlens {
namespace {

using scale::Operation;

void WriteAgain(const Operation& operation) {
  const auto again =
      scale::ParseJournal(scale::HeaderRecord("arn", "lab").Text() + "\n" +
                          scale::BeginRecord(operation.id, operation, operation.begun).Text() + "\n");
  Require(again && again->operations.size() == 1, "what was read can be written and read again");
  const Operation& copy = again->operations.front();
  Require(copy.begun == operation.begun && copy.action == operation.action &&
              copy.leeway == operation.leeway && copy.requested == operation.requested &&
              copy.targets.size() == operation.targets.size(),
          "an operation survives its record");
}

// What the next process does, whether the last line is whole or not.
void Reopen(std::string_view input, const Result<scale::JournalContent>& content) {
  WriteScratch("scale/lab.journal", input);
  auto journal = scale::Journal::Open(ScratchFolder(), "arn/lab", "lab");
  Require(Accepted(journal) == content.has_value(), "a journal opens if it can be read");
  if (!journal) return;
  if (const Operation* open = scale::FindUnfinished(journal->operations()))
    Require(journal->End(std::string(open->id), "stopped", kFuzzNow).has_value(),
            "an operation can be ended");
  Require(journal->Begin({.group = "gpu"}, kFuzzNow).has_value(), "an operation can be begun");
  const auto after = scale::ReadJournal(ScratchFolder(), "arn/lab");
  Require(after && after->operations == journal->operations() &&
              after->operations.size() == content->operations.size() + 1,
          "the next process knows what this one does");
}

}  // namespace

void Fuzz(std::string_view input) {
  const std::string_view id = scale::OperationOfReason(input);
  Require(scale::OperationOfReason(scale::DrainReason(id)) == id, "a drain's reason names its operation");

  const auto content = scale::ParseJournal(input);
  Reopen(input, content);
  if (!Accepted(content)) return;
  Require(scale::ParseJournal(input.substr(0, input.size() / 2)).has_value(), "a crash may cut it anywhere");
  std::ranges::for_each(content->operations, WriteAgain);
  Require(scale::BreakerOf(content->operations, kFuzzNow).removals >= 0, "the breaker counts removals");
  for (const JsonObject& event : scale::HistoryJson(content->operations, 10))
    Require(Document::Parse(event.Text()).has_value(), "the history is JSON");
}

}  // namespace fleetlens
