#include "net/http_connection.h"

#include <algorithm>

#include "base/time.h"
#include "net/connection_set.h"

namespace fleetlens {
namespace {

constexpr Duration kRequestTimeout = 3min;  // Also how long an idle connection is kept.
constexpr Duration kResponseTimeout = 1min;
constexpr Duration kDrainTimeout = 2s;
constexpr char kTlsHandshakeRecord = 0x16;

// A 403 and not a 400, at which an agent would drop its samples.
HttpResponse PlainTextRefusal() {
  return {
      403, {{"content-type", "application/json"}}, "{\"error\":\"this port speaks TLS; use https://\"}\n"};
}

}  // namespace

HttpConnection::HttpConnection(ConnectionSet& set, std::string peer, std::optional<TlsSession> tls)
    : set_(set), id_(set.NewId()), peer_(std::move(peer)), tls_(std::move(tls)) {}

void HttpConnection::AwaitRequest() {
  CloseAt(SteadyNow() + kRequestTimeout);
  if (input_.empty()) {
    AwaitReadable();
  } else {
    ParseLater();  // So that requests which were sent together take turns with other clients'.
  }
}

int64_t HttpConnection::HeldBytes() const {
  return std::ssize(input_) + (exchange_ ? exchange_->parser.held_bytes() : 0);
}

// What fits in one read is never counted, so that no crowd can hold up a small request.
bool HttpConnection::MayRead() {
  if (!exchange_) return true;
  RequestRoom*& room = exchange_->room;
  if (room == nullptr && HeldBytes() < ConnectionSet::kReadBytes) return true;
  if (room == nullptr) room = &set_.RoomFor(trusted_, exchange_->parser.announced_bytes());
  return set_.MayRead(*room, id_);
}

void HttpConnection::OnReadable() {
  if (!MayRead()) return;  // The set calls again when its turn comes.
  const std::span<char> buffer = set_.read_buffer();
  const std::optional<size_t> size = ReadSome(buffer.data(), buffer.size());
  if (!size) return Close();
  if (*size == 0 || draining_) return AwaitReadable();

  const std::string_view bytes(buffer.data(), *size);
  const bool first = !std::exchange(heard_, true);
  if (!tls_) {
    Parse(bytes);
  } else if (first && !bytes.starts_with(kTlsHandshakeRecord)) {
    tls_.reset();
    Respond(PlainTextRefusal());
  } else {
    Decrypt(bytes);
  }
}

void HttpConnection::Decrypt(std::string_view bytes) {
  const size_t before = input_.size();
  const bool open = tls_->Decrypt(bytes, input_);
  std::string reply = tls_->TakeOutput();  // Our part of the handshake, or an alert.
  // A request may come together with the end of its sender's half of the session.
  const bool goes_on = open || input_.size() > before;
  if (goes_on && reply.empty()) return Parse();
  if (!goes_on) EndExchange();
  output_[0] = std::move(reply);
  after_sending_ = goes_on ? AfterSending::kParse : AfterSending::kDrain;
  OnWritable();
}

void HttpConnection::Parse(std::string_view fresh) {
  std::string_view rest = fresh;
  if (!input_.empty()) rest = input_.append(fresh);
  if (rest.empty()) return AwaitReadable();
  if (!exchange_) exchange_ = std::make_unique<Exchange>(set_.largest_body());
  auto stage = exchange_->parser.Feed(rest);
  std::string(rest).swap(input_);  // An assignment would keep the memory.
  if (!stage) return Respond(std::move(stage).error());
  if (exchange_->room != nullptr) exchange_->room->Hold(id_, HeldBytes(), SteadyNow());
  if (stage == RequestParser::Stage::kHead) return AwaitReadable();

  if (!std::exchange(exchange_->head_seen, true)) NoteHead();
  if (std::optional<HttpResponse> refusal = Screen()) {
    Respond(*std::move(refusal));
  } else if (stage == RequestParser::Stage::kDone) {
    Dispatch();
  } else if (!std::exchange(exchange_->invited, true) && exchange_->parser.awaits_invitation()) {
    Send("HTTP/1.1 100 Continue\r\n\r\n", "", AfterSending::kParse);
  } else {
    AwaitReadable();
  }
}

void HttpConnection::NoteHead() {
  HttpRequest& head = exchange_->parser.request();
  head.peer = peer_;
  head.encrypted = tls_.has_value();
  exchange_->head_only = head.method == "HEAD";
  if (exchange_->head_only) head.method = "GET";
  const auto& is_trusted = set_.admission().is_trusted;
  if (trusted_ || head.method == "GET" || !is_trusted || !is_trusted(head)) return;
  trusted_ = true;
  set_.roster().Trust(id_, SteadyNow());
}

std::optional<HttpResponse> HttpConnection::Screen() {
  RequestParser& parser = exchange_->parser;
  const auto& refuse = set_.admission().refuse_large_body;
  const bool large = parser.announced_bytes().value_or(parser.held_bytes()) > HttpAdmission::kLargeBody;
  if (!large || !refuse || std::exchange(exchange_->screened, true)) return std::nullopt;
  return refuse(parser.request());
}

void HttpConnection::Dispatch() {
  exchange_->keep_alive = exchange_->parser.keeps_alive();
  if (exchange_->room != nullptr) set_.Complete(*exchange_->room, id_);
  CloseAt(SteadyTime::max());
  Handle(std::move(exchange_->parser.request()));
}

bool HttpConnection::AwaitHandler() {
  if (set_.roster().AwaitHandler(id_)) return true;
  Respond(set_.Busy());
  return false;
}

void HttpConnection::EndExchange() {
  if (exchange_ && exchange_->room != nullptr) set_.Leave(*exchange_->room, id_);
  exchange_.reset();
}

void HttpConnection::Respond(HttpResponse response) {
  if (closed_) return;
  const bool keep_alive = exchange_ && exchange_->keep_alive;
  std::string head = FormatResponseHead(response, keep_alive);
  if (exchange_ && exchange_->head_only) response.body = std::string();
  EndExchange();
  CloseAt(SteadyNow() + kResponseTimeout);
  Send(std::move(head), std::move(response.body),
       keep_alive ? AfterSending::kAwaitRequest : AfterSending::kDrain);
}

void HttpConnection::Send(std::string head, std::string body, AfterSending next) {
  output_ = {std::move(head), std::move(body)};
  after_sending_ = next;
  if (tls_) {
    for (std::string& part : output_) tls_->Encrypt(std::exchange(part, {}));
    if (next == AfterSending::kDrain) tls_->Close();
    output_[0] = tls_->TakeOutput();
  }
  OnWritable();
}

void HttpConnection::OnWritable() {
  const std::string_view head = output_[0];
  const std::string_view body = output_[1];
  const size_t of_head = std::min(sent_, head.size());
  const std::optional<size_t> size = WriteSome(head.substr(of_head), body.substr(sent_ - of_head));
  if (!size) return Close();
  sent_ += *size;
  const bool done = sent_ == head.size() + body.size();
  // A response takes all of its memory until the last byte has gone.
  set_.AwaitClient(id_, done ? 0 : std::ssize(head) + std::ssize(body));
  if (!done) return AwaitWritable();

  for (std::string& part : output_) std::string().swap(part);
  sent_ = 0;
  switch (after_sending_) {
    case AfterSending::kParse: return ParseLater();
    case AfterSending::kAwaitRequest: return AwaitRequest();
    case AfterSending::kDrain: return Drain();
  }
}

// Closing with input unread resets the connection, and the client may lose our refusal with it.
void HttpConnection::Drain() {
  EndOutput();
  CloseAt(SteadyNow() + kDrainTimeout);
  std::string().swap(input_);
  draining_ = true;
  AwaitReadable();
}

void HttpConnection::Close() {
  if (std::exchange(closed_, true)) return;
  EndExchange();
  CloseSocket();
  set_.Remove(id_);
}

}  // namespace fleetlens
