// YAML as a plain tree that remembers line numbers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace fleetlens {

struct YamlNode {
  enum class Kind : uint8_t { kNull, kScalar, kList, kMap };

  Kind kind = Kind::kNull;
  int line = 0;                    // From 1. For an entry of a map, the line of its key.
  std::string key;                 // Set on the entries of a map.
  std::string text;                // A scalar's value.
  std::vector<YamlNode> children;  // A list's items or a map's entries, in order.
};

// Parses one document. A key given twice is an error. Errors start with "line N: ".
Result<YamlNode> ParseYaml(std::string_view text);

}  // namespace fleetlens
