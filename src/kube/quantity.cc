#include "kube/quantity.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"

namespace fleetlens::kube {
namespace {

struct QuantitySuffix {
  std::string_view text;
  double times = 1;
  double per = 1;  // Dividing gives 0.7 for "700m", where multiplying by 0.001 does not.
};

constexpr auto kQuantitySuffixes = std::to_array<QuantitySuffix>({{"n", 1, 1e9},
                                                                  {"u", 1, 1e6},
                                                                  {"m", 1, 1e3},
                                                                  {""},
                                                                  {"k", 1e3},
                                                                  {"M", 1e6},
                                                                  {"G", 1e9},
                                                                  {"T", 1e12},
                                                                  {"P", 1e15},
                                                                  {"E", 1e18},
                                                                  {"Ki", 0x1p10},
                                                                  {"Mi", 0x1p20},
                                                                  {"Gi", 0x1p30},
                                                                  {"Ti", 0x1p40},
                                                                  {"Pi", 0x1p50},
                                                                  {"Ei", 0x1p60}});

}  // namespace

std::optional<double> ParseQuantity(std::string_view text) {
  ConsumePrefix(text, "+");
  std::string_view rest = text;
  const std::optional<double> number = ParseNumber<double>(TakeWhile(rest, "0123456789."));
  if (!number) return std::nullopt;
  const auto* suffix = std::ranges::find(kQuantitySuffixes, rest, &QuantitySuffix::text);
  if (suffix == kQuantitySuffixes.end()) return ParseNumber<double>(text);
  const double amount = *number * suffix->times / suffix->per;
  return std::isfinite(amount) ? std::optional(amount) : std::nullopt;
}

}  // namespace fleetlens::kube
