// One connection of the HTTP server: the order of its reads and writes, apart from the socket that does them.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "net/connection_id.h"
#include "net/http.h"
#include "net/http_wire.h"
#include "net/tls.h"

namespace fleetlens {

class ConnectionSet;
class RequestRoom;

// It is closed by its ConnectionSet dropping it, so whoever calls it holds a reference meanwhile. Nothing is
// called on a closed one but Respond. Not thread-safe.
class HttpConnection {
 public:
  HttpConnection(ConnectionSet& set, std::string peer, std::optional<TlsSession> tls);
  virtual ~HttpConnection() = default;

  ConnectionId id() const { return id_; }

  void AwaitRequest();
  void OnReadable();
  void OnWritable();

  // Parses what has been received and is not yet parsed, and then `fresh`.
  void Parse(std::string_view fresh = {});

  // Answers the present request. The connection ends after that unless the request was whole.
  void Respond(HttpResponse response);

  void Close();

 protected:
  // Neither waits. Each gives the number of bytes moved, or nothing once the connection is over.
  virtual std::optional<size_t> ReadSome(char* into, size_t size) = 0;
  virtual std::optional<size_t> WriteSome(std::string_view first, std::string_view second) = 0;

  // Each leads to one later call: of OnReadable, of OnWritable and of Parse.
  virtual void AwaitReadable() = 0;
  virtual void AwaitWritable() = 0;
  virtual void ParseLater() = 0;

  // Leads to a call of Respond, which may be at once.
  virtual void Handle(HttpRequest request) = 0;

  // For Handle, before it passes the request to another thread. False if too many wait: it has then answered.
  bool AwaitHandler();

  // Replaces the earlier deadline.
  virtual void CloseAt(SteadyTime deadline) = 0;
  virtual void EndOutput() = 0;
  virtual void CloseSocket() = 0;

 private:
  // A request from its first byte to its answer. An idle connection has none.
  struct Exchange {
    explicit Exchange(int64_t largest_body) : parser(largest_body) {}

    RequestParser parser;
    RequestRoom* room = nullptr;  // Once it is too large to go uncounted.
    bool head_seen = false;
    bool screened = false;
    bool invited = false;
    bool head_only = false;
    bool keep_alive = false;
  };

  enum class AfterSending : uint8_t { kParse, kAwaitRequest, kDrain };

  int64_t HeldBytes() const;
  bool MayRead();
  void Decrypt(std::string_view bytes);
  void NoteHead();
  std::optional<HttpResponse> Screen();
  void Dispatch();
  void EndExchange();
  void Send(std::string head, std::string body, AfterSending next);
  void Drain();

  ConnectionSet& set_;
  const ConnectionId id_;
  const std::string peer_;
  std::optional<TlsSession> tls_;
  std::unique_ptr<Exchange> exchange_;
  std::string input_;                  // Plain, and not yet parsed.
  std::array<std::string, 2> output_;  // In two, so that a body is not copied behind its head.
  size_t sent_ = 0;
  AfterSending after_sending_ = AfterSending::kParse;
  bool heard_ = false;
  bool trusted_ = false;
  bool draining_ = false;
  bool closed_ = false;
};

}  // namespace fleetlens
