// Reading the files of procfs that not every kernel has.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collect/collector.h"
#include "collect/cooldown.h"
#include "collect/kernel_file.h"

namespace fleetlens {

// How long it may take to notice a new file or device, or a changed setting.
constexpr Duration kScanPeriod = 1min;

// A KernelFile that, once found missing, is not looked for again until kScanPeriod has passed.
class ProcFile {
 public:
  ProcFile(const Roots& roots, std::string_view name, ReadBuffer& buffer, Records records = Records::kShort)
      : file_(JoinPath(roots.procfs, name), buffer, records) {}

  Status ForEachLine(Time now, std::predicate<std::string_view> auto parse) {
    if (!missing_.IsOver(now)) return absence_;
    Status status = file_.ForEachLine(parse);
    if (!status && status.error().code == ErrorCode::kNotFound) {
      absence_ = status;
      missing_.Start(now, kScanPeriod);
    }
    return status;
  }

  // For a file of one line.
  Status ParseLine(Time now, std::predicate<std::string_view> auto parse) {
    int lines = 0;
    return ForEachLine(now, [&](std::string_view line) { return ++lines == 1 && parse(line); });
  }

  // For a file of one number.
  Status AddNumber(Time now, const Metric& metric, MetricSet& out);

 private:
  KernelFile file_;
  Cooldown missing_;
  Status absence_;
};

// The outcome of reading several files: the first fault, else success if any was there, else kNotFound.
Status Combine(std::initializer_list<Status> outcomes);

// Like ParseColumns, in base 16.
std::span<const uint64_t> ParseHexColumns(std::string_view line, std::span<uint64_t> numbers);

// Whether a metric's name may end in `text`.
bool IsNamePart(std::string_view text);

// Remembers the metric name that was worked out for the key of each line, as a file's keys keep their order.
class LineNames {
 public:
  // `name_of` gives the name for a key, or "" if the line is not wanted.
  explicit LineNames(std::string (*name_of)(std::string_view key)) : name_of_(name_of) {}

  // Removes the key from the front of the line of that index, and returns its name.
  std::string_view Take(size_t index, std::string_view& line);

 private:
  struct Entry {
    std::string key;  // With the blank after it.
    std::string name;
  };

  std::string (*name_of_)(std::string_view);
  std::vector<Entry> entries_;
};

}  // namespace fleetlens
