#include "collect/foreign/merger.h"

#include <algorithm>

#include "base/utf8.h"
#include "base/varint.h"
#include "prom/exposition_parser.h"

namespace fleetlens {
namespace {

std::string Identity(std::string name, SamplePart part, std::vector<Label> labels) {
  name.append(SuffixOf(part)).push_back('{');
  std::ranges::sort(labels, {}, &Label::name);
  for (const Label& label : labels) {
    PutString(name, label.name);
    PutString(name, label.value);
  }
  return name;
}

}  // namespace

Status Merger::Merge(std::string_view text) {
  MetricSet parsed;
  RETURN_IF_ERROR(ParseExposition(DecodeText(text), parsed));
  std::vector<Label> labels;
  for (const MetricSet::Family& family : parsed.families()) {
    if (!merged_.contains(family.name) && out_.Has(family.name)) continue;
    // One metric has one type, which is that of the first text that has it.
    const MetricType type = merged_.try_emplace(family.name, family.type).first->second;
    for (const MetricSet::Sample& sample : family.samples) {
      if (sample.part != SamplePart::kWhole && type != family.type) continue;
      parsed.GetLabels(sample, labels);
      if (!series_.insert(Identity(family.name, sample.part, labels)).second) continue;
      out_.Add({family.name, type, family.help}, labels, sample.value, sample.part);
    }
  }
  return {};
}

}  // namespace fleetlens
