// The little PromQL that we write. Whatever is in a name or a value stays text.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace fleetlens {

struct Matcher {
  std::string label;
  std::string_view relation;  // "=", "!=" or "=~".
  std::string value;
};

// Selects the series that pass all its matchers.
using Selector = std::vector<Matcher>;

std::string FormatSelector(const Selector& selector);

// With a range that is `length` rounded up to seconds, as in {job="x"}[60s].
std::string FormatRange(const Selector& selector, Duration length);

// A regular expression that matches just these texts.
std::string AnyOf(std::span<const std::string> texts);

}  // namespace fleetlens
