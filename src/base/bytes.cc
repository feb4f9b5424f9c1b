#include "base/bytes.h"

#include <cmath>

#include "base/text.h"

namespace fleetlens {
namespace {

constexpr std::string_view kPrefixes = "KMGTP";

}  // namespace

Result<int64_t> ParseBytes(std::string_view text) {
  const auto invalid = [&] { return Invalid("'{}' is not a size; write it like 512MiB or 20GiB", text); };
  std::string_view rest = Trim(text);
  const auto amount = ParseNumber<double>(TakeWhile(rest, "0123456789."));
  if (!amount) return invalid();

  double bytes = *amount;
  const std::string unit = ToUpper(Trim(rest));
  if (!unit.empty() && unit != "B") {
    const size_t prefix = kPrefixes.find(unit.front());
    const std::string_view tail = std::string_view(unit).substr(1);
    if (prefix == std::string_view::npos) return invalid();
    if (!tail.empty() && tail != "B" && tail != "I" && tail != "IB") return invalid();
    bytes *= std::pow(tail == "B" ? 1000 : 1024, prefix + 1);
  }
  if (bytes >= 0x1p62) return invalid();
  return std::llround(bytes);
}

std::string FormatBytes(double bytes) {
  if (bytes < 999.5) return fmt::format("{:.0f} B", bytes);
  size_t prefix = 0;
  for (bytes /= 1024; bytes >= 999.5 && prefix + 1 < kPrefixes.size(); bytes /= 1024) ++prefix;
  const int decimals = int{bytes < 9.995} + int{bytes < 99.95};
  return fmt::format("{:.{}f} {}iB", bytes, decimals, kPrefixes[prefix]);
}

}  // namespace fleetlens
