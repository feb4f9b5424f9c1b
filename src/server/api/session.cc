#include "server/api/session.h"

#include "base/bytes.h"
#include "base/json.h"
#include "base/json_object.h"
#include "base/text.h"

namespace fleetlens {
namespace {

constexpr int64_t kLargestLogin = 4 * kKiB;

HttpResponse SessionReply(const Caller& caller, const Access& access, Time now,
                          std::string_view refusal = {}) {
  std::string_view role;
  if (caller.Has(Right::kRead)) role = caller.Has(Right::kAdminister) ? "admin" : "viewer";
  JsonObject session = JsonObject()
                           .AddOrNull("user", caller.user)
                           .AddOrNull("role", role)
                           .Add("login", !access.options().htpasswd.empty())
                           .Add("own_jobs_only", caller.own_jobs_only)
                           .AddOrNull("time", std::optional(now));
  if (!refusal.empty()) session.Add("refusal", refusal);
  return {200, {{"content-type", "application/json"}}, session.Text() + "\n"};
}

Result<Credentials> ParseCredentials(std::string_view body) {
  if (std::ssize(body) > kLargestLogin) return Invalid("a login may have {} bytes at most", kLargestLogin);
  const auto document = Document::Parse(body);
  const Field root = document ? document->root() : Field();
  Credentials credentials{root["user"].Text(), root["password"].Text(),
                          std::string(Trim(root["token"].Text()))};
  if (credentials.user.empty() == credentials.token.empty())
    return Invalid(R"(send a JSON object with "user" and "password", or with "token")");
  return credentials;
}

}  // namespace

Result<HttpResponse> GetSession(const Call& call) {
  Access& access = call.services.access;
  const Result<Caller> caller = access.Identify(call.request, call.scheduler.private_data, call.now);
  if (!caller && caller.error().code != ErrorCode::kDenied) return std::unexpected(caller.error());
  return caller ? SessionReply(*caller, access, call.now)
                : SessionReply({}, access, call.now, caller.error().message);
}

Result<HttpResponse> PostLogin(const Call& call) {
  ASSIGN_OR_RETURN(const Credentials credentials, ParseCredentials(call.request.body));
  Access& access = call.services.access;
  const Granted<Login> login = access.LogIn(call.request, credentials, call.scheduler.private_data, call.now);
  if (!login) return login.error();
  HttpResponse reply = SessionReply(login->caller, access, call.now);
  reply.headers.emplace_back("set-cookie", login->cookie);
  return reply;
}

Result<HttpResponse> PostLogout(const Call& call) {
  return HttpResponse{
      200,
      {{"content-type", "application/json"}, {"set-cookie", call.services.access.LogOut(call.request)}},
      "{}\n"};
}

}  // namespace fleetlens
