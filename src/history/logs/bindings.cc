#include "history/logs/bindings.h"

#include <algorithm>
#include <array>
#include <functional>

#include "base/text.h"
#include "history/logs/log_line.h"

namespace fleetlens {
namespace {

// "2024, 5, 5, 0, 50, 9, tzinfo=...". It is UTC whatever its tzinfo says, and Python omits zero seconds.
std::optional<Time> ParseLaunchTime(std::string_view text) {
  std::array<uint16_t, 6> parts{};
  size_t count = 0;
  while (count < parts.size()) {
    const auto part = ParseNumber<uint16_t>(TakeDigits(text));
    if (!part || !(Skip(text, ", ") || text.starts_with(')'))) break;
    parts[count++] = *part;
  }
  // std::chrono would wrap these around.
  constexpr std::array<uint16_t, 6> kLargest = {9999, 12, 31, 23, 59, 59};
  if (count < 5 || !std::ranges::equal(parts, kLargest, std::less_equal())) return std::nullopt;
  const std::chrono::year_month_day day = std::chrono::year(parts[0]) / parts[1] / parts[2];
  if (!day.ok()) return std::nullopt;
  return std::chrono::sys_days(day) + parts[3] * 1h + parts[4] * 1min + parts[5] * 1s;
}

// `fields` are those of one EC2Instance after its id.
void ReadFields(std::string_view fields, Binding& binding) {
  if (!Skip(fields, ", private_ip='")) return;
  const std::string_view main_address = TakeQuoted(fields).value_or("");
  binding.addresses = main_address;
  if (std::string_view set = fields; SkipPast(set, "{")) {
    while (Skip(set, "'")) {
      const std::string_view address = TakeQuoted(set).value_or(main_address);
      if (address != main_address) binding.addresses.append(",").append(address);
      Skip(set, ", ");
    }
  }
  if (SkipPast(fields, "=datetime.datetime(")) binding.launched = ParseLaunchTime(fields);
}

std::vector<Binding> ParsePairs(std::string_view text) {
  std::vector<Binding> pairs;
  while (SkipPast(text, "('")) {
    std::string_view pair = text.substr(0, text.find('"'));
    text.remove_prefix(pair.size());
    const std::string_view node = TakeHostlist(pair);
    if (node.empty() || !Skip(pair, "', EC2Instance(id='")) continue;
    const std::string_view id = TakeQuoted(pair).value_or("");
    if (IsInstanceId(id)) ReadFields(pair, pairs.emplace_back(Binding{.node = node, .instance_id = id}));
  }
  return pairs;
}

}  // namespace

Bindings ParseBindings(std::string_view list) {
  if (!SkipPast(list, "(x")) return {};
  const auto count = ParseNumber<size_t>(TakeDigits(list));
  // That would be another line's logger, joined to this line where it was cut.
  const size_t joined = list.find("] - ");
  Bindings bindings{.pairs = ParsePairs(list.substr(0, joined))};
  bindings.complete =
      count == bindings.pairs.size() && joined == std::string_view::npos && list.contains(']');
  return bindings;
}

}  // namespace fleetlens
