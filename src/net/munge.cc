#include "net/munge.h"

#include <dlfcn.h>
#include <sys/types.h>

#include <cstdlib>
#include <memory>

#include "base/text.h"
#include "net/http.h"
#include "net/secrets.h"

namespace fleetlens {
namespace {

// Sets our credentials apart from those that the same user made for Slurm or anything else.
constexpr std::string_view kPurpose = "fleetlens-request-1";
constexpr int kLifetimeSeconds = 60;

// Values of munge.h, which are fixed for libmunge.so.2.
constexpr int kOptionLifetime = 4;
constexpr int kOptionSocket = 8;
constexpr int kErrorSocket = 6;
constexpr int kErrorTimeout = 7;
constexpr int kErrorExpired = 15;
constexpr int kErrorRewound = 16;

struct Library {
  void* (*create)();
  void (*destroy)(void* context);
  int (*set)(void* context, int option, ...);
  const char* (*last_error)(void* context);
  int (*encode)(char** credential, void* context, const void* payload, int size);
  int (*decode)(const char* credential, void* context, void** payload, int* size, uid_t* uid, gid_t* gid);
};

Result<Library> LoadLibrary() {
  void* handle = dlopen("libmunge.so.2", RTLD_NOW | RTLD_LOCAL);  // Never closed.
  const auto find = [handle]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(handle, name));
    return function != nullptr;
  };
  Library library{};
  if (handle != nullptr && find(library.create, "munge_ctx_create") &&
      find(library.destroy, "munge_ctx_destroy") && find(library.set, "munge_ctx_set") &&
      find(library.last_error, "munge_ctx_strerror") && find(library.encode, "munge_encode") &&
      find(library.decode, "munge_decode")) {
    return library;
  }
  return Fail(ErrorCode::kUnavailable, "cannot load libmunge.so.2; install MUNGE on this machine");
}

// One exchange with munged.
struct Exchange {
  Library library;
  std::unique_ptr<void, void (*)(void*)> context;

  static Result<Exchange> Begin(const std::string& socket) {
    ASSIGN_OR_RETURN(const Library library, LoadLibrary());
    Exchange exchange{library, {library.create(), library.destroy}};
    if (!exchange.context) return Fail(ErrorCode::kUnavailable, "libmunge is out of memory");
    if (!socket.empty()) library.set(exchange.context.get(), kOptionSocket, socket.c_str());
    return exchange;
  }

  std::string_view reason() const {
    const char* text = library.last_error(context.get());
    return text == nullptr ? "libmunge gives no reason" : text;
  }
};

using Allocated = std::unique_ptr<void, void (*)(void*)>;

}  // namespace

std::string DigestOfRequest(std::string_view method, std::string_view target, std::string_view body) {
  const auto [path, query] = Cut(target, "?");
  // A proxy may escape the path in its own way.
  const std::string plain_path = PercentEncode(PercentDecode(path).value_or(std::string(path)));
  return Sha256Hex(fmt::format("{} {} {} {}", method, plain_path, query, Sha256Hex(body)));
}

Result<MungeClaim> ParseMungeClaim(std::string_view payload) {
  const auto words = Split(payload, " ");
  if (words.size() != 5 || words[0] != kPurpose)
    return Fail(ErrorCode::kDenied, "the MUNGE credential was not made by fleetlens");
  return MungeClaim{std::string(words[1]), std::string(words[2]), std::string(words[3]),
                    std::string(words[4])};
}

Result<std::string> MakeMungeCredential(const MungeClaim& claim, const std::string& socket) {
  ASSIGN_OR_RETURN(const Exchange munge, Exchange::Begin(socket));
  munge.library.set(munge.context.get(), kOptionLifetime, kLifetimeSeconds);
  const std::string payload =
      fmt::format("{} {} {} {} {}", kPurpose, claim.host, claim.port, claim.client_host, claim.request);
  char* credential = nullptr;
  const int error = munge.library.encode(&credential, munge.context.get(), payload.data(),
                                         static_cast<int>(payload.size()));
  const Allocated owned(credential, std::free);
  if (error != 0) return Fail(ErrorCode::kUnavailable, "munged makes no credential: {}", munge.reason());
  return std::string(Trim(credential));
}

Result<MungeProof> ReadMungeCredential(const std::string& credential, const std::string& socket) {
  ASSIGN_OR_RETURN(const Exchange munge, Exchange::Begin(socket));
  void* payload = nullptr;
  int size = 0;
  uid_t uid = 0;
  const int error =
      munge.library.decode(credential.c_str(), munge.context.get(), &payload, &size, &uid, nullptr);
  const Allocated owned(payload, std::free);
  if (error == kErrorSocket || error == kErrorTimeout)
    return Fail(ErrorCode::kUnavailable, "the server cannot reach munged: {}", munge.reason());
  if (error != 0) {
    const bool clocks = error == kErrorExpired || error == kErrorRewound;
    return Fail(ErrorCode::kDenied, "the MUNGE credential is refused: {}; {}", munge.reason(),
                clocks ? "check both machines' clocks" : "each is good once, and only within its cluster");
  }
  ASSIGN_OR_RETURN(MungeClaim claim,
                   ParseMungeClaim({static_cast<const char*>(payload), static_cast<size_t>(size)}));
  return MungeProof{uid, std::move(claim)};
}

}  // namespace fleetlens
