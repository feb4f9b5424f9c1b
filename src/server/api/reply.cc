#include "server/api/reply.h"

#include <nlohmann/json.hpp>

namespace fleetlens {
namespace {

int StatusOf(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalid: return 400;
    case ErrorCode::kNotFound: return 404;
    case ErrorCode::kInUse:
    case ErrorCode::kUnavailable: return 503;
    case ErrorCode::kDenied:  // It is the server that lacks a right, not its caller.
    case ErrorCode::kFailed: break;
  }
  return 500;
}

}  // namespace

HttpResponse JsonReply(const Json& body, int status) {
  // In ASCII, so that even curl sends nothing of a job's name raw to a terminal.
  return {status,
          {{"content-type", "application/json"}, {"x-content-type-options", "nosniff"}},
          body.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n"};
}

HttpResponse ErrorReply(int status, std::string_view message) {
  return JsonReply({{"error", message}}, status);
}

HttpResponse ErrorReply(const Error& error) { return ErrorReply(StatusOf(error.code), error.message); }

}  // namespace fleetlens
