// The API's JSON, read leniently. Only the parsers of this folder include this file.
#pragma once

#include <simdjson.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace fleetlens::kube {

// A value that may be missing. Asking it for what it is not gives nothing, so lookups can be chained.
class Json {
 public:
  Json() = default;
  explicit Json(simdjson::dom::element element) : element_(element) {}

  explicit operator bool() const { return element_ && !element_->is_null(); }
  Json operator[](std::string_view key) const;

  std::vector<Json> Items() const;
  std::vector<std::pair<std::string_view, Json>> Members() const;

  // The first item of a list whose `key` is this text, like a condition by its type.
  Json ItemWith(std::string_view key, std::string_view text) const;

  bool IsTrue() const;
  std::string Text() const;
  std::optional<int64_t> Integer() const;
  std::optional<Time> Moment() const;

 private:
  std::optional<simdjson::dom::element> element_;
};

// What it returns lasts until the next call. Not thread-safe.
class JsonParser {
 public:
  Result<Json> Parse(std::string_view text);

 private:
  simdjson::dom::parser parser_;
};

}  // namespace fleetlens::kube
