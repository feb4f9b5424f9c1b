#include "cloudwatch/choice.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "aws/put_metrics.h"
#include "base/text.h"
#include "prom/exposition_parser.h"

namespace fleetlens::cloudwatch {
namespace {

constexpr std::string_view kChoiceExample = "write it like 'max(DCGM_FI_DEV_GPU_TEMP) by (node, gpu)'";

bool IsPlainAscii(std::string_view text) {
  return !text.empty() && aws::CleanMetricText(text, aws::kLongestMetricName) == text;
}

// At the word "by", which within the braces of a pattern is just text.
std::pair<std::string_view, std::optional<std::string_view>> CutAtBy(std::string_view text) {
  const size_t brace = text.rfind('}');
  for (size_t at = text.find("by", brace + 1); at != std::string_view::npos; at = text.find("by", at + 1)) {
    const std::string_view after = text.substr(at + 2);
    if (at > 0 && std::string_view(" \t\n)}").contains(text[at - 1]) &&
        (after.empty() || std::string_view(" \t\n(").contains(after.front())))
      return {Trim(text.substr(0, at)), Trim(after)};
  }
  return {text, std::nullopt};
}

// What is left of `text` is the argument of the function that is returned.
std::string_view TakeFunction(std::string_view& text) {
  std::string_view rest = text;
  const std::string_view word = TakeWhile(rest, "abcdefghijklmnopqrstuvwxyz");
  rest = Trim(rest);
  if (word.empty() || !rest.starts_with('(') || !rest.ends_with(')')) return "";
  text = Trim(rest.substr(1, rest.size() - 2));
  return word;
}

Result<Combine> ParseCombine(std::string_view function) {
  if (function.empty()) return Combine::kByType;
  for (const Combine combine : {Combine::kMean, Combine::kSum, Combine::kMin, Combine::kMax}) {
    if (WordFor(combine) == function) return combine;
  }
  return Invalid("'{}' is none of avg, sum, min and max; a counter is sent as its rate anyway", function);
}

Result<std::vector<DimensionChoice>> ParseDimensions(std::string_view text) {
  if (text.empty()) return Invalid("'by' has no labels after it; {}", kChoiceExample);
  if (text.starts_with('(') && text.ends_with(')')) text = Trim(text.substr(1, text.size() - 2));
  std::vector<DimensionChoice> dimensions;
  for (const std::string_view item : Split(text, ",")) {
    const auto [name, label] = item.contains('=') ? Cut(item, "=") : std::pair(item, item);
    DimensionChoice dimension{std::string(Trim(name)), std::string(Trim(label))};
    if (!IsLabelName(dimension.label))
      return Invalid("'{}' is not a label's name; {}", Trim(item), kChoiceExample);
    if (!IsLabelName(dimension.name) || !IsPlainAscii(dimension.name))
      return Invalid("'{}' cannot name a dimension; write it like InstanceId=instance_id", Trim(item));
    if (std::ranges::count(dimensions, dimension.name, &DimensionChoice::name) > 0)
      return Invalid("the dimension '{}' is given twice", dimension.name);
    dimensions.push_back(std::move(dimension));
  }
  if (dimensions.size() > aws::kMostDimensions)
    return Invalid("CloudWatch takes {} dimensions at most", aws::kMostDimensions);
  return dimensions;
}

}  // namespace

std::string_view WordFor(Combine combine) {
  static constexpr std::array<std::string_view, 5> kWords = {"", "avg", "sum", "min", "max"};
  return kWords.at(std::to_underlying(combine));
}

Result<Choice> ParseChoice(std::string_view text) {
  Choice choice{.text = std::string(Trim(text))};
  auto [pattern, dimensions] = CutAtBy(choice.text);
  ASSIGN_OR_RETURN(choice.combine, ParseCombine(TakeFunction(pattern)));

  // Each of these is a valid regular expression, and would match nothing.
  std::string_view name = Trim(Cut(pattern, "{").first);
  if (name.find_first_of(" \t\n") != std::string_view::npos || !TakeFunction(name).empty())
    return Invalid("'{}' is not a pattern with dimensions; {}", choice.text, kChoiceExample);
  if (ToLower(pattern).starts_with("neuroncoreutil") ||
      (pattern.starts_with("neuroncore-") && pattern != kNeuronCoreChoice))
    return Invalid("no metric is called '{}'; did you mean '{}'?", pattern, kNeuronCoreChoice);

  if (pattern == kNeuronCoreChoice) {
    pattern = "fleetlens_neuroncore_utilization_ratio";
    choice.dimensions = {{"node", "node"}};
    choice.name = "NeuronCoreUtilizationNC{neuroncore}";
    choice.unit = "Percent";
    choice.scale = 100;
  }
  ASSIGN_OR_RETURN(choice.pattern, SeriesPattern::Parse(pattern));
  if (dimensions) {
    ASSIGN_OR_RETURN(choice.dimensions, ParseDimensions(*dimensions));
  }
  return choice;
}

Result<std::string> ParseNameTemplate(std::string_view text) {
  if (!IsPlainAscii(text))
    return Invalid("'{}' is not 1 to {} printable ASCII characters", text, aws::kLongestMetricName);
  for (std::string_view rest = text; rest.contains('{') || rest.contains('}');) {
    const auto [before, inside] = Cut(rest, "{");
    const auto [label, after] = Cut(inside, "}");
    if (before.contains('}') || !inside.contains('}') || !IsLabelName(label))
      return Invalid("in '{}', braces must hold a label's name, as in Temperature{{gpu}}", text);
    rest = after;
  }
  return std::string(text);
}

Result<std::string> ParseUnit(std::string_view text) {
  std::vector<std::string> units = {"None", "Percent", "Seconds", "Milliseconds", "Microseconds"};
  for (const char* amount : {"Count", "Bytes", "Kilobytes", "Megabytes", "Gigabytes", "Terabytes", "Bits",
                             "Kilobits", "Megabits", "Gigabits", "Terabits"}) {
    units.emplace_back(amount);
    units.push_back(fmt::format("{}/Second", amount));
  }
  for (const std::string& unit : units) {
    if (ToLower(unit) == ToLower(text)) return unit;
  }
  const std::vector<std::string_view> views(units.begin(), units.end());
  return Invalid("CloudWatch has no unit '{}'; {}", text, Suggest(text, views));
}

Result<std::string> ParseNamespace(std::string_view text) {
  if (text.starts_with("AWS/"))
    return Invalid("namespaces that start with AWS/ are AWS's own; choose another");
  std::string_view rest = text;
  TakeWhile(rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789.-_/#: ");
  if (!IsPlainAscii(text) || !rest.empty() || text.starts_with(':')) {
    return Invalid("'{}' is not a namespace; use up to {} letters, digits and . - _ / #", text,
                   aws::kLongestMetricName);
  }
  return std::string(text);
}

}  // namespace fleetlens::cloudwatch
