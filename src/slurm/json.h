// Slurm's JSON, read by the type that a value has, since that changes between releases. Only the JSON
// parsers of this folder include this file.
#pragma once

#include <simdjson.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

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

  std::optional<simdjson::dom::object> Object() const;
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

// A job or a node. Its hundred and more members are put in a hash table, since searching the parsed document
// for each would take as long as parsing it.
class JsonRecord {
 public:
  explicit JsonRecord(simdjson::dom::object object);

  Json operator[](std::string_view key) const;

 private:
  struct Member {
    simdjson::dom::object::iterator place;
    uint32_t earlier = 0;  // The one before it in its bucket.
  };

  // Members are counted from 1, and 0 stands for none.
  std::vector<Member> members_;
  std::array<uint32_t, 256> latest_{};  // In each bucket.
};

}  // namespace fleetlens::slurm
