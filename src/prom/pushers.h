// All the targets of one program.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "prom/pusher.h"

namespace fleetlens {

using Pushers = std::vector<std::unique_ptr<Pusher>>;

// What tells a target's queue from the others', and finds it again after a restart.
std::string QueueKey(const PushTarget& target);

Result<Pushers> StartPushers(std::span<const PushTarget> targets, PushRole role,
                             const std::function<Result<DiskQueue>(const PushTarget&)>& open_queue);

// Gives them, side by side, a few seconds to send what they hold.
void FlushPushers(const Pushers& pushers);

}  // namespace fleetlens
