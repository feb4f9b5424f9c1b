#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "base/bytes.h"
#include "base/result.h"
#include "net/http.h"
#include "net/http_admission.h"
#include "net/tls.h"

namespace fleetlens {

// One thread moves the bytes of every connection, and `admission` bounds what clients can make it hold. When
// it is short of something, it delays a request, answers 503 or closes a connection, at none of which a
// sender drops its data. Handlers can run on other threads, and those for GET on their own, so that slow
// reads do not hold up writes.
class HttpServer {
 public:
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  struct Options {
    ListenAddress address;
    // With none, the handler runs on the thread that moves the bytes, which spares two wake-ups a request.
    int reading_threads = 0;           // For GET and HEAD.
    int writing_threads = 0;           // For other methods.
    int64_t largest_body = 64 * kKiB;  // Larger requests get a 413.
    HttpAdmission admission;
    TlsFiles tls;
    // The requests that need none of those threads, and so never wait behind slow ones. Each is asked once.
    std::function<bool(const HttpRequest&)> is_quick;
  };

  // Listens until destroyed. The destructor waits for the handlers that are running.
  static Result<std::unique_ptr<HttpServer>> Start(const Options& options, Handler handler);

  virtual ~HttpServer() = default;

  // With the port that was taken, if 0 was asked for.
  virtual ListenAddress address() const = 0;
};

}  // namespace fleetlens
