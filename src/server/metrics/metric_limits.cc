#include "server/metrics/metric_limits.h"

#include <cstdint>

namespace fleetlens {
namespace {

constexpr size_t kLongestLabelText = 200;

constexpr Metric kOmitted =
    Gauge("fleetlens_metrics_omitted", "How many of these have no series of their own, because of a limit.");

}  // namespace

void AddOmitted(std::string_view what, size_t count, MetricSet& out) {
  out.Add(kOmitted, {{"what", what}}, static_cast<double>(count));
}

std::string_view LabelText(std::string_view text) {
  if (text.size() <= kLongestLabelText) return text;
  size_t end = kLongestLabelText;
  const auto continues_character = [&] { return (static_cast<uint8_t>(text[end]) & 0xc0U) == 0x80U; };
  while (end > 0 && continues_character()) --end;
  return text.substr(0, end);
}

}  // namespace fleetlens
