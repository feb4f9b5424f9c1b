// Where this machine keeps the authorities that it trusts. A release runs on other distributions than the one
// that its libcurl was built for, so the path built into that is of no use.
#pragma once

#include <string>

namespace fleetlens {

// $SSL_CERT_FILE if it is set, or else the distribution's bundle below `root`. Empty if there is none.
std::string SystemCaFile(const std::string& root = "");

}  // namespace fleetlens
