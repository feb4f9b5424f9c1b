#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace fleetlens {

enum class MetricType : uint8_t { kGauge, kCounter, kUntyped, kHistogram, kSummary };
constexpr std::array<std::string_view, 5> kMetricTypeNames = {"gauge", "counter", "untyped", "histogram",
                                                              "summary"};

// Histograms and summaries, which we only pass on, have samples with a suffix to their name.
enum class SamplePart : uint8_t { kWhole, kBucket, kSum, kCount };
constexpr std::string_view SuffixOf(SamplePart part) {
  return std::array<std::string_view, 4>{"", "_bucket", "_sum", "_count"}[static_cast<size_t>(part)];
}

struct Metric {
  std::string_view name;
  MetricType type = MetricType::kGauge;
  std::string_view help;
  bool foreign = false;  // Another program measured it, and we pass it on.
};

constexpr Metric Gauge(std::string_view name, std::string_view help) {
  return {name, MetricType::kGauge, help};
}
constexpr Metric Counter(std::string_view name, std::string_view help) {
  return {name, MetricType::kCounter, help};
}

struct Label {
  std::string_view name;
  std::string_view value;

  bool operator==(const Label&) const = default;
};

// Puts those of `extra` that have a value after `labels`. A label that had one of their names and another
// value is kept as exported_NAME, as Prometheus does, so that series which differed in it still differ.
void Override(std::vector<Label>& labels, std::span<const Label> extra);

// The samples of one collection, grouped by metric. It copies what it is given, and keeps its memory
// when it is cleared, so that a collection allocates nothing once it is warm. Not thread-safe.
class MetricSet {
 public:
  struct Sample {
    double value = 0;
    uint32_t labels_begin = 0;
    uint32_t labels_end = 0;
    SamplePart part = SamplePart::kWhole;
  };

  struct Family {
    std::string name;
    MetricType type = MetricType::kGauge;
    std::string help;
    std::vector<Sample> samples;  // Empty if only earlier collections had it.
    bool own = false;             // This or an earlier collection had it, and not as a foreign one.
  };

  MetricSet() = default;
  MetricSet(const MetricSet&) = delete;
  MetricSet& operator=(const MetricSet&) = delete;

  // Labels with an empty value are left out, which in Prometheus means the same.
  void Add(const Metric& metric, std::span<const Label> labels, double value,
           SamplePart part = SamplePart::kWhole);
  void Add(const Metric& metric, std::initializer_list<Label> labels, double value) {
    Add(metric, std::span(labels), value);
  }
  void Add(const Metric& metric, double value) { Add(metric, std::span<const Label>(), value); }

  void Clear();

  // `removes` is asked of each family and sample, family by family.
  template <typename Predicate>
  void RemoveIf(Predicate removes) {
    for (Family& family : families_)
      std::erase_if(family.samples, [&](const Sample& s) { return removes(family, s); });
  }

  // Null if it knows no such metric.
  const Family* Find(std::string_view name) const;

  // In the order in which they first came.
  const std::deque<Family>& families() const { return families_; }

  // Replaces `labels` with the sample's, which stay valid until the set changes.
  void GetLabels(const Sample& sample, std::vector<Label>& labels) const;

 private:
  Family& FamilyOf(std::string_view name);

  std::deque<Family> families_;
  std::unordered_map<std::string_view, Family*> by_name_;
  std::string labels_;  // Names and values, each after its length.

  // The family of each sample, in the order of the last collection. The next has much the same order,
  // and following it spares a hash look-up in memory that has gone cold.
  std::vector<Family*> trail_;
  size_t added_ = 0;
};

}  // namespace fleetlens
