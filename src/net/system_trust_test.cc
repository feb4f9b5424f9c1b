#include "net/system_trust.h"

#include <cstdlib>

#include "support/testing.h"

namespace fleetlens {
namespace {

TEST(SystemTrust, IsTheNamedFileOrTheDistributionsBundle) {
  unsetenv("SSL_CERT_FILE");
  const TempFolder root;
  EXPECT_EQ(SystemCaFile(root.path()), "");
  root.Write("etc/pki/tls/certs/ca-bundle.crt", "");
  EXPECT_EQ(SystemCaFile(root.path()), root.Path("etc/pki/tls/certs/ca-bundle.crt"));

  // Even one that is missing: to fall back would trust more than was asked for.
  setenv("SSL_CERT_FILE", "/site/ca.pem", 1);
  EXPECT_EQ(SystemCaFile(root.path()), "/site/ca.pem");
  unsetenv("SSL_CERT_FILE");
}

}  // namespace
}  // namespace fleetlens
