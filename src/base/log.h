// One printable line for each event, on standard error. Thread-safe.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"

namespace fleetlens {

void WriteLog(std::string_view level, std::string_view message);

template <typename... Args>
void LogInfo(fmt::format_string<Args...> format, Args&&... args) {
  WriteLog("info", fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void LogWarning(fmt::format_string<Args...> format, Args&&... args) {
  WriteLog("warning", fmt::format(format, std::forward<Args>(args)...));
}

// Logs a recurring task's outcome only when it changes, so that a fault that lasts a week is two lines.
// Not thread-safe.
class OutcomeLog {
 public:
  explicit OutcomeLog(std::string task) : task_(std::move(task)) {}

  void Report(const Status& outcome);

 private:
  std::string task_;
  std::string last_error_;  // Without digits, which tend to be timings and offsets.
};

}  // namespace fleetlens
