#include "server/api/admission.h"

#include "base/text.h"
#include "net/munge.h"
#include "net/secrets.h"

namespace fleetlens {
namespace {

constexpr int64_t kMostConnections = 10'000;
constexpr int64_t kMostUnsentBytes = 128 * kMiB;  // Several of the largest exports.

// PrivateData bears only on reading.
constexpr bool kAnyPrivacy = true;

// A MUNGE credential signs the body, works only once, and takes a call to munged, so it cannot be tried
// early.
bool NeedsBodyForProof(const Access& access, const HttpRequest& head) {
  return access.options().munge &&
         !CredentialOf(FindValue(head.headers, "authorization"), kMungeScheme).empty();
}

bool MayWrite(Access& access, const HttpRequest& head) {
  if (NeedsBodyForProof(access, head)) return false;
  const Result<Caller> caller = access.Identify(head, kAnyPrivacy, Now());
  return caller && caller->Has(Right::kWriteSamples);
}

std::optional<HttpResponse> RefuseLargeBody(Access& access, const HttpRequest& head) {
  if (NeedsBodyForProof(access, head) || MayWrite(access, head)) return std::nullopt;
  // The right only chooses which token the refusal recommends.
  const Right right =
      Cut(head.target, "?").first.ends_with("/write") ? Right::kWriteSamples : Right::kAdminister;
  Granted<Caller> caller = access.Authorize(head, right, kAnyPrivacy, Now());
  return caller ? std::nullopt : std::optional(std::move(caller).error());
}

}  // namespace

HttpAdmission ServerAdmission(Access& access) {
  return {.most_connections = kMostConnections,
          .most_unsent_bytes = kMostUnsentBytes,
          .is_trusted = std::bind_front(MayWrite, std::ref(access)),
          .refuse_large_body = std::bind_front(RefuseLargeBody, std::ref(access))};
}

}  // namespace fleetlens
