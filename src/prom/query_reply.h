// The replies of Prometheus's query API.
#pragma once

#include <functional>

#include "base/result.h"
#include "net/http.h"
#include "prom/remote_write.h"

namespace fleetlens {

using SeriesReceiver = std::function<void(const WrittenSeries&)>;

// Hands over each series of a matrix or a vector. A result that is known to be partial is an error.
// kInvalid means that the query asked for too much, and that one for less time may be answered.
// After an error, what was handed over should be discarded.
Status ReadQueryReply(const HttpResponse& response, const SeriesReceiver& receive);

}  // namespace fleetlens
