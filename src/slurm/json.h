// Slurm's JSON, read by the type that a value has, since that changes between releases. Only the JSON
// parsers of this folder include this file.
#pragma once

#include <simdjson.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace fleetlens::slurm {

// A value that may be missing. Asking it for what it is not gives nothing, so lookups can be chained.
class Json {
 public:
  Json() = default;
  explicit Json(simdjson::dom::element element) : element_(element) {}

  Json operator[](std::string_view key) const;

  // The items of an array, or the values of an object.
  std::vector<Json> Children() const;

  bool IsArray() const { return element_ && element_->is_array(); }
  bool IsTrue() const;
  std::string_view Text() const;

  // The strings of an array, or a string by itself.
  std::vector<std::string_view> Words() const;

  // From a plain number or from {set, infinite, number}. Nothing if it is unset, infinite or too large.
  template <typename T = int64_t>
  std::optional<T> Number() const {
    const std::optional<int64_t> number = Integer();
    return number && std::in_range<T>(*number) ? std::optional(static_cast<T>(*number)) : std::nullopt;
  }

  // From seconds since the epoch, where zero means never.
  std::optional<Time> Timestamp() const;

 private:
  std::optional<int64_t> Integer() const;

  std::optional<simdjson::dom::element> element_;
};

// A job or a node. It has some hundred members, which are several times faster to search side by side than
// in the parsed document.
class JsonRecord {
 public:
  explicit JsonRecord(simdjson::dom::object object);

  Json operator[](std::string_view key) const;

 private:
  std::vector<simdjson::dom::key_value_pair> members_;
};

// Hands over each record in the list `key` of a command's output, until `receive` fails. A record lasts for
// that call only. kUnavailable if the output reports errors, as it does while slurmctld is down.
Status ForEachRecord(std::string output, std::string_view key,
                     const std::function<Status(const JsonRecord&)>& receive);

}  // namespace fleetlens::slurm
