// The targets of remote write, as a prometheus.yml has them. docs/forwarding.md lists the keys.
#pragma once

#include <span>
#include <vector>

#include "cli/config/setting.h"
#include "prom/push_target.h"

namespace fleetlens {

// The flag --push and the key `push`.
Setting PushSetting(std::vector<PushTarget>& targets);

// The key `remote_write`. It names all that is wrong at once.
Setting RemoteWriteSetting(std::vector<PushTarget>& targets);

// Whether each target of one program is complete, and has a queue of its own.
Status CheckTargets(std::span<const PushTarget> targets);

}  // namespace fleetlens
