#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "base/bytes.h"
#include "base/result.h"
#include "net/http.h"

namespace fleetlens {

// One thread moves the bytes of every connection, so slow clients cost only their buffers. Handlers run
// on other threads, and those for GET on their own, so that slow reads do not hold up writes.
class HttpServer {
 public:
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  struct Options {
    ListenAddress address;
    int reading_threads = 1;           // Run the handler for GET and HEAD.
    int writing_threads = 0;           // Run it for other methods; with none, the reading threads do.
    int64_t largest_body = 64 * kKiB;  // Larger requests get a 413.
  };

  // Listens until destroyed. The destructor waits for the handlers that are running.
  static Result<std::unique_ptr<HttpServer>> Start(const Options& options, Handler handler);

  virtual ~HttpServer() = default;

  // With the port that was taken, if 0 was asked for.
  virtual ListenAddress address() const = 0;
};

}  // namespace fleetlens
