// What the parts of the HTTP server that do no I/O know of connections and of time.
#pragma once

#include <chrono>
#include <cstdint>

namespace fleetlens {

enum class ConnectionId : uint64_t {};  // Never used twice.

using SteadyTime = std::chrono::steady_clock::time_point;

inline SteadyTime SteadyNow() { return std::chrono::steady_clock::now(); }

}  // namespace fleetlens
