#include "prom/series_filter.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "prom/exposition_parser.h"

namespace fleetlens {
namespace {

using Regex = std::unique_ptr<const RE2>;

struct LabelMatcher {
  std::string label;
  Regex value;
  bool negated = false;
};

Result<Regex> Compile(const std::string& expression) {
  auto regex = std::make_unique<const RE2>(expression, RE2::Quiet);
  if (!regex->ok()) return Invalid("'{}' is not a regular expression: {}", expression, regex->error());
  return regex;
}

bool Matches(const Regex& regex, std::string_view text) {
  return RE2::FullMatch({text.data(), text.size()}, *regex);
}

Result<LabelMatcher> ParseMatcher(std::string_view& text) {
  const size_t end = std::min(text.find_first_of("=!"), text.size());
  LabelMatcher matcher{.label = std::string(Trim(text.substr(0, end)))};
  text.remove_prefix(end);
  const std::string_view operation = TakeWhile(text, "=!~");
  text = Trim(text);
  std::string value;
  const bool known = operation == "=" || operation == "!=" || operation == "=~" || operation == "!~";
  if (!IsLabelName(matcher.label) || !known || !TakeQuoted(text, value)) {
    return Invalid(R"(write label matchers like {{mode="idle",device!~"veth.*"}})");
  }
  matcher.negated = operation.starts_with('!');
  ASSIGN_OR_RETURN(matcher.value, Compile(operation.ends_with('~') ? value : RE2::QuoteMeta(value)));
  return matcher;
}

}  // namespace

struct SeriesPattern::Matchers {
  Regex name;
  std::vector<LabelMatcher> labels;
};

Result<SeriesPattern> SeriesPattern::Parse(std::string_view text) {
  text = Trim(text);
  if (text.empty()) return Invalid("a pattern cannot be empty");
  // A brace with a digit after it is a repetition, and part of the expression.
  size_t brace = text.find('{');
  while (brace != std::string_view::npos && IsDigits(text.substr(brace + 1, 1)))
    brace = text.find('{', brace + 1);
  const std::string_view name = text.substr(0, brace);
  const std::string_view braced = name == text ? "" : text.substr(brace + 1);
  if (name.contains(',') && !name.contains('{'))
    return Invalid("'{}' is one pattern; give several one by one", name);
  // "node_*" is a valid expression, for "node" and any number of underscores, and never what was meant.
  if (name.contains("_*"))
    return Invalid("'{}' is taken as a regular expression; write .* for any text", name);
  auto matchers = std::make_shared<Matchers>();
  ASSIGN_OR_RETURN(matchers->name, Compile(name.empty() ? ".*" : std::string(Trim(name))));
  for (std::string_view rest = Trim(braced); name != text && rest != "}"; rest = Trim(rest)) {
    ASSIGN_OR_RETURN(matchers->labels.emplace_back(), ParseMatcher(rest));
    rest = Trim(rest);
    ConsumePrefix(rest, ",");
  }
  SeriesPattern pattern;
  pattern.matchers_ = std::move(matchers);
  return pattern;
}

bool SeriesPattern::MatchesName(std::string_view name) const { return Matches(matchers_->name, name); }

bool SeriesPattern::MatchesLabels(std::span<const Label> labels) const {
  return std::ranges::all_of(matchers_->labels, [&](const LabelMatcher& matcher) {
    const auto label = std::ranges::find(labels, matcher.label, &Label::name);
    return Matches(matcher.value, label == labels.end() ? "" : label->value) != matcher.negated;
  });
}

void SeriesFilter::Apply(MetricSet& metrics) const {
  if (allow.empty() && deny.empty()) return;
  // A name is matched once, and leaves the patterns whose labels must be looked at.
  std::pair<const MetricSet::Family*, SamplePart> current;
  std::string name;
  std::vector<const SeriesPattern*> allowing;
  std::vector<const SeriesPattern*> denying;
  const auto select = [&](const std::vector<SeriesPattern>& patterns,
                          std::vector<const SeriesPattern*>& chosen) {
    chosen.clear();
    for (const SeriesPattern& pattern : patterns) {
      if (pattern.MatchesName(name)) chosen.push_back(&pattern);
    }
  };
  std::vector<Label> labels;
  metrics.RemoveIf([&](const MetricSet::Family& family, const MetricSet::Sample& sample) {
    if (const std::pair next(&family, sample.part); std::exchange(current, next) != next) {
      name.assign(family.name).append(SuffixOf(sample.part));
      select(allow, allowing);
      select(deny, denying);
    }
    metrics.GetLabels(sample, labels);
    const auto matches = [&](const SeriesPattern* pattern) { return pattern->MatchesLabels(labels); };
    return (!allow.empty() && std::ranges::none_of(allowing, matches)) ||
           std::ranges::any_of(denying, matches);
  });
}

}  // namespace fleetlens
