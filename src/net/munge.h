// MUNGE, by which a Slurm cluster's machines vouch to each other for their users. libmunge is loaded on first
// use, so a machine without it can run everything else.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace fleetlens {

// Of the Authorization header, and of the WWW-Authenticate header that asks for it.
constexpr std::string_view kMungeScheme = "Munge";

// What a credential is good for: one request to one server. munged adds that it is good only once.
struct MungeClaim {
  std::string host;  // As the client dialled it, in lower case.
  std::string port;
  std::string client_host;  // The client's own name, which says whose loopback a loopback `host` is.
  std::string request;      // From DigestOfRequest.

  bool operator==(const MungeClaim&) const = default;
};

// `target` is the path, without any base path, and the query.
std::string DigestOfRequest(std::string_view method, std::string_view target, std::string_view body);

// From what a credential carries. kDenied if it was made for something else.
Result<MungeClaim> ParseMungeClaim(std::string_view payload);

struct MungeProof {
  unsigned uid = 0;
  MungeClaim claim;
};

// In each of these, an empty `socket` is munged's usual one. All are thread-safe.

// A credential of this process's user, which lasts a minute.
Result<std::string> MakeMungeCredential(const MungeClaim& claim, const std::string& socket);

// kDenied if the credential is at fault, and kUnavailable if munged is.
Result<MungeProof> ReadMungeCredential(const std::string& credential, const std::string& socket);

}  // namespace fleetlens
