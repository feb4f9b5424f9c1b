#include "cloudwatch/selector.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace fleetlens::cloudwatch {
namespace {

// Counters move in steps, so a rate over less would be noise. The collection at a stop can come that soon.
constexpr Duration kShortestRateSpan = 500ms;

std::string_view LabelValue(std::span<const Label> labels, std::string_view name) {
  const auto label = std::ranges::find(labels, name, &Label::name);
  return label == labels.end() ? "" : label->value;
}

std::vector<Label> InstanceLabels(const MetricSet& metrics) {
  std::vector<Label> labels;
  if (const auto* info = metrics.Find("fleetlens_node_info"); info != nullptr && info->samples.size() == 1)
    metrics.GetLabels(info->samples.front(), labels);
  std::erase_if(labels, [](const Label& label) { return !label.name.starts_with("instance_"); });
  return labels;
}

bool IsCumulative(const MetricSet::Family& family, SamplePart part) {
  return family.type == MetricType::kCounter || part != SamplePart::kWhole ||
         (family.type == MetricType::kUntyped && family.name.ends_with("_total"));
}

// Buckets and quantiles mean nothing once they are mixed.
bool MixesParts(const Choice& choice, const MetricSet::Family& family, SamplePart part) {
  const auto lacks = [&](std::string_view label) {
    return std::ranges::count(choice.dimensions, label, &DimensionChoice::label) == 0 &&
           !choice.name.contains(fmt::format("{{{}}}", label));
  };
  if (part == SamplePart::kBucket) return lacks("le");
  return family.type == MetricType::kSummary && part == SamplePart::kWhole && lacks("quantile");
}

std::string RateName(std::string_view counter) {
  if (counter.ends_with("_total")) counter.remove_suffix(std::string_view("_total").size());
  return fmt::format("{}_per_second", counter);
}

std::string_view UnitFromName(std::string_view name) {
  if (name.ends_with("_bytes_per_second")) return "Bytes/Second";
  if (name.ends_with("_bytes")) return "Bytes";
  return name.ends_with("_seconds") ? "Seconds" : "None";
}

std::string FillName(std::string_view pattern, std::span<const Label> labels) {
  std::string name;
  while (!pattern.empty()) {
    const auto [before, inside] = Cut(pattern, "{");
    const auto [label, after] = Cut(inside, "}");
    name.append(before).append(LabelValue(labels, label));
    pattern = after;
  }
  return name;
}

aws::CustomMetric MetricFor(const Choice& choice, std::string_view own_name, std::span<const Label> labels) {
  aws::CustomMetric metric{
      .name = aws::CleanMetricText(FillName(choice.name, labels), aws::kLongestMetricName),
      .unit = choice.unit.empty() ? std::string(choice.scale == 1 ? UnitFromName(own_name) : "None")
                                  : choice.unit};
  if (metric.name.empty()) metric.name = aws::CleanMetricText(own_name, aws::kLongestMetricName);
  for (const auto& [name, label] : choice.dimensions) {
    std::string value = aws::CleanMetricText(LabelValue(labels, label), aws::kLongestDimensionValue);
    if (!value.empty()) metric.dimensions.emplace_back(name, std::move(value));
  }
  std::ranges::sort(metric.dimensions);
  return metric;
}

double Combined(const aws::StatisticSet& values, Combine combine) {
  if (combine == Combine::kMin) return values.min;
  if (combine == Combine::kMax) return values.max;
  return combine == Combine::kSum ? values.sum : values.sum / values.count;
}

}  // namespace

// The reading of one collection.
class Selector::Pass {
 public:
  Pass(const Selector& selector, const MetricSet& metrics, std::span<const Label> common, Time time)
      : selector_(selector),
        metrics_(metrics),
        common_(common),
        instance_(InstanceLabels(metrics)),
        time_(time) {}

  void AddFamily(size_t index, const MetricSet::Family& family) {
    const Choice& choice = selector_.choices_[index];
    std::optional<SamplePart> part;
    std::string name;
    bool wanted = false;
    for (const MetricSet::Sample& sample : family.samples) {
      if (std::exchange(part, sample.part) != sample.part) {
        name.assign(family.name).append(SuffixOf(sample.part));
        wanted = choice.pattern.MatchesName(name) && !MixesParts(choice, family, sample.part);
      }
      if (!wanted) continue;
      metrics_.GetLabels(sample, labels_);
      const size_t own = labels_.size();
      // A series' own label comes first, and so wins.
      labels_.insert(labels_.end(), common_.begin(), common_.end());
      labels_.insert(labels_.end(), instance_.begin(), instance_.end());
      if (!choice.pattern.MatchesLabels(labels_)) continue;
      if (IsCumulative(family, sample.part)) {
        Add(index, RateName(name), Combine::kSum, Rate(name, std::span(labels_).first(own), sample.value));
      } else {
        Add(index, name, Combine::kMean, sample.value);
      }
    }
  }

  std::vector<Reading> Finish(Counts& counts) {
    for (size_t i = 0; i < readings_.size(); ++i) {
      if (values_[i].count == 0) continue;
      Reading& reading = readings_[i];
      const double value = Combined(values_[i], reading.combine) * selector_.choices_[reading.choice].scale;
      if (aws::IsSendable(value)) reading.value = value;
    }
    counts = std::move(counts_);
    return std::move(readings_);
  }

 private:
  std::optional<double> Rate(std::string series, std::span<const Label> labels, double value) {
    for (const Label& label : labels)
      series.append(1, '\0').append(label.name).append(1, '\0').append(label.value);
    const auto last = selector_.counts_.find(series);
    const bool known = last != selector_.counts_.end() && last->second.time <= time_;
    const bool too_soon = known && time_ - last->second.time < kShortestRateSpan;
    counts_[std::move(series)] = too_soon ? last->second : Count{value, time_};
    if (!known || too_soon) return std::nullopt;
    // One that has fallen has started again from 0.
    const double before = value < last->second.value ? 0 : last->second.value;
    return (value - before) / Seconds(time_ - last->second.time);
  }

  void Add(size_t index, std::string_view own_name, Combine usual, std::optional<double> value) {
    const Choice& choice = selector_.choices_[index];
    aws::CustomMetric metric = MetricFor(choice, own_name, labels_);
    const auto [place, is_new] = places_.try_emplace(metric.Key(), readings_.size());
    if (is_new) {
      readings_.push_back({place->first, std::move(metric), index,
                           choice.combine == Combine::kByType ? usual : choice.combine});
      values_.emplace_back();
    }
    Reading& reading = readings_[place->second];
    if (reading.choice != index) return;
    ++reading.series;
    if (value && aws::IsSendable(*value)) values_[place->second].Add(*value);
  }

  const Selector& selector_;
  const MetricSet& metrics_;
  const std::span<const Label> common_;
  const std::vector<Label> instance_;
  const Time time_;

  std::vector<Label> labels_;  // Of the series in hand.
  std::vector<Reading> readings_;
  std::vector<aws::StatisticSet> values_;           // Of each reading's series.
  std::unordered_map<std::string, size_t> places_;  // Of the readings, by key.
  Counts counts_;
};

std::vector<Reading> Selector::Read(const MetricSet& metrics, std::span<const Label> common, Time time) {
  Pass pass(*this, metrics, common, time);
  for (size_t index = 0; index < choices_.size(); ++index) {
    for (const MetricSet::Family& family : metrics.families()) pass.AddFamily(index, family);
  }
  return pass.Finish(counts_);
}

}  // namespace fleetlens::cloudwatch
