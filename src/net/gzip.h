#pragma once

#include <string>
#include <string_view>

#include "net/http.h"

namespace fleetlens {

// Compresses the body if the request accepts gzip, at the level that costs the least CPU.
HttpResponse CompressedFor(const HttpRequest& request, HttpResponse response);

}  // namespace fleetlens
