// Errors are values. A message says what failed, on what, and what to do next.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <expected>
#include <string>
#include <string_view>
#include <utility>

namespace fleetlens {

// What a caller can do about an error. It also picks the exit status and the HTTP status.
enum class ErrorCode : uint8_t {
  kFailed,       // Nothing more specific is known.
  kInvalid,      // The input is wrong; trying again will not help.
  kNotFound,     // The thing asked for does not exist.
  kDenied,       // It needs rights or a token that the caller lacks.
  kInUse,        // Another process has it.
  kUnavailable,  // It may work later.
};

struct Error {
  ErrorCode code = ErrorCode::kFailed;
  std::string message;
};

template <typename T>
using Result = std::expected<T, Error>;
using Status = Result<void>;

template <typename... Args>
std::unexpected<Error> Fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(Error{code, fmt::format(format, std::forward<Args>(args)...)});
}

template <typename... Args>
std::unexpected<Error> Invalid(fmt::format_string<Args...> format, Args&&... args) {
  return Fail(ErrorCode::kInvalid, format, std::forward<Args>(args)...);
}

// "context: cause", keeping the cause's code.
std::unexpected<Error> Wrap(std::string_view context, const Error& cause);

// "cannot ACTION SUBJECT: reason", from errno. Call it before anything else can change errno.
std::unexpected<Error> SystemError(std::string_view action, std::string_view subject);

}  // namespace fleetlens

#define FL_CONCAT_INNER(a, b) a##b
#define FL_CONCAT(a, b) FL_CONCAT_INNER(a, b)

#define RETURN_IF_ERROR(...) RETURN_IF_ERROR_AS(FL_CONCAT(status_, __COUNTER__), __VA_ARGS__)
#define RETURN_IF_ERROR_AS(name, ...) \
  if (auto name = (__VA_ARGS__); !name) return std::unexpected(std::move(name).error())

// ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
#define ASSIGN_OR_RETURN(target, ...) \
  ASSIGN_OR_RETURN_AS(FL_CONCAT(result_, __COUNTER__), target, __VA_ARGS__)
#define ASSIGN_OR_RETURN_AS(name, target, ...)                \
  auto name = (__VA_ARGS__);                                  \
  if (!name) return std::unexpected(std::move(name).error()); \
  target = *std::move(name)
