#pragma once

namespace fleetlens {

// Lets go of the program's and its libraries' code and constants. What is still used comes back from the
// page cache; what ran only at start-up, such as the set-up of two TLS libraries, does not.
void ReleaseStartUpPages();

}  // namespace fleetlens
