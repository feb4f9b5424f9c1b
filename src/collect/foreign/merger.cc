#include "collect/foreign/merger.h"

#include <algorithm>

#include "base/utf8.h"
#include "base/varint.h"
#include "prom/exposition_parser.h"

namespace fleetlens {
namespace {

bool HasParts(const MetricSet::Family& family) {
  return family.type == MetricType::kHistogram || family.type == MetricType::kSummary;
}

}  // namespace

// Some of ours are added only after the merge, so they are known by name.
bool Merger::IsOurs(std::string_view name) const {
  const MetricSet::Family* known = out_.Find(name);
  return (known != nullptr && known->own) || name.starts_with("fleetlens_") ||
         name.starts_with("node_textfile_") || name.starts_with("node_scrape_collector_");
}

// Prometheus refuses a whole scrape in which a name has two types, also as a part of a histogram.
bool Merger::Clashes(const MetricSet::Family& family) const {
  const auto present = [&](std::string_view name) {
    const MetricSet::Family* known = out_.Find(name);
    return known != nullptr && !known->samples.empty() ? known : nullptr;
  };
  if (const auto* same = present(family.name)) return same->type != family.type;
  return std::ranges::any_of(
      std::array{SamplePart::kBucket, SamplePart::kSum, SamplePart::kCount}, [&](SamplePart part) {
        const std::string_view name = family.name;
        const std::string_view suffix = SuffixOf(part);
        const auto* whole =
            name.ends_with(suffix) ? present(name.substr(0, name.size() - suffix.size())) : nullptr;
        return (whole != nullptr && HasParts(*whole)) ||
               (HasParts(family) && present(std::string(name).append(suffix)) != nullptr);
      });
}

bool Merger::NoteIfNew(const MetricSet& metrics, const MetricSet::Family& family,
                       const MetricSet::Sample& sample) {
  metrics.GetLabels(sample, labels_);
  std::ranges::sort(labels_, {}, &Label::name);
  std::string identity = family.name;
  identity.append(SuffixOf(sample.part)).push_back('{');
  for (const Label& label : labels_) {
    PutString(identity, label.name);
    PutString(identity, label.value);
  }
  return series_.insert(std::move(identity)).second;
}

Status Merger::Merge(std::string_view text) {
  MetricSet parsed;
  RETURN_IF_ERROR(ParseExposition(DecodeText(text), parsed));
  for (const MetricSet::Family& family : parsed.families()) {
    if (!IsOurs(family.name) && Clashes(family)) {
      return Invalid("the type of {} clashes with that of a metric from elsewhere; rename one", family.name);
    }
  }
  for (const MetricSet::Family& family : parsed.families()) {
    if (IsOurs(family.name)) continue;
    if (const auto* earlier = out_.Find(family.name);
        families_.insert(family.name).second && earlier != nullptr) {
      for (const MetricSet::Sample& sample : earlier->samples) NoteIfNew(out_, *earlier, sample);
    }
    for (const MetricSet::Sample& sample : family.samples) {
      if (!NoteIfNew(parsed, family, sample)) continue;
      parsed.GetLabels(sample, labels_);
      out_.Add({family.name, family.type, family.help, /*foreign=*/true}, labels_, sample.value, sample.part);
    }
  }
  return {};
}

}  // namespace fleetlens
