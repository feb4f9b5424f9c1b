#include "net/port_holders.h"

#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <memory>

#include "base/file.h"
#include "base/text.h"

namespace fleetlens {
namespace {

constexpr std::string_view kListeningState = "0A";

bool IsOfThisMachine(const std::string& host) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), "0", &hints, &found) != 0) return false;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned(found, freeaddrinfo);
  const UniqueFd probe(socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  return bind(probe.get(), found->ai_addr, found->ai_addrlen) == 0;
}

}  // namespace

Result<std::vector<uid_t>> PortHolders(const ListenAddress& address) {
  if (const std::string host = LocallyReachable(address).host; !IsOfThisMachine(host))
    return Fail(ErrorCode::kNotFound, "{} is not an address of this machine", host);
  ASSIGN_OR_RETURN(std::string sockets, ReadFile("/proc/net/tcp"));
  if (const std::string of_ipv6 = "/proc/net/tcp6"; PathExists(of_ipv6)) {
    ASSIGN_OR_RETURN(const std::string more, ReadFile(of_ipv6));
    sockets += more;
  }
  return ListenersIn(sockets, address.port);
}

std::vector<uid_t> ListenersIn(std::string_view sockets, uint16_t port) {
  const std::string suffix = fmt::format(":{:04X}", port);
  std::vector<uid_t> users;
  for (std::string_view rest = sockets; !rest.empty();) {
    std::string_view line = TakeLine(rest);
    std::array<std::string_view, 8> words;
    for (std::string_view& word : words) word = TakeWord(line);
    const auto& [slot, local, peer, state, queues, timer, retransmits, user] = words;
    if (state == kListeningState && local.ends_with(suffix))
      users.push_back(ParseNumber<uid_t>(user).value_or(static_cast<uid_t>(-1)));
  }
  return users;
}

}  // namespace fleetlens
