#include "model/finding.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace fleetlens {
namespace {

using enum FindingKind;

constexpr std::array kKinds = {kIdleAccelerator,
                               kUnderusedAccelerator,
                               kHung,
                               kStraggler,
                               kInputBound,
                               kOutOfMemory,
                               kOversizedRequest,
                               kThrottled,
                               kHardwareFault,
                               kNodeSilent,
                               kNodeDown,
                               kSchedulerUnreachable,
                               kOutputFailing,
                               kFilesystemFull,
                               kStrayProcess,
                               kSeriesUnreachable,
                               kWrongClock};
constexpr std::array kSeverities = {Severity::kInfo, Severity::kWarning, Severity::kCritical};

template <typename T>
Result<T> ParseName(std::string_view text, std::span<const T> all, std::string_view what) {
  const std::string name = ToLower(Trim(text));
  std::vector<std::string_view> names;
  for (const T value : all) {
    if (NameOf(value) == name) return value;
    names.push_back(NameOf(value));
  }
  return Invalid("there is no {} '{}'; {}", what, text, Suggest(name, names));
}

}  // namespace

std::span<const FindingKind> AllFindingKinds() { return kKinds; }

bool IsAboutRun(FindingKind kind) { return kind < kHardwareFault; }

bool IsAboutWholeRun(FindingKind kind) {
  return kind == kUnderusedAccelerator || kind == kInputBound || kind == kOversizedRequest;
}

std::string_view NameOf(FindingKind kind) {
  switch (kind) {
    case kIdleAccelerator: return "idle_accelerator";
    case kUnderusedAccelerator: return "underused_accelerator";
    case kHung: return "hung";
    case kStraggler: return "straggler";
    case kInputBound: return "input_bound";
    case kOutOfMemory: return "out_of_memory";
    case kOversizedRequest: return "oversized_request";
    case kThrottled: return "throttled";
    case kHardwareFault: return "hardware_fault";
    case kNodeSilent: return "node_silent";
    case kNodeDown: return "node_down";
    case kSeriesUnreachable: return "series_unreachable";
    case kSchedulerUnreachable: return "scheduler_unreachable";
    case kOutputFailing: return "output_failing";
    case kFilesystemFull: return "filesystem_full";
    case kStrayProcess: return "stray_process";
    case kWrongClock: return "wrong_clock";
  }
  return "unknown";
}

std::string_view NameOf(Severity severity) {
  switch (severity) {
    case Severity::kInfo: return "info";
    case Severity::kWarning: return "warning";
    case Severity::kCritical: return "critical";
  }
  return "unknown";
}

Result<FindingKind> ParseFindingKind(std::string_view name) {
  return ParseName<FindingKind>(name, kKinds, "kind of finding");
}
Result<Severity> ParseSeverity(std::string_view name) {
  return ParseName<Severity>(name, kSeverities, "severity");
}

}  // namespace fleetlens
