#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "collect/cooldown.h"
#include "collect/neuron/aws_series.h"
#include "collect/neuron/core_use.h"
#include "collect/neuron/splitter.h"

namespace fleetlens::neuron {

// How long a report stands, and neuron-monitor may be silent, where reports come at this period.
constexpr Duration Patience(Duration period) { return std::max<Duration>(30s, 3 * period); }

// Where the thread that reads reports meets the one that collects. Each report is digested as it comes, so
// none waits in memory and each is counted once.
class Inbox {
 public:
  using JobLookup = std::function<std::optional<std::string>(uint32_t pid)>;

  // `unfiltered` says that the reports list every runtime.
  Inbox(Selection selection, bool unfiltered);

  // For the reading thread alone.
  bool Append(std::string_view bytes);  // Says whether that completed a report.
  void EndStream();                     // What comes next is a new stream.
  void SetFault(Error fault);           // It stands until the next report.
  void CountRestart();
  void Close();  // Nothing more will come.

  // For the collecting thread. After either wait, the latest report counts as fresh at `now`.
  void WaitUntilClosed(Time now);
  void WaitForOutcome(Time now);  // A report or a fault.
  Status Collect(Time now, const JobLookup& job_of, const kube::DeviceGrants& grants, MetricSet& out);

 private:
  bool Take(std::string_view json);
  void AddCores(bool fresh, const JobLookup& job_of, const Holdings<int>& holdings, MetricSet& out) const;
  Status Verdict(Time now);

  const Duration period_;
  const bool unfiltered_;
  ReportSplitter splitter_;  // The reading thread's.

  std::mutex mutex_;  // Guards what follows, and is never held while waiting for input.
  std::condition_variable changed_;
  AwsSeries aws_;
  std::optional<Hardware> hardware_;  // The last that was known.
  std::map<int, CoreUse> cores_;
  Duration patience_;
  Cooldown fresh_;
  std::optional<Error> fault_;
  bool closed_ = false;
  int64_t reports_ = 0;
  int64_t damaged_ = 0;
  int64_t damaged_told_ = 0;
  int64_t restarts_ = 0;
};

}  // namespace fleetlens::neuron
