#include "base/result.h"

#include <cerrno>
#include <system_error>

namespace fleetlens {

std::unexpected<Error> Wrap(std::string_view context, const Error& cause) {
  return Fail(cause.code, "{}: {}", context, cause.message);
}

std::unexpected<Error> SystemError(std::string_view action, std::string_view subject) {
  const int number = errno;
  ErrorCode code = ErrorCode::kFailed;
  if (number == ENOENT) code = ErrorCode::kNotFound;
  if (number == EACCES || number == EPERM) code = ErrorCode::kDenied;
  if (number == ENOSPC || number == EDQUOT) code = ErrorCode::kUnavailable;
  return Fail(code, "cannot {} {}: {}", action, subject, std::generic_category().message(number));
}

}  // namespace fleetlens
