#include "prom/exposition.h"

#include <array>
#include <charconv>
#include <cmath>

namespace fleetlens {
namespace {

enum class Quotes : uint8_t { kKeep, kEscape };

void AppendEscaped(std::string& out, std::string_view text, Quotes quotes) {
  size_t copied = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c != '\\' && c != '\n' && (c != '"' || quotes == Quotes::kKeep)) continue;
    out += text.substr(copied, i - copied);
    out += '\\';
    out += c == '\n' ? 'n' : c;
    copied = i + 1;
  }
  out += text.substr(copied);
}

void AppendValue(std::string& out, double value) {
  if (std::isnan(value)) {
    out += "NaN";
  } else if (std::isinf(value)) {
    out += value > 0 ? "+Inf" : "-Inf";
  } else {
    std::array<char, 32> digits;
    const bool whole = std::abs(value) < 0x1p53 && value == std::trunc(value);
    char* const begin = digits.data();
    char* const end = whole ? std::to_chars(begin, begin + digits.size(), static_cast<int64_t>(value)).ptr
                            : std::to_chars(begin, begin + digits.size(), value).ptr;
    out.append(begin, static_cast<size_t>(end - begin));
  }
}

void AppendHeader(std::string& out, const MetricSet::Family& family) {
  if (!family.help.empty()) {
    out.append("# HELP ").append(family.name).push_back(' ');
    if (family.help.contains('\\') || family.help.contains('\n')) {
      AppendEscaped(out, family.help, Quotes::kKeep);
    } else {
      out += family.help;
    }
    out += '\n';
  }
  out.append("# TYPE ").append(family.name).push_back(' ');
  out.append(kMetricTypeNames.at(static_cast<size_t>(family.type))).push_back('\n');
}

void AppendLabels(std::string& out, std::span<const Label> labels) {
  if (labels.empty()) return;
  char separator = '{';
  for (const Label& label : labels) {
    out += separator;
    out += label.name;
    out += "=\"";
    AppendEscaped(out, label.value, Quotes::kEscape);
    out += '"';
    separator = ',';
  }
  out += '}';
}

}  // namespace

std::string FormatExposition(const MetricSet& metrics) {
  std::string out;
  AppendExposition(metrics, {}, out);
  return out;
}

void AppendExposition(const MetricSet& metrics, std::span<const Label> extra, std::string& out) {
  std::vector<Label> labels;
  for (const MetricSet::Family& family : metrics.families()) {
    if (!family.samples.empty()) AppendHeader(out, family);
    for (const MetricSet::Sample& sample : family.samples) {
      metrics.GetLabels(sample, labels);
      if (!extra.empty()) Override(labels, extra);
      out += family.name;
      if (sample.part != SamplePart::kWhole) out += SuffixOf(sample.part);
      AppendLabels(out, labels);
      out += ' ';
      AppendValue(out, sample.value);
      out += '\n';
    }
  }
}

}  // namespace fleetlens
