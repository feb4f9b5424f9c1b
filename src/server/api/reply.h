#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

#include "base/result.h"
#include "net/http.h"

namespace fleetlens {

// Objects keep the order in which they are written.
using Json = nlohmann::ordered_json;

// On every answer of the demo.
constexpr std::string_view kSimulatedHeader = "x-fleetlens-simulated";

// On an answer that lacks readings because Prometheus could not be read: why, percent-encoded.
constexpr std::string_view kSeriesErrorHeader = "x-fleetlens-series-error";

HttpResponse JsonReply(const Json& body, int status = 200);

// {"error": message}
HttpResponse ErrorReply(int status, std::string_view message);
HttpResponse ErrorReply(const Error& error);

}  // namespace fleetlens
