// Reads Prometheus's text format, version 0.0.4.
#pragma once

#include <string_view>

#include "base/result.h"
#include "prom/metric_set.h"

namespace fleetlens {

// Adds the samples to `out`, without any timestamps. Errors start with "line N: ". After one, `out` has
// a part of the samples, and should be discarded. A last line without its newline counts as cut short.
Status ParseExposition(std::string_view text, MetricSet& out);

bool IsLabelName(std::string_view text);

// Removes a quoted label value from the front of `text`, and appends it to `value` without its escapes.
// False if there is none.
bool TakeQuoted(std::string_view& text, std::string& value);

}  // namespace fleetlens
