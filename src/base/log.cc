#include "base/log.h"

#include <cstdio>

#include "base/time.h"
#include "base/utf8.h"

namespace fleetlens {

void WriteLog(std::string_view level, std::string_view message) {
  const std::string time = FormatRfc3339(AlignDown(Now(), 1s));
  const std::string line = fmt::format("{} {}: {}\n", time, level, Printable(message));
  (void)std::fputs(line.c_str(), stderr);
}

void OutcomeLog::Report(const Status& outcome) {
  std::string error = outcome ? "" : outcome.error().message;
  std::erase_if(error, [](char c) { return c >= '0' && c <= '9'; });
  if (error == last_error_) return;
  last_error_ = std::move(error);
  if (outcome) {
    LogInfo("{}: working again", task_);
  } else {
    LogWarning("{}: {}", task_, outcome.error().message);
  }
}

}  // namespace fleetlens
