// The only file that includes Beast, which is slow to compile.
#include "net/http_wire.h"

#include <boost/beast/http/parser.hpp>
#include <iterator>

#include "base/text.h"

namespace fleetlens {
namespace {

namespace beast_http = boost::beast::http;

// Beast's own string body reserves all that is announced, before a byte of it has come.
struct GrowingBody {
  using value_type = std::string;

  struct reader {
    template <typename Header>
    reader(Header& /*header*/, std::string& into) : body(into) {}

    void init(const boost::optional<uint64_t>& /*length*/, boost::system::error_code& error) { error = {}; }
    void finish(boost::system::error_code& error) { error = {}; }
    size_t put(boost::asio::const_buffer piece, boost::system::error_code& error) {
      error = {};
      body.append(static_cast<const char*>(piece.data()), piece.size());
      return piece.size();
    }

    std::string& body;
  };
};

std::unexpected<HttpResponse> NotHttp(std::string_view reason) {
  return std::unexpected(TextResponse(400, fmt::format("not an HTTP request: {}\n", reason)));
}

std::unexpected<HttpResponse> HeadTooLarge() {
  return NotHttp(fmt::format("header limit exceeded; there may be {} headers, and {} of them",
                             RequestParser::kMostHeaders, FormatBytes(RequestParser::kLargestHead)));
}

HttpRequest HeadOf(const beast_http::request_header<>& header) {
  HttpRequest head{.method = std::string(header.method_string()), .target = std::string(header.target())};
  head.headers.reserve(static_cast<size_t>(std::distance(header.begin(), header.end())));
  for (const auto& field : header) {
    const auto name = field.name_string();
    head.headers.emplace_back(ToLower({name.data(), name.size()}), std::string(field.value()));
  }
  return head;
}

}  // namespace

struct RequestParser::Beast {
  beast_http::request_parser<GrowingBody> parser;
};

RequestParser::RequestParser(int64_t largest_body)
    : largest_body_(largest_body), beast_(std::make_unique<Beast>()) {
  beast_->parser.header_limit(kLargestHead);
  beast_->parser.body_limit(static_cast<uint64_t>(largest_body));
}

RequestParser::~RequestParser() = default;

std::expected<RequestParser::Stage, HttpResponse> RequestParser::Feed(std::string_view& input) {
  auto& parser = beast_->parser;
  while (!input.empty() && !parser.is_done()) {
    const size_t before = input.size();
    RETURN_IF_ERROR(Step(input));
    if (input.size() == before) break;
  }
  if (parser.is_done()) {
    request_.body = std::move(parser.get().body());
    return Stage::kDone;
  }
  // Beast does not bound the lines between chunks.
  if (std::ssize(input) > kLargestHead) return NotHttp("a line is too long");
  return parser.is_header_done() ? Stage::kBody : Stage::kHead;
}

std::expected<void, HttpResponse> RequestParser::Step(std::string_view& input) {
  auto& parser = beast_->parser;
  const bool in_head = !parser.is_header_done();
  boost::system::error_code error;
  const size_t taken = parser.put(boost::asio::const_buffer(input.data(), input.size()), error);
  input.remove_prefix(taken);
  if (error == beast_http::error::body_limit) {
    const std::string limit = FormatBytes(static_cast<double>(largest_body_));
    return std::unexpected(TextResponse(413, fmt::format("the body is over {}; send less at once\n", limit)));
  }
  if (error == beast_http::error::header_limit) return HeadTooLarge();
  if (error && error != beast_http::error::need_more) return NotHttp(error.message());
  if (!in_head) return {};

  // Beast applies its limit to each piece and not to their sum, and a header costs far more than its bytes.
  head_bytes_ += static_cast<int64_t>(taken);
  if (head_bytes_ > kLargestHead || std::distance(parser.get().begin(), parser.get().end()) > kMostHeaders)
    return HeadTooLarge();
  if (parser.is_header_done()) request_ = HeadOf(parser.get());
  return {};
}

int64_t RequestParser::held_bytes() const {
  return head_bytes_ + std::ssize(beast_->parser.get().body()) + std::ssize(request_.body);
}

std::optional<int64_t> RequestParser::announced_bytes() const {
  const auto& parser = beast_->parser;
  if (!parser.is_header_done() || parser.chunked()) return std::nullopt;
  return static_cast<int64_t>(parser.content_length().value_or(0));
}

bool RequestParser::awaits_invitation() const {
  return FindValue(request_.headers, "expect") == "100-continue";
}

bool RequestParser::keeps_alive() const {
  return beast_->parser.get().keep_alive() && beast_->parser.get().version() == 11;
}

std::string FormatResponseHead(const HttpResponse& response, bool keep_alive) {
  const auto reason = beast_http::obsolete_reason(static_cast<beast_http::status>(response.status));
  std::string head =
      fmt::format("HTTP/1.1 {} {}\r\n", response.status, std::string_view(reason.data(), reason.size()));
  for (const auto& [name, value] : response.headers)
    head.append(name).append(": ").append(value).append("\r\n");
  if (response.status != 204 && response.status != 304)
    head += fmt::format("content-length: {}\r\n", response.body.size());
  head += keep_alive ? "\r\n" : "connection: close\r\n\r\n";
  return head;
}

}  // namespace fleetlens
