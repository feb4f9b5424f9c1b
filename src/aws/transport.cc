#include "aws/transport.h"

#include <algorithm>
#include <condition_variable>
#include <optional>
#include <random>
#include <utility>

namespace fleetlens::aws {
namespace {

constexpr Duration kFirstPause = 500ms;
constexpr Duration kLongestPause = 20s;

// Doubles each time. The second half is random, so that callers who failed together do not return together.
Duration PauseAfter(int attempt) {
  const Duration most = std::min(kFirstPause * (1 << std::min(attempt - 1, 16)), kLongestPause);
  std::random_device random;
  return Duration(std::uniform_int_distribution(most.count() / 2, most.count())(random));
}

void SleepUnlessStopped(Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
}

Fault Unanswered(const Operation& operation, const Error& error) {
  return {Wrap(IamAction(operation) + " failed", error).error(),
          error.code == ErrorCode::kUnavailable ? Cause::kUncertain : Cause::kRefused};
}

}  // namespace

Transport::Transport(Options options) : options_(std::move(options)) {
  if (!options_.sleep) options_.sleep = SleepUnlessStopped;
}

Answer<HttpResponse> Transport::Send(const Operation& operation, HttpRequest request,
                                     const Credentials& credentials, const std::stop_token& stop) {
  SendOptions options{.timeout = options_.timeout, .ca_file = options_.ca_file};
  if (!credentials.access_key_id.empty()) {
    options.signing_key = {std::string(ServingRegion(operation.service, region())),
                           std::string(operation.service.signing_name), credentials.access_key_id,
                           credentials.secret_access_key};
    if (!credentials.session_token.empty())
      request.headers.emplace_back("x-amz-security-token", credentials.session_token);
  }
  bool uncertain = false;
  for (int attempt = 1;; ++attempt) {
    Result<HttpResponse> response = SendOnce(request, options, operation.retry, stop);
    if (response && response->status / 100 == 2) return *std::move(response);

    Fault fault =
        response ? ReadFault(operation, *response, credentials) : Unanswered(operation, response.error());
    const bool may_repeat = (fault.cause == Cause::kThrottled && operation.retry != Retry::kNever) ||
                            (fault.cause == Cause::kUncertain && operation.retry == Retry::kFreely);
    uncertain = uncertain || fault.cause == Cause::kUncertain;
    if (may_repeat && attempt < options_.attempts) {
      options_.sleep(PauseAfter(attempt), stop);
      if (!stop.stop_requested()) continue;
    }
    if (may_repeat && attempt > 1) fault.message += fmt::format(" (tried {} times)", attempt);
    // A refusal says nothing of what an earlier attempt did.
    if (uncertain && fault.cause != Cause::kCredentials) fault.cause = Cause::kUncertain;
    return std::unexpected(std::move(fault));
  }
}

Result<HttpResponse> Transport::SendOnce(const HttpRequest& request, const SendOptions& options, Retry retry,
                                         const std::stop_token& stop) {
  if (options_.exchange) return options_.exchange(request);
  // When a connection that it has used before dies, libcurl sends the request again by itself.
  if (retry != Retry::kFreely) return HttpClient().Send(request, options, stop);

  std::unique_lock lock(mutex_);
  if (idle_.empty()) idle_.emplace_back();
  HttpClient http = std::move(idle_.back());
  idle_.pop_back();
  lock.unlock();
  Result<HttpResponse> response = http.Send(request, options, stop);
  lock.lock();
  idle_.push_back(std::move(http));
  return response;
}

}  // namespace fleetlens::aws
