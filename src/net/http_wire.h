// HTTP/1.1 as a server reads and writes it. There is no I/O here.
#pragma once

#include <cstdint>
#include <expected>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "net/http.h"

namespace fleetlens {

// Reads one request. Its memory grows with the bytes that come, and not with the length that is announced.
class RequestParser {
 public:
  static constexpr int64_t kLargestHead = 32 * kKiB;  // Single sign-on brings large cookies.
  static constexpr int kMostHeaders = 128;

  enum class Stage : uint8_t { kHead, kBody, kDone };

  explicit RequestParser(int64_t largest_body);
  ~RequestParser();

  // Takes what it can from the front of `input`; the rest must be given again, with what follows it. An
  // error is the refusal to send, after which the connection cannot be used.
  std::expected<Stage, HttpResponse> Feed(std::string_view& input);

  // Of the head and the body, so far.
  int64_t held_bytes() const;

  // None before the head is whole, and for a body in chunks.
  std::optional<int64_t> announced_bytes() const;

  // These are for after the head.
  HttpRequest& request() { return request_; }  // It gets its body at the end.
  bool awaits_invitation() const;              // Whether the body comes only after a 100 Continue.
  bool keeps_alive() const;

 private:
  struct Beast;

  std::expected<void, HttpResponse> Step(std::string_view& input);

  const int64_t largest_body_;
  const std::unique_ptr<Beast> beast_;
  HttpRequest request_;
  int64_t head_bytes_ = 0;
};

// All of a response that comes before its body.
std::string FormatResponseHead(const HttpResponse& response, bool keep_alive);

}  // namespace fleetlens
