// JSON, read leniently: what is missing or of another type is simply absent, so that a client keeps
// working against an older or newer server. It also keeps nlohmann-json, which is slow to compile, out of
// the files that only read.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace fleetlens {

// A place in a Document, which must outlive it.
class Field {
 public:
  Field() = default;
  explicit Field(const nlohmann::ordered_json* json) : json_(json) {}

  // `path` may go down several objects, as in "cpu.efficiency".
  Field operator[](std::string_view path) const;

  // Whether it is there and not null.
  explicit operator bool() const;

  std::string Text() const;  // As it is, and so not fit for a terminal. A number or a boolean is spelled out.
  std::optional<double> Number() const;
  std::optional<int64_t> Integer() const;  // Only a whole number up to 2^53, so that sums of some are safe.
  std::optional<Duration> Length() const;  // From a number of seconds, up to 1,000 years either way.
  std::optional<Time> Moment() const;
  bool IsTrue() const;
  bool IsFalse() const;
  std::vector<Field> Items() const;
  std::vector<std::pair<std::string, Field>> Members() const;  // Of an object, in order.

 private:
  const nlohmann::ordered_json* json_ = nullptr;
};

class Document {
 public:
  static Result<Document> Parse(std::string_view text);

  Field root() const { return Field(json_.get()); }

  // Makes this listing go on with its next page.
  void AppendPage(const Document& page);

  // Indented, and in ASCII.
  std::string Pretty() const;

 private:
  std::shared_ptr<nlohmann::ordered_json> json_;
};

// `text` as a JSON string, with its quotes. Bytes that are not UTF-8 become U+FFFD.
std::string JsonString(std::string_view text);

}  // namespace fleetlens
