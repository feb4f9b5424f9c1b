// The list of jobs or nodes in a command's JSON, read while it is still being printed. Only the JSON parsers
// of this folder include this file.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "slurm/json.h"

namespace fleetlens::slurm {

// Hands over each record in the list `key`, until `receive` fails. A record lasts for that call only.
//
// Slurm opens all records with the same key, so the start of the latest can be guessed without reading the
// text. What precedes it is closed with "]}" and parsed, which succeeds only if the guess was right; those
// records are then dropped from the text. A wrong guess thus costs memory, and never changes the outcome.
class JsonListReader {
 public:
  using Receive = std::function<Status(const JsonRecord&)>;

  JsonListReader(std::string_view key, Receive receive) : key_(key), receive_(std::move(receive)) {}

  // The next piece of the output, which may end anywhere.
  void Add(std::string_view piece);

  // Call it once, after the last piece. If it fails, the records that were handed over are void.
  // kUnavailable if the output reports errors, as it does while slurmctld is down.
  Status Finish();

 private:
  struct Layout {
    size_t head_size = 0;  // Up to and with the list's bracket.
    size_t members = 0;    // Of the document, up to and with the list.
    std::string opening;   // Of a record, up to and with its first key.
  };

  std::optional<Layout> FindLayout();
  void TakeWholeRecords(const Layout& layout);
  // Each parses the start of text_. The result lasts until the next call.
  Result<Json> Parse(size_t size);
  Result<Json> ParseWithListClosedAt(size_t end);
  void HandOver(Json list);

  std::string key_;
  Receive receive_;
  Status received_;
  std::string text_;     // The output so far, less the records that were handed over.
  size_t next_try_ = 0;  // The size of text_ at which to look for whole records again.
  std::optional<Layout> layout_;
  simdjson::dom::parser parser_;
};

// The same for output that is all there.
Status ForEachRecord(std::string_view output, std::string_view key, JsonListReader::Receive receive);

}  // namespace fleetlens::slurm
