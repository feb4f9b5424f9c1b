// The only file that includes Asio, which is slow to compile: sockets, timers and threads for HttpConnection.
#include "net/http_server.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/resource.h>

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <optional>
#include <thread>

#include "base/log.h"
#include "base/time.h"
#include "net/connection_set.h"
#include "net/http_connection.h"

namespace fleetlens {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Tcp = asio::ip::tcp;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<Tcp, Executor>;
using Timer = asio::basic_waitable_timer<std::chrono::steady_clock,
                                         asio::wait_traits<std::chrono::steady_clock>, Executor>;

constexpr Duration kAcceptRetryDelay = 50ms;
constexpr Duration kTendingPeriod = 200ms;
constexpr Duration kLongestTimer = 1min;

// Left alone, the kernel would hold megabytes for each client that does not read.
constexpr int kMostUnsentInKernel = 128 * kKiB;

// Where requests are answered. It outlives the connections.
struct Handlers {
  HttpServer::Handler handler;
  std::function<bool(const HttpRequest&)> is_quick;
  asio::thread_pool* readers = nullptr;
  asio::thread_pool* writers = nullptr;

  // Null for the thread that moves the bytes.
  asio::thread_pool* PoolFor(const HttpRequest& request) const {
    if (is_quick && is_quick(request)) return nullptr;
    return request.method == "GET" ? readers : writers;
  }

  HttpResponse Run(const HttpRequest& request) const {
    try {
      return handler(request);
    } catch (const std::exception& error) {
      LogWarning("bug: {} {} threw: {}", request.method, request.target, error.what());
      return TextResponse(500, "internal error; the log has the cause\n");
    }
  }
};

std::string PeerOf(const Socket& socket) {
  error_code gone;
  const asio::ip::address address = socket.remote_endpoint(gone).address();
  if (gone) return "";
  const bool mapped = address.is_v6() && address.to_v6().is_v4_mapped();
  return mapped ? asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6()).to_string()
                : address.to_string();
}

void PrepareSocket(Socket& socket) {
  error_code ignored;
  fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
  std::ignore = socket.non_blocking(true, ignored);
  std::ignore = socket.set_option(Tcp::no_delay(true), ignored);
  setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &kMostUnsentInKernel, sizeof(int));
}

std::optional<size_t> BytesMoved(size_t size, error_code error) {
  return !error || error == asio::error::would_block ? std::optional(size) : std::nullopt;
}

int64_t MostDescriptors() {
  rlimit files{.rlim_cur = RLIM_INFINITY};
  getrlimit(RLIMIT_NOFILE, &files);
  return static_cast<int64_t>(std::min<rlim_t>(files.rlim_cur, INT32_MAX));
}

// Only its handler ever leaves the I/O thread.
class SocketConnection final : public HttpConnection, public std::enable_shared_from_this<SocketConnection> {
 public:
  SocketConnection(ConnectionSet& set, Socket socket, std::optional<TlsSession> tls, const Handlers& handlers)
      : HttpConnection(set, PeerOf(socket), std::move(tls)),
        socket_(std::move(socket)),
        timer_(socket_.get_executor(), SteadyTime::max()),
        handlers_(handlers) {}

 private:
  std::optional<size_t> ReadSome(char* into, size_t size) override {
    error_code error;
    const size_t got = socket_.read_some(asio::buffer(into, size), error);
    return BytesMoved(got, error);
  }

  std::optional<size_t> WriteSome(std::string_view first, std::string_view second) override {
    error_code error;
    const size_t sent = socket_.write_some(std::array{asio::const_buffer(first.data(), first.size()),
                                                      asio::const_buffer(second.data(), second.size())},
                                           error);
    return BytesMoved(sent, error);
  }

  void AwaitReadable() override { Await(Socket::wait_read, &HttpConnection::OnReadable); }
  void AwaitWritable() override { Await(Socket::wait_write, &HttpConnection::OnWritable); }

  // Any error but our own closing shows again in the read or write that follows.
  void Await(Socket::wait_type event, void (HttpConnection::*next)()) {
    socket_.async_wait(event, [self = shared_from_this(), next](error_code) {
      if (self->socket_.is_open()) std::invoke(next, *self);
    });
  }

  void ParseLater() override {
    asio::post(socket_.get_executor(), [self = shared_from_this()] {
      if (self->socket_.is_open()) self->Parse();
    });
  }

  void Handle(HttpRequest request) override {
    asio::thread_pool* pool = handlers_.PoolFor(request);
    if (pool == nullptr) return Respond(handlers_.Run(request));
    if (!AwaitHandler()) return;
    asio::post(*pool, [self = shared_from_this(), executor = socket_.get_executor(),
                       request = std::move(request)]() mutable {
      HttpResponse response = self->handlers_.Run(request);
      std::string().swap(request.body);  // Its room is about to go to another.
      asio::post(executor, [self = std::move(self), response = std::move(response)]() mutable {
        self->Respond(std::move(response));
      });
    });
  }

  // Setting a timer is a system call, so a deadline that only moves away leaves the timer as it is.
  void CloseAt(SteadyTime deadline) override {
    close_at_ = deadline;
    if (close_at_ < timer_.expiry()) SetTimer();
  }

  void SetTimer() {
    timer_.expires_at(std::min(close_at_, SteadyNow() + kLongestTimer));
    timer_.async_wait([weak = weak_from_this()](error_code error) {
      const auto self = weak.lock();
      if (!self || error) return;
      if (SteadyNow() < self->close_at_) {
        self->SetTimer();
      } else {
        self->Close();
      }
    });
  }

  void EndOutput() override {
    error_code ignored;
    std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
  }

  void CloseSocket() override {
    error_code ignored;
    std::ignore = socket_.close(ignored);
  }

  Socket socket_;
  Timer timer_;
  SteadyTime close_at_;
  const Handlers& handlers_;
};

class AsioServer final : public HttpServer {
 public:
  AsioServer(const Options& options, std::optional<TlsIdentity> tls, Handler handler)
      : handlers_{std::move(handler), options.is_quick},
        tls_(std::move(tls)),
        connections_(options.admission, options.largest_body, MostDescriptors(), [this] { TendSoon(); }),
        address_(options.address) {
    if (options.reading_threads > 0)
      handlers_.readers = &readers_.emplace(static_cast<size_t>(options.reading_threads));
    if (options.writing_threads > 0)
      handlers_.writers = &writers_.emplace(static_cast<size_t>(options.writing_threads));
  }

  ~AsioServer() override { io_.stop(); }

  // Throws what Asio throws.
  void Listen() {
    Tcp::endpoint endpoint(Tcp::v6(), address_.port);
    if (!address_.host.empty()) endpoint.address(asio::ip::make_address(address_.host));
    error_code no_ipv6;
    if (acceptor_.open(endpoint.protocol(), no_ipv6)) {
      if (address_.host.empty()) endpoint = {Tcp::v4(), address_.port};
      acceptor_.open(endpoint.protocol());
    }
    fcntl(acceptor_.native_handle(), F_SETFD, FD_CLOEXEC);
    if (endpoint.address().is_v6()) acceptor_.set_option(asio::ip::v6_only(false));
    acceptor_.set_option(asio::socket_base::reuse_address(true));
    acceptor_.bind(endpoint);
    acceptor_.listen();
    address_.port = acceptor_.local_endpoint().port();
    Accept();
    thread_ = std::jthread([this] { io_.run(); });
  }

  ListenAddress address() const override { return address_; }

 private:
  void Accept() {
    acceptor_.async_accept([this](error_code error, Socket socket) {
      // Out of descriptors, most likely. Accepting again at once would spin.
      if (error) return Retry([this] { Accept(); });
      PrepareSocket(socket);
      newcomer_ = std::move(socket);
      Admit();
    });
  }

  // While there is no place for the newcomer, those behind it wait in the kernel's backlog.
  void Admit() {
    if (!connections_.MakeWay()) return Retry([this] { Admit(); });
    auto session = tls_ ? std::optional(tls_->Accept(Now())) : std::nullopt;
    connections_.Add(std::make_shared<SocketConnection>(connections_, std::move(newcomer_),
                                                        std::move(session), handlers_));
    Accept();
  }

  void Retry(std::function<void()> step) {
    retry_.expires_after(kAcceptRetryDelay);
    retry_.async_wait([step = std::move(step)](error_code) { step(); });
  }

  void TendSoon() {
    if (std::exchange(tending_posted_, true)) return;
    asio::post(io_, [this] {
      tending_posted_ = false;
      if (!connections_.Tend() || std::exchange(tending_timed_, true)) return;
      tending_.expires_after(kTendingPeriod);
      tending_.async_wait([this](error_code) {
        tending_timed_ = false;
        TendSoon();
      });
    });
  }

  // Destroyed from the bottom up: the I/O thread, then the handlers, then the connections.
  Handlers handlers_;
  std::optional<TlsIdentity> tls_;
  asio::io_context io_{1};
  asio::basic_socket_acceptor<Tcp, Executor> acceptor_{io_.get_executor()};
  Socket newcomer_{io_.get_executor()};
  Timer retry_{io_.get_executor()};
  Timer tending_{io_.get_executor()};
  bool tending_posted_ = false;
  bool tending_timed_ = false;
  ConnectionSet connections_;
  std::optional<asio::thread_pool> readers_;
  std::optional<asio::thread_pool> writers_;
  ListenAddress address_;
  std::jthread thread_;
};

}  // namespace

Result<std::unique_ptr<HttpServer>> HttpServer::Start(const Options& options, Handler handler) {
  std::optional<TlsIdentity> tls;
  if (options.tls.enabled()) {
    ASSIGN_OR_RETURN(tls, TlsIdentity::Load(options.tls));
  }
  try {
    auto server = std::make_unique<AsioServer>(options, std::move(tls), std::move(handler));
    server->Listen();
    return server;
  } catch (const boost::system::system_error& error) {
    return Fail(ErrorCode::kFailed, "cannot listen on {}: {}; choose another address or port",
                FormatListenAddress(options.address), error.code().message());
  }
}

}  // namespace fleetlens
