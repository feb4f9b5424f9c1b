#include "prom/promql.h"

#include <fmt/core.h>

#include "base/text.h"

namespace fleetlens {
namespace {

std::string PromqlString(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < 0x20) {
      quoted += fmt::format("\\x{:02x}", c);
      continue;
    }
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

}  // namespace

std::string FormatSelector(const Selector& selector) {
  std::vector<std::string> matchers;
  matchers.reserve(selector.size());
  for (const auto& [label, relation, value] : selector)
    matchers.push_back(fmt::format("{}{}{}", label, relation, PromqlString(value)));
  return fmt::format("{{{}}}", Join(matchers, ","));
}

std::string FormatRange(const Selector& selector, Duration length) {
  return fmt::format("{}[{}s]", FormatSelector(selector),
                     std::chrono::ceil<std::chrono::seconds>(length).count());
}

// Only what must be is escaped, since Prometheus looks up plain alternatives in its index without a scan.
std::string AnyOf(std::span<const std::string> texts) {
  constexpr std::string_view kSpecial = R"(\.+*?()|[]{}^$)";
  std::string pattern;
  for (const std::string& text : texts) {
    if (&text != texts.data()) pattern += '|';
    for (const char c : text) {
      if (kSpecial.contains(c)) pattern += '\\';
      pattern += c;
    }
  }
  return pattern;
}

}  // namespace fleetlens
