// A finding states what is wrong with a run, a node or the cluster, on what grounds, and what to do.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace fleetlens {

// The numbers of both enums are stored in the ledger: never change or reuse one.
enum class FindingKind : uint8_t {
  kIdleAccelerator = 1,
  kUnderusedAccelerator = 2,
  kHung = 3,
  kStraggler = 4,
  kInputBound = 5,
  kOutOfMemory = 6,
  kOversizedRequest = 7,
  kThrottled = 8,

  kHardwareFault = 20,
  kNodeSilent = 21,
  kNodeDown = 22,
  kSchedulerUnreachable = 23,
  kOutputFailing = 24,
  kFilesystemFull = 25,
  kStrayProcess = 26,
  kSeriesUnreachable = 27,
  kWrongClock = 28,
};

// Matters of efficiency are kInfo, which pages nobody unless a target asks for it.
enum class Severity : uint8_t { kInfo = 1, kWarning = 2, kCritical = 3 };

// One with the same kind, run, node, device and topic as another, and a span that meets its span, is the
// same.
struct Finding {
  int64_t id = 0;  // 0 until the ledger has it.
  FindingKind kind{};
  Severity severity = Severity::kWarning;

  int64_t run_id =
      0;  // Set on the kinds about runs alone. A node's finding concerns whichever runs were there.
  std::string node;  // Empty if it is about a whole run, or the cluster.
  std::string instance_id;
  std::string device;  // As Device::id.
  std::optional<int> device_index;
  std::string topic;  // Tells findings of one kind apart: "xid 79", a mount point, a URL.

  TimeSpan span;         // While it is ongoing, as far as it has been seen.
  bool ongoing = false;  // Only these alert.

  // One sentence each. The message has the main figures, and names neither the node nor the job.
  std::string message;
  std::string advice;
  std::vector<std::pair<std::string, double>> figures;  // Named as JSON fields are: "power_watts".

  bool operator==(const Finding&) const = default;
};

std::span<const FindingKind> AllFindingKinds();
bool IsAboutRun(FindingKind kind);
// It judges the run as a whole, so it is withdrawn if the rest of the run proves it wrong.
bool IsAboutWholeRun(FindingKind kind);

// The names in the API and the config, like "idle_accelerator" and "warning".
std::string_view NameOf(FindingKind kind);
std::string_view NameOf(Severity severity);
Result<FindingKind> ParseFindingKind(std::string_view name);
Result<Severity> ParseSeverity(std::string_view name);

}  // namespace fleetlens
