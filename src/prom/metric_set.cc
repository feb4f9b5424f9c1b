#include "prom/metric_set.h"

#include <algorithm>
#include <set>

#include "base/utf8.h"
#include "base/varint.h"

namespace fleetlens {
namespace {

// Names that come and go must not pile up.
constexpr long kMostIdleFamilies = 256;

// The names stay for good, and are as few as the labels that the agent is told to add.
std::string_view ExportedName(std::string_view name) {
  thread_local std::set<std::string> names;
  return *names.insert(std::string("exported_").append(name)).first;
}

}  // namespace

MetricSet::Family& MetricSet::FamilyOf(std::string_view name) {
  if (added_ == trail_.size()) trail_.push_back(nullptr);
  Family*& family = trail_[added_++];
  if (family != nullptr && family->name == name) return *family;
  if (const auto found = by_name_.find(name); found != by_name_.end()) {
    family = found->second;
  } else {
    family = &families_.emplace_back(Family{.name = std::string(name)});
    by_name_.emplace(family->name, family);
  }
  return *family;
}

void MetricSet::Add(const Metric& metric, std::span<const Label> labels, double value, SamplePart part) {
  Family& family = FamilyOf(metric.name);
  if (family.samples.empty()) {
    family.type = metric.type;
    family.own |= !metric.foreign;
    // Help is for people, and hardly ever changes: comparing all of it would cost as much as the rest.
    if (family.help.size() != metric.help.size()) family.help = metric.help;
  }

  const auto begin = static_cast<uint32_t>(labels_.size());
  for (const Label& label : labels) {
    if (label.value.empty()) continue;
    PutString(labels_, label.name);
    // Prometheus refuses a whole scrape or request for one bad byte.
    if (IsValidUtf8(label.value)) {
      PutString(labels_, label.value);
    } else {
      PutString(labels_, ToValidUtf8(label.value));
    }
  }
  family.samples.push_back({value, begin, static_cast<uint32_t>(labels_.size()), part});
}

const MetricSet::Family* MetricSet::Find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

void Override(std::vector<Label>& labels, std::span<const Label> extra) {
  for (const Label& added : extra) {
    if (added.value.empty()) continue;
    const auto find = [&](std::string_view name) { return std::ranges::find(labels, name, &Label::name); };
    if (const auto clashing = find(added.name); clashing != labels.end()) {
      if (clashing->value == added.value) continue;
      std::string_view name = added.name;
      while (find(name) != labels.end()) name = ExportedName(name);
      clashing->name = name;
    }
    labels.push_back(added);
  }
}

void MetricSet::Clear() {
  if (std::ranges::count_if(families_, [](const Family& f) { return f.samples.empty(); }) >
      kMostIdleFamilies) {
    trail_.clear();
    by_name_.clear();
    families_.clear();
  }
  for (Family& family : families_) family.samples.clear();
  labels_.clear();
  added_ = 0;
}

void MetricSet::GetLabels(const Sample& sample, std::vector<Label>& labels) const {
  labels.clear();
  VarintReader reader(
      std::string_view(labels_).substr(sample.labels_begin, sample.labels_end - sample.labels_begin));
  while (!reader.empty()) labels.push_back({reader.String(), reader.String()});
}

}  // namespace fleetlens
