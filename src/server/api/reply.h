#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

#include "base/json_limits.h"
#include "base/result.h"
#include "net/http.h"

namespace fleetlens {

// For the body of a request. The largest batch of an import has 220,000 values.
constexpr JsonLimits kBodyLimits{.most_values = 500'000, .most_members = 256};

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
