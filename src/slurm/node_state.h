#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "model/node.h"

namespace fleetlens::slurm {

// Sets the node's state and flags from Slurm's words, in any case: the base state, then the flags.
Status SetNodeState(std::span<const std::string_view> words, SchedulerNode& node);

// The one word that sinfo has for the state and its flags, without a suffix: "drained" for IDLE+DRAIN.
std::string NodeStatus(const SchedulerNode& node);

}  // namespace fleetlens::slurm
