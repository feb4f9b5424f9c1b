// Reports from a neuron-monitor that someone else runs.
#pragma once

#include <stop_token>
#include <string>

#include "base/file.h"
#include "collect/neuron/inbox.h"

namespace fleetlens::neuron {

// A file, a FIFO or "-" for standard input. It does not wait for a FIFO's writer.
Result<UniqueFd> OpenInput(const std::string& path);

// Reads `input`, which was opened from `path`, until it is stopped or the input ends; then it closes the
// inbox. With `follow`, a file is followed as it grows or is replaced, and a FIFO from one writer to the
// next.
void ReadInput(const std::string& path, UniqueFd input, bool follow, Inbox& inbox,
               const std::stop_token& stop);

}  // namespace fleetlens::neuron
