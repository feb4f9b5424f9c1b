#pragma once

#include <optional>
#include <string_view>

namespace fleetlens::kube {

// An amount of a resource, like "500m", "1.5Gi", "2k" or "12e6". Nothing for other text, or below zero.
std::optional<double> ParseQuantity(std::string_view text);

}  // namespace fleetlens::kube
