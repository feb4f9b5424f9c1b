// The only file that includes Boost, which takes half a minute to compile.
#include "net/http_server.h"

#include <fcntl.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <optional>
#include <thread>

#include "base/log.h"
#include "base/text.h"
#include "base/time.h"

namespace fleetlens {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;
using Tcp = asio::ip::tcp;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<Tcp, Executor>;
using Timer = asio::basic_waitable_timer<std::chrono::steady_clock,
                                         asio::wait_traits<std::chrono::steady_clock>, Executor>;

constexpr Duration kRequestTimeout = 3min;  // Also how long an idle connection is kept.
constexpr Duration kResponseTimeout = 1min;
constexpr Duration kDrainTimeout = 2s;
constexpr Duration kAcceptRetryDelay = 100ms;
constexpr size_t kReadBufferBytes = 4096;

// What connections need of their server, which outlives them.
struct Services {
  HttpServer::Handler handler;
  int64_t largest_body = 0;
  asio::thread_pool* readers = nullptr;
  asio::thread_pool* writers = nullptr;
};

HttpRequest Convert(http::request<http::string_body> message) {
  HttpRequest request{.method = std::string(message.method_string()),
                      .target = std::string(message.target())};
  for (const auto& field : message) {
    request.headers.emplace_back(ToLower(std::string(field.name_string())), std::string(field.value()));
  }
  request.body = std::move(message.body());
  return request;
}

HttpResponse Handle(const HttpServer::Handler& handler, const HttpRequest& request) {
  try {
    return handler(request);
  } catch (const std::exception& error) {
    LogWarning("bug: {} {} threw: {}", request.method, request.target, error.what());
    return TextResponse(500, "internal error; the log has the cause\n");
  }
}

// Lives for as long as an operation of its own is pending. Only its handler ever leaves the I/O thread.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, const Services& services)
      : socket_(std::move(socket)),
        timer_(socket_.get_executor(), Timer::time_point::max()),
        services_(services) {
    buffer_.reserve(kReadBufferBytes);
  }

  void Read() {
    CloseAfter(kRequestTimeout);
    parser_ = std::make_unique<http::request_parser<http::string_body>>();
    parser_->body_limit(static_cast<uint64_t>(services_.largest_body));
    http::async_read(socket_, buffer_, *parser_,
                     [self = shared_from_this()](error_code error, size_t) { self->OnRequest(error); });
  }

 private:
  void OnRequest(error_code error) {
    keep_alive_ = !error && parser_->get().keep_alive();
    if (error == http::error::body_limit) {
      const std::string limit = FormatBytes(static_cast<double>(services_.largest_body));
      Write(TextResponse(413, fmt::format("the body is over {}; send less at once\n", limit)));
    } else if (error.category() == make_error_code(http::error::bad_method).category() &&
               error != http::error::end_of_stream) {
      Write(TextResponse(400, fmt::format("not an HTTP request: {}\n", error.message())));
    } else if (!error) {
      close_at_ = Timer::time_point::max();
      Dispatch(Convert(parser_->release()));
    }
  }

  void Dispatch(HttpRequest request) {
    head_only_ = request.method == "HEAD";
    if (head_only_) request.method = "GET";
    asio::thread_pool* pool = request.method == "GET" ? services_.readers : services_.writers;
    if (pool == nullptr) {
      Write(Handle(services_.handler, request));
      return;
    }
    asio::post(*pool, [self = shared_from_this(), request = std::move(request)]() mutable {
      HttpResponse response = Handle(self->services_.handler, request);
      const Executor executor = self->socket_.get_executor();
      asio::post(executor, [self = std::move(self), response = std::move(response)]() mutable {
        self->Write(std::move(response));
      });
    });
  }

  void Write(HttpResponse response) {
    CloseAfter(kResponseTimeout);
    response_ = {static_cast<http::status>(response.status), 11, std::move(response.body)};
    for (const auto& [name, value] : response.headers) response_.insert(name, value);
    response_.keep_alive(keep_alive_);
    response_.prepare_payload();
    if (head_only_) response_.body().clear();
    http::async_write(socket_, response_, [self = shared_from_this()](error_code error, size_t) {
      if (!error) self->OnWritten();
    });
  }

  void OnWritten() {
    response_ = {};
    if (keep_alive_) {
      Read();
      return;
    }
    error_code ignored;
    std::ignore = socket_.shutdown(Tcp::socket::shutdown_send, ignored);
    CloseAfter(kDrainTimeout);
    Drain();
  }

  // Closing with input unread resets the connection, and the client may lose our refusal with it.
  void Drain() {
    buffer_.clear();
    socket_.async_read_some(buffer_.prepare(kReadBufferBytes),
                            [self = shared_from_this()](error_code error, size_t) {
                              if (!error) self->Drain();
                            });
  }

  // Setting a timer is a system call, so a deadline that only moves away leaves the timer as it is.
  void CloseAfter(Duration timeout) {
    close_at_ = Timer::clock_type::now() + timeout;
    if (close_at_ < timer_.expiry()) SetTimer();
  }

  void SetTimer() {
    timer_.expires_at(std::min(close_at_, Timer::clock_type::now() + kResponseTimeout));
    timer_.async_wait([weak = weak_from_this()](error_code error) {
      const auto self = weak.lock();
      if (!self || error) return;
      if (Timer::clock_type::now() < self->close_at_) {
        self->SetTimer();
      } else {
        std::ignore = self->socket_.close(error);
      }
    });
  }

  Socket socket_;
  Timer timer_;
  Timer::time_point close_at_;
  const Services& services_;
  boost::beast::flat_buffer buffer_;
  std::unique_ptr<http::request_parser<http::string_body>> parser_;
  http::response<http::string_body> response_;
  bool keep_alive_ = false;
  bool head_only_ = false;
};

class BeastServer final : public HttpServer {
 public:
  BeastServer(const Options& options, Handler handler)
      : services_{std::move(handler), options.largest_body}, address_(options.address) {
    if (options.reading_threads > 0)
      services_.readers = &readers_.emplace(static_cast<size_t>(options.reading_threads));
    if (options.writing_threads > 0)
      services_.writers = &writers_.emplace(static_cast<size_t>(options.writing_threads));
  }

  ~BeastServer() override { io_.stop(); }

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
      if (error) {
        // Out of descriptors, most likely. Accepting again at once would spin.
        retry_.expires_after(kAcceptRetryDelay);
        retry_.async_wait([this](error_code) { Accept(); });
        return;
      }
      fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
      std::ignore = socket.set_option(Tcp::no_delay(true), error);
      std::make_shared<Connection>(std::move(socket), services_)->Read();
      Accept();
    });
  }

  // Destroyed from the bottom up: the I/O thread, then the handlers, then the connections that they held.
  Services services_;
  asio::io_context io_{1};
  asio::basic_socket_acceptor<Tcp, Executor> acceptor_{io_.get_executor()};
  Timer retry_{io_.get_executor()};
  std::optional<asio::thread_pool> readers_;
  std::optional<asio::thread_pool> writers_;
  ListenAddress address_;
  std::jthread thread_;
};

}  // namespace

Result<std::unique_ptr<HttpServer>> HttpServer::Start(const Options& options, Handler handler) {
  try {
    auto server = std::make_unique<BeastServer>(options, std::move(handler));
    server->Listen();
    return server;
  } catch (const boost::system::system_error& error) {
    return Fail(ErrorCode::kFailed, "cannot listen on {}: {}; choose another address or port",
                FormatListenAddress(options.address), error.code().message());
  }
}

}  // namespace fleetlens
