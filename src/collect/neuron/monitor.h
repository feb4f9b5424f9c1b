// Reports from a neuron-monitor of our own.
#pragma once

#include <stop_token>
#include <string>

#include "collect/neuron/inbox.h"

namespace fleetlens::neuron {

struct MonitorOptions {
  std::string program;
  std::string config;  // The text of its config file.
  std::string folder;  // For that file. If it is empty or not writable, the file is a temporary one.
  Duration patience;   // After this long without a report, it is restarted.
};

// Runs neuron-monitor until `stop`, again and again if need be, with pauses that grow while it keeps failing.
// Each failure is set as the inbox's fault.
void SuperviseMonitor(const MonitorOptions& options, Inbox& inbox, const std::stop_token& stop);

}  // namespace fleetlens::neuron
