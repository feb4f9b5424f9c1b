#pragma once

#include <cstdint>
#include <string_view>

#include "base/result.h"

namespace fleetlens {

// nlohmann-json copies and prints by recursion, takes up to 30 times a text's size for its tree, and searches
// an ordered object from its start for every member that it adds.
struct JsonLimits {
  int deepest = 200;
  int64_t most_values = INT64_MAX;
  int64_t most_members = INT64_MAX;  // Of one object.
};

// Says which limit `text` is past, in one pass that builds nothing. What passes may still not be JSON.
Status CheckJsonLimits(std::string_view text, const JsonLimits& limits = {});

}  // namespace fleetlens
