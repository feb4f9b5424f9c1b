#pragma once

#include <optional>
#include <string>

#include "base/time.h"

namespace fleetlens {

// How a place to which metrics are sent last fared.
struct OutputStatus {
  std::string name;  // For people, and without credentials.
  std::optional<Time> last_success;
  std::string error;  // Of the last attempt.
};

}  // namespace fleetlens
