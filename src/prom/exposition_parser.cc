#include "prom/exposition_parser.h"

#include <algorithm>
#include <deque>
#include <map>

#include "base/text.h"

namespace fleetlens {
namespace {

constexpr std::string_view kNameCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789:";

// With those that the agent adds, they must not make a server refuse the whole request.
constexpr size_t kMostWrittenLabels = 200;

bool IsMetricName(std::string_view text) {
  return !text.empty() && !IsDigits(text.substr(0, 1)) &&
         text.find_first_not_of(kNameCharacters) == std::string_view::npos;
}

// Appends what a backslash and then `c` stand for. An unknown escape stays as it is.
void AppendUnescaped(std::string& out, char c) {
  if (c != 'n' && c != '\\' && c != '"') out += '\\';
  out += c == 'n' ? '\n' : c;
}

class Parser {
 public:
  explicit Parser(MetricSet& out) : out_(out) {}

  Status ParseLine(std::string_view line) {
    if (line.empty()) return {};
    return ConsumePrefix(line, "#") ? ParseComment(line) : ParseSample(line);
  }

 private:
  struct Declaration {
    MetricType type = MetricType::kUntyped;
    std::string help;
  };

  Status ParseComment(std::string_view line) {
    const std::string_view keyword = TakeWord(line);
    const std::string_view name = TakeWord(line);
    line = Trim(line);
    if (keyword == "HELP") {
      std::string& help = declared_[name].help;
      for (size_t i = 0; i < line.size(); ++i) {
        if (line[i] == '\\' && i + 1 < line.size()) {
          AppendUnescaped(help, line[++i]);
        } else {
          help += line[i];
        }
      }
    } else if (keyword == "TYPE") {
      const auto* type = std::ranges::find(kMetricTypeNames, ToLower(line));
      if (type == kMetricTypeNames.end())
        return Invalid("there is no type '{}'; {}", line, Suggest(line, kMetricTypeNames));
      declared_[name].type = static_cast<MetricType>(type - kMetricTypeNames.begin());
    }
    return {};
  }

  Status ParseSample(std::string_view line) {
    const std::string_view name = TakeWhile(line, kNameCharacters);
    if (!IsMetricName(name) || line.find_first_of("{ \t") != 0)
      return Invalid("expected a metric's name and its value");
    labels_.clear();
    values_.clear();
    line = Trim(line);
    if (ConsumePrefix(line, "{")) RETURN_IF_ERROR(ParseLabels(line));

    const std::string_view word = TakeWord(line);
    const auto value = ParseNumber<double>(word.starts_with('+') ? word.substr(1) : word);
    if (!value) return Invalid("'{:.40}' is not a number", word);
    if (!line.empty() && !ParseNumber<int64_t>(Trim(line)))
      return Invalid("'{:.40}' is not a timestamp", Trim(line));

    const auto [family, part] = FamilyOf(name);
    const Declaration& declaration = declared_[family];
    out_.Add({family, declaration.type, declaration.help}, labels_, *value, part);
    return {};
  }

  Status ParseLabels(std::string_view& line) {
    for (line = Trim(line); !ConsumePrefix(line, "}"); line = Trim(line)) {
      const std::string_view name = TakeWhile(line, kNameCharacters);
      line = Trim(line);
      const bool assigns = ConsumePrefix(line, "=");
      line = Trim(line);
      if (!IsLabelName(name) || !assigns || !TakeQuoted(line, values_.emplace_back())) {
        return Invalid("expected labels like {{name=\"value\"}}");
      }
      if (labels_.size() == kMostWrittenLabels)
        return Invalid("a series may have {} labels at most", kMostWrittenLabels);
      if (std::ranges::find(labels_, name, &Label::name) != labels_.end())
        return Invalid("the label {} is there twice", name);
      labels_.push_back({name, values_.back()});
      line = Trim(line);
      if (!ConsumePrefix(line, ",") && !line.starts_with('}'))
        return Invalid("expected a comma after the label {}", name);
    }
    return {};
  }

  // The samples of a histogram or a summary go by its name and a suffix.
  std::pair<std::string_view, SamplePart> FamilyOf(std::string_view name) const {
    for (const SamplePart part : {SamplePart::kBucket, SamplePart::kSum, SamplePart::kCount}) {
      if (!name.ends_with(SuffixOf(part))) continue;
      const auto found = declared_.find(name.substr(0, name.size() - SuffixOf(part).size()));
      if (found == declared_.end()) continue;
      const MetricType type = found->second.type;
      if (type == MetricType::kHistogram || (type == MetricType::kSummary && part != SamplePart::kBucket)) {
        return {found->first, part};
      }
    }
    return {name, SamplePart::kWhole};
  }

  MetricSet& out_;
  std::map<std::string_view, Declaration> declared_;
  std::vector<Label> labels_;
  std::deque<std::string> values_;  // Those of labels_.
};

}  // namespace

bool IsLabelName(std::string_view text) {
  return IsMetricName(text) && !text.contains(':') && !text.starts_with("__");
}

bool TakeQuoted(std::string_view& text, std::string& value) {
  if (!text.starts_with('"')) return false;
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i] == '"') {
      text.remove_prefix(i + 1);
      return true;
    }
    if (text[i] == '\\' && i + 1 < text.size()) {
      AppendUnescaped(value, text[++i]);
    } else {
      value += text[i];
    }
  }
  return false;
}

Status ParseExposition(std::string_view text, MetricSet& out) {
  Parser parser(out);
  for (int number = 1; !text.empty(); ++number) {
    const bool whole = text.contains('\n');
    const std::string_view line = Trim(TakeLine(text));
    if (!whole && !line.empty() && !line.starts_with('#')) {
      return Invalid("line {}: it has no newline, so its number may be cut short; end it with one", number);
    }
    if (const Status parsed = parser.ParseLine(line); !parsed)
      return Wrap(fmt::format("line {}", number), parsed.error());
  }
  return {};
}

}  // namespace fleetlens
