#include "net/system_trust.h"

#include <unistd.h>

#include <array>

#include "base/process.h"

namespace fleetlens {
namespace {

constexpr std::array kCaBundles = {
    "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu
    "/etc/pki/tls/certs/ca-bundle.crt",                   // RHEL, Amazon Linux
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora
    "/etc/ssl/ca-bundle.pem",                             // SUSE
    "/etc/ssl/cert.pem",
};

}  // namespace

std::string SystemCaFile(const std::string& root) {
  if (std::string named = GetEnv("SSL_CERT_FILE"); !named.empty()) return named;
  for (const char* bundle : kCaBundles) {
    if (std::string path = root + bundle; access(path.c_str(), R_OK) == 0) return path;
  }
  return "";
}

}  // namespace fleetlens
