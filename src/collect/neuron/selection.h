#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace fleetlens::neuron {

enum class Group : uint8_t {
  kCoreCounters,
  kMemoryUsed,
  kRuntimeVcpus,
  kExecutions,
  kVcpus,
  kMemoryInfo,
  kEcc
};
using Groups = std::set<Group>;

// What a config file of neuron-monitor's asks for.
struct Selection {
  struct Rule {
    std::function<bool(std::string_view tag)> matches;
    Groups groups;
  };

  // What neuron-monitor reports without a config.
  static Selection Everything();

  // The groups of all the rules that match.
  Groups GroupsOf(std::string_view tag) const;

  std::vector<Rule> runtimes;
  Groups system;
  Duration period = 5s;  // The shortest that applies to any group.
};

// Comments from `#` on are allowed. Errors start with "line N: ".
Result<Selection> ParseSelection(std::string_view text);

// The config that we run neuron-monitor with: the selected groups and those that analysis needs, of all
// runtimes. They share one period, so that every report is whole and has each count once.
std::string MonitorConfig(const Selection& selection);

}  // namespace fleetlens::neuron
