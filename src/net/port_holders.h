#pragma once

#include <sys/types.h>

#include <vector>

#include "base/result.h"
#include "net/http.h"

namespace fleetlens {

// The users who listen on the TCP port of `address`, at any of this machine's addresses. It is an error if
// the host is not one of those. Nothing is contacted.
Result<std::vector<uid_t>> PortHolders(const ListenAddress& address);

// The same from the text of /proc/net/tcp or tcp6.
std::vector<uid_t> ListenersIn(std::string_view sockets, uint16_t port);

}  // namespace fleetlens
