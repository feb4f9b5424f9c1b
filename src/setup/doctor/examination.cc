#include "setup/doctor/examination.h"

#include <algorithm>
#include <thread>

namespace fleetlens::doctor {
namespace {

constexpr Duration kTimeToStop = 1s;

}  // namespace

Examination::Examination(Duration patience)
    : patience_(patience), deadline_(std::chrono::steady_clock::now() + patience) {}

void Examination::Add(Diagnosis diagnosis) {
  std::promise<Diagnoses> known;
  known.set_value({std::move(diagnosis)});
  entries_.push_back({.result = known.get_future()});
}

void Examination::Start(Topic topic, Work work) {
  std::packaged_task<Diagnoses(const std::stop_token&)> task(std::move(work));
  entries_.push_back({topic.Unchecked(fmt::format("it did not finish within {}", FormatDuration(patience_)),
                                      "Look for a mount or a service that hangs, or give a longer --timeout"),
                      task.get_future()});
  std::thread(std::move(task), stop_.get_token()).detach();
}

Diagnoses Examination::Finish() && {
  Diagnoses all;
  for (Entry& entry : entries_) {
    if (entry.result.wait_until(deadline_) == std::future_status::ready) {
      std::ranges::move(entry.result.get(), std::back_inserter(all));
    } else {
      all.push_back(entry.if_late);
    }
  }
  // This gives those that can be stopped the time to end their child processes.
  stop_.request_stop();
  const auto last = std::chrono::steady_clock::now() + kTimeToStop;
  for (const Entry& entry : entries_) {
    if (entry.result.valid()) entry.result.wait_until(last);
  }
  return all;
}

}  // namespace fleetlens::doctor
