// Reading sysfs, where each value has a file of its own.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <limits>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collect/collector.h"
#include "collect/cooldown.h"
#include "collect/host/proc_file.h"
#include "collect/kernel_file.h"

namespace fleetlens {

// For each collector. Further attributes are opened for every reading.
constexpr size_t kMostOpenAttributes = 256;

class Attribute {
 public:
  Attribute(std::string path, bool keep_open) : path_(std::move(path)), keep_open_(keep_open) {}

  const std::string& path() const { return path_; }

  // Without the white space around it.
  Result<std::string_view> Read(ReadBuffer& buffer);

 private:
  std::string path_;
  bool keep_open_;
  UniqueFd file_;
};

enum class Pace : uint8_t {
  kLive,  // Read in every collection.
  kSlow,  // Read in every scan.
};

// How the number in a file becomes a sample.
struct AttributeRow {
  std::string_view file;
  Metric metric;
  Pace pace = Pace::kSlow;
  double per = 1;                                        // The file's units in one of the metric's.
  double times = 1;                                      // The metric's units in one of the file's.
  int64_t lowest = std::numeric_limits<int64_t>::min();  // Below it, the kernel means "unknown".
};

// Scans for devices once in kScanPeriod, and in between rereads only what the scan marked as live.
// An attribute that is missing or that its driver will not give is no fault; one that is garbled is.
class AttributeCollector final : public Collector {
 public:
  // Describes the series through the methods below, which copy what they are given.
  using Scan = Status (*)(const Roots&, AttributeCollector&);

  AttributeCollector(Roots roots, ReadBuffer& buffer, Scan scan)
      : roots_(std::move(roots)), buffer_(buffer), scan_(scan) {}

  Status Collect(Time now, MetricSet& out) override;

  void Add(std::string_view folder, const AttributeRow& row, std::initializer_list<Label> labels);
  void Add(std::string_view folder, std::span<const AttributeRow> rows, std::initializer_list<Label> labels);
  void AddValue(const Metric& metric, std::initializer_list<Label> labels, double value);

  // Empty if it cannot be read.
  std::string Text(std::string_view folder, std::string_view file);

  // Like Text, and the first collection that finds the file changed scans again.
  std::string Watch(std::string_view folder, std::string_view file);

 private:
  struct Series {
    AttributeRow row;
    std::vector<Label> labels;
    double value = 0;
    std::optional<Attribute> live;
  };

  struct Watched {
    Attribute attribute;
    std::string text;
  };

  void Rescan(Time now);
  bool HasChanged();
  Series& NewSeries(AttributeRow row, std::initializer_list<Label> labels);
  std::string_view Keep(std::string_view text);
  std::optional<double> Parse(std::string_view text, const AttributeRow& row, std::string_view path);
  void NoteUnreadable(const Error& error);

  Roots roots_;
  ReadBuffer& buffer_;
  Scan scan_;
  Cooldown scanned_;
  std::set<std::string, std::less<>> texts_;  // What the views in `series_` point to.
  std::vector<Series> series_;
  std::vector<Watched> watched_;
  size_t open_ = 0;
  Status scan_status_;
  Status status_;  // Of the scan or collection under way.
  bool denial_told_ = false;
};

// The N of each entry "PREFIXN" of a folder.
Result<std::vector<std::string>> ListNumbered(const std::string& folder, std::string_view prefix);

}  // namespace fleetlens
