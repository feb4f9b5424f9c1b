#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/subprocess.h"
#include "collect/cooldown.h"
#include "collect/nvidia/report.h"

namespace fleetlens {

struct HelperPatience {
  Duration first_answer = 8s;  // Initialising NVML can take seconds.
  Duration answer = 2s;
  Duration stuck = 1min;      // Until an overdue helper is asked to stop. Some calls return after 45 s.
  Duration stopping = 10s;    // Until it is killed.
  Duration first_retry = 5s;  // Until a helper that read no GPU is replaced. It doubles each time.
  Duration last_retry = 5min;
};

// Runs the helper process and asks it for reports. There is never more than one helper: one that is stuck
// in the kernel is not replaced until it has gone. The process must ignore SIGPIPE. Not thread-safe.
class HelperClient {
 public:
  // Each report will have those of `fields` that the GPUs support.
  HelperClient(Command command, std::span<const GpuField* const> fields, const HelperPatience& patience);
  ~HelperClient();

  // A fresh report with at least one GPU, lost or not. It waits for the deadline at most, and once that has
  // been missed, not at all until the helper answers again or has been replaced.
  Result<GpuReport> Read(Time now);

  // Whether the last request missed its deadline, and no helper has answered since.
  bool hung() const { return hung_; }

 private:
  enum class State : uint8_t { kAbsent, kReady, kOverdue, kStopping };

  void Supervise(Time now);
  Result<GpuReport> Ask(Time now);
  Status Start();

  // Nothing if the answer is not complete within `patience`.
  Result<std::optional<GpuReport>> Receive(Duration patience);

  // Lets the helper go, and delays the next one. Read gives `reason` until then.
  void Dismiss(Time now, Error reason);

  Command command_;
  std::string request_;
  HelperPatience patience_;
  std::optional<Subprocess> helper_;
  State state_ = State::kAbsent;
  Cooldown grace_;  // How long kOverdue or kStopping may last before the next signal.
  Cooldown retry_;
  Duration retry_delay_;
  Duration deadline_;
  Error trouble_;  // Why the state is not kReady.
  bool hung_ = false;
  std::vector<XidEvent> late_xids_;  // From an overdue report, for the next one.
  std::string answer_;
  std::string last_words_;  // The end of the helper's standard error.
};

}  // namespace fleetlens
