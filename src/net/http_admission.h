#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "base/bytes.h"
#include "net/http.h"

namespace fleetlens {

// How much an HTTP server takes on, and from whom. The defaults suit a server that is only scraped.
struct HttpAdmission {
  static constexpr int64_t kLargeBody = 64 * kKiB;

  // Fewer if that would be over half of the descriptors that the process may open.
  int64_t most_connections = 256;

  // Of responses that clients have yet to take. Past it the slowest are given up, but never the newest.
  int64_t most_unsent_bytes = 16 * kMiB;

  // Both are given a request before its body, on the thread that moves the bytes, so they must be quick. Both
  // are optional, and neither spares the handler its own check.

  // Asked of all but GETs, until it says yes. A trusted connection does not compete with strangers for
  // memory.
  std::function<bool(const HttpRequest& head)> is_trusted;

  // Asked when a body turns out to be over kLargeBody. With a refusal, the body is not received.
  std::function<std::optional<HttpResponse>(const HttpRequest& head)> refuse_large_body;
};

}  // namespace fleetlens
