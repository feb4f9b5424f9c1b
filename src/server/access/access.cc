#include "server/access/access.h"

#include <algorithm>

#include "base/log.h"
#include "base/process.h"
#include "net/munge.h"
#include "net/secrets.h"
#include "server/access/base_path.h"
#include "server/access/cookie.h"
#include "server/api/reply.h"

namespace fleetlens {
namespace {

std::string_view TokenFileFor(Right right) {
  if (right == Right::kWriteSamples) return TokenFileName(Role::kAgent);
  return TokenFileName(right == Right::kAdminister ? Role::kAdmin : Role::kViewer);
}

HttpResponse Forbidden(const Caller& caller, Right needed) {
  const std::string who = caller.user.empty() ? "this token" : caller.user;
  const std::string_view cause =
      needed == Right::kReadAll && caller.own_jobs_only ? "may see only their own jobs" : "may not do that";
  return ErrorReply(403, fmt::format("{} {}; use the server's {}", who, cause, TokenFileFor(needed)));
}

std::unexpected<HttpResponse> TryLater(std::string_view cause, Duration wait) {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(wait);
  HttpResponse refusal = ErrorReply(429, fmt::format("{}; try again in {}", cause, FormatDuration(seconds)));
  refusal.headers.emplace_back("retry-after", std::to_string(seconds.count()));
  return std::unexpected(std::move(refusal));
}

}  // namespace

Access::Access(const std::string& data_folder, AccessOptions options, Site site)
    : options_(std::move(options)),
      site_(std::move(site)),
      port_(site_.listen.port),
      tokens_(options_.TokenFolder(data_folder)),
      passwords_([path = options_.htpasswd, log = OutcomeLog("reading the users")]() mutable {
        PasswordFile file = ReadPasswordFile(path);
        log.Report(file.soundness);
        return file;
      }),
      proxy_(options_.proxy) {}

Result<std::unique_ptr<Access>> Access::Open(const std::string& data_folder, AccessOptions options,
                                             Site site) {
  if (!options.htpasswd.empty()) RETURN_IF_ERROR(ReadPasswordFile(options.htpasswd).soundness);
  if (!options.proxy.secret_file.empty()) RETURN_IF_ERROR(CheckProxySecretFile(options.proxy.secret_file));
  RETURN_IF_ERROR(options.token_folder.empty() ? PrepareTokenFiles(data_folder)
                                               : CheckTokenFiles(options.token_folder));
  // Only a warning, since munged may start after us.
  if (const auto tried = options.munge ? MakeMungeCredential({}, options.munge_socket) : std::string();
      !tried)
    LogWarning("{}; until that works, --munge lets nobody in", tried.error().message);
  return std::unique_ptr<Access>(new Access(data_folder, std::move(options), std::move(site)));
}

Caller Access::NamedCaller(std::string user, bool private_data) const {
  const bool admin = std::ranges::find(options_.admins, user) != options_.admins.end();
  return {.user = std::move(user),
          .roles = {admin ? Role::kAdmin : Role::kViewer},
          .own_jobs_only = !admin && options_.own_jobs_only.value_or(private_data && !options_.anonymous)};
}

Caller Access::AnonymousCaller(const HttpRequest& request, bool private_data) const {
  const bool local_default = !options_.readers_chosen() && IsLoopback(site_.listen.host) && !private_data &&
                             !CameThroughProxy(request);
  Caller caller{.anonymous = true};
  if (options_.anonymous || local_default) caller.roles = {Role::kViewer};
  return caller;
}

std::optional<Caller> Access::CallerOf(const Session& session, bool private_data, Time now) {
  if (session.user.empty()) {
    const Caller caller{.roles = tokens_.RolesOf(session.proof, now)};
    return caller.Has(Right::kRead) ? std::optional(caller) : std::nullopt;
  }
  const auto file = passwords_.Get(now);
  const auto entry = file->hashes.find(session.user);
  if (entry == file->hashes.end() || entry->second != session.proof) return std::nullopt;
  return NamedCaller(session.user, private_data);
}

Result<std::string> Access::MungeUser(const HttpRequest& request, std::string_view credential) const {
  if (!options_.munge) return Fail(ErrorCode::kDenied, "this server was started without --munge");
  ASSIGN_OR_RETURN(const MungeProof proof,
                   ReadMungeCredential(std::string(credential), options_.munge_socket));
  Site site = site_;
  site.listen.port = port_;
  RETURN_IF_ERROR(CheckAudience(site, proof.claim));
  const std::string_view target = WithoutBasePath(request.target, options_.base_path);
  if (proof.claim.request != DigestOfRequest(request.method, target, request.body))
    return Fail(ErrorCode::kDenied, "the MUNGE credential was made for another request");
  return UserName(proof.uid);
}

Result<Caller> Access::Identify(const HttpRequest& request, bool private_data, Time now) {
  ASSIGN_OR_RETURN(std::string user, proxy_.UserOf(request, now));
  if (!user.empty()) return NamedCaller(std::move(user), private_data);

  const std::string_view authorization = FindValue(request.headers, "authorization");
  if (const std::string_view token = CredentialOf(authorization, "Bearer"); !token.empty()) {
    Caller caller{.roles = tokens_.RolesOf(token, now)};
    if (caller.roles.empty()) return Fail(ErrorCode::kDenied, "the token is not known");
    return caller;
  }
  if (const std::string_view credential = CredentialOf(authorization, kMungeScheme); !credential.empty()) {
    ASSIGN_OR_RETURN(user, MungeUser(request, credential));
    return NamedCaller(std::move(user), private_data);
  }
  for (const std::string_view secret : SessionSecretsIn(request)) {
    const auto session = sessions_.Find(secret, now);
    if (auto caller = session ? CallerOf(*session, private_data, now) : std::nullopt)
      return *std::move(caller);
  }
  return AnonymousCaller(request, private_data);
}

HttpResponse Access::Challenge(std::string_view cause, Right needed) const {
  HttpResponse refusal = ErrorReply(
      401, fmt::format("{}; use the {} from the server's data folder", cause, TokenFileFor(needed)));
  refusal.headers.emplace_back("www-authenticate",
                               options_.munge ? fmt::format("Bearer, {}", kMungeScheme) : "Bearer");
  return refusal;
}

Granted<Caller> Access::Authorize(const HttpRequest& request, Right needed, bool private_data, Time now) {
  if (needed == Right::kNone) return Caller{.anonymous = true};
  Result<Caller> caller = Identify(request, private_data, now);
  if (!caller) {
    const Error& error = caller.error();
    return std::unexpected(error.code == ErrorCode::kDenied ? Challenge(error.message, needed)
                                                            : ErrorReply(error));
  }
  if (caller->Has(needed)) return *std::move(caller);
  return std::unexpected(caller->anonymous ? Challenge("this needs a token", needed)
                                           : Forbidden(*caller, needed));
}

// The user's hash; empty if the password is wrong.
Granted<std::string> Access::CheckPassword(const Credentials& credentials, const std::string& address,
                                           Time now) {
  if (options_.htpasswd.empty()) return "";
  const auto file = passwords_.Get(now);
  const bool room = ++password_checks_ <= kMostPasswordChecks;
  const auto hash = room ? file->Verify(credentials.user, credentials.password) : std::nullopt;
  --password_checks_;
  if (room) return hash.value_or("");
  limit_.Forgive(credentials.user, address);
  return TryLater("the server is busy with other logins", 1s);
}

Granted<Login> Access::LogIn(const HttpRequest& request, const Credentials& credentials, bool private_data,
                             Time now) {
  const std::string address = ClientAddress(request);
  const bool by_token = credentials.user.empty();
  // Tokens have no name, and with one for them all anybody could lock everyone out. No user's has a colon.
  const std::string name = by_token ? "token:" + address : credentials.user;
  if (const Duration wait = limit_.Admit(name, address, now); wait > Duration::zero())
    return TryLater("too many failed logins", wait);

  Session session{credentials.user, credentials.token, {now, now + options_.session_lifetime}};
  if (!by_token) {
    ASSIGN_OR_RETURN(session.proof, CheckPassword(credentials, address, now));
  }
  std::optional<Caller> caller = session.proof.empty() ? std::nullopt : CallerOf(session, private_data, now);
  if (!caller) {
    LogWarning("a login from {} failed", address);  // Without the name, which is at times a password.
    return std::unexpected(ErrorReply(401, by_token ? "that is not the server's viewer.token or admin.token"
                                                    : "the user name or the password is wrong"));
  }
  limit_.Forgive(name, address);
  LogInfo("{} logged in from {}", by_token ? "a token's holder" : credentials.user, address);
  for (const std::string_view earlier : SessionSecretsIn(request)) sessions_.Close(earlier);
  return Login{*std::move(caller),
               SessionCookie(request, sessions_.Open(std::move(session)), options_.session_lifetime)};
}

std::string Access::LogOut(const HttpRequest& request) {
  for (const std::string_view secret : SessionSecretsIn(request)) sessions_.Close(secret);
  return SessionCookie(request, "", Duration::zero());
}

}  // namespace fleetlens
