#include "model/clue.h"

#include <array>
#include <utility>

#include "base/text.h"

namespace fleetlens {
namespace {

// A ledger may hold a number that a later release added.
std::string_view NameAt(std::span<const std::string_view> names, size_t number) {
  return number < names.size() ? names[number] : "";
}

}  // namespace

std::string_view NameOf(Witness witness) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"", "agent", "hyperpod_api", "hyperpod_config", "slurm", "log_file",
                                       "log_stream", "cloudtrail", "scale_journal", "kubernetes"});
  return NameAt(kNames, std::to_underlying(witness));
}

std::string_view NameOf(ClueKind kind) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"", "bound", "seen", "described", "terminated", "termination_failed", "suspended", "resumed",
       "launch_failed", "job_woke", "job_started", "job_ended", "job_seen"});
  return NameAt(kNames, std::to_underlying(kind));
}

std::string_view NameOf(Market market) {
  static constexpr auto kNames = std::to_array<std::string_view>({"", "on_demand", "spot"});
  return NameAt(kNames, std::to_underlying(market));
}

bool IsInstanceId(std::string_view text) {
  if (!ConsumePrefix(text, "i-") || (text.size() != 8 && text.size() != 17)) return false;
  return std::ranges::all_of(text, [](char c) { return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f'); });
}

}  // namespace fleetlens
