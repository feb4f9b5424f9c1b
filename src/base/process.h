// What this process was given by the system.
#pragma once

#include <string>
#include <vector>

namespace fleetlens {

// An environment variable's value; empty if it is not set.
std::string GetEnv(const char* name);

// The whole environment, as NAME=value.
std::vector<std::string> Environment();

// The host's name up to its first dot.
std::string ShortHostName();

// The name of the user who runs us, or their number if they have none.
std::string CurrentUserName();

// The name of user `uid`, or that number if the system does not know it.
std::string UserName(unsigned uid);

// $FLEETLENS_DATA; without it, /var/lib/fleetlens for root, and for others fleetlens in the XDG state folder.
std::string DefaultDataFolder();

// `bytes` bytes from the kernel's secure generator, in hexadecimal.
std::string RandomHex(size_t bytes);

// Holds back SIGINT and SIGTERM for WaitForStopSignal. Call it before starting any thread.
void BlockStopSignals();
void WaitForStopSignal();

}  // namespace fleetlens
