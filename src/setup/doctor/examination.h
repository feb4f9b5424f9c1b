#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <stop_token>
#include <string>
#include <vector>

#include "setup/doctor/diagnosis.h"

namespace fleetlens::doctor {

// Runs checks side by side, so that one that hangs holds up neither the others nor the report.
// Not thread-safe.
class Examination {
 public:
  // It must own all that it uses: on a dead mount it cannot be stopped, and is left behind.
  using Work = std::function<Diagnoses(const std::stop_token&)>;

  // `patience` counts from here, for all of the checks.
  explicit Examination(Duration patience);

  void Add(Diagnosis diagnosis);
  void Start(Topic topic, Work work);

  // In the order in which they were added or started. One that is not done in time is unchecked.
  Diagnoses Finish() &&;

 private:
  struct Entry {
    Diagnosis if_late;
    std::future<Diagnoses> result;
  };

  Duration patience_;
  std::chrono::steady_clock::time_point deadline_;
  std::stop_source stop_;
  std::vector<Entry> entries_;
};

}  // namespace fleetlens::doctor
