#include "net/gzip.h"

#include <zlib.h>

#include "base/text.h"

namespace fleetlens {
namespace {

constexpr int kGzipWindow = 16 + 14;  // A gzip header, and a window of 2^14 bytes.
constexpr int kMemoryLevel = 6;

bool AcceptsGzip(const HttpRequest& request) {
  for (const std::string_view offer : Split(FindValue(request.headers, "accept-encoding"), ",")) {
    const auto [coding, weight] = Cut(offer, ";");
    if (ToLower(Trim(coding)) == "gzip") return ParseNumber<double>(Trim(Cut(weight, "=").second)) != 0;
  }
  return false;
}

}  // namespace

HttpResponse CompressedFor(const HttpRequest& request, HttpResponse response) {
  z_stream stream{};
  if (!AcceptsGzip(request)) return response;
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK)
    return response;
  std::string compressed;
  int outcome = Z_OK;
  compressed.resize_and_overwrite(deflateBound(&stream, response.body.size()), [&](char* room, size_t size) {
    stream.next_in = reinterpret_cast<Bytef*>(response.body.data());
    stream.avail_in = static_cast<uInt>(response.body.size());
    stream.next_out = reinterpret_cast<Bytef*>(room);
    stream.avail_out = static_cast<uInt>(size);
    outcome = deflate(&stream, Z_FINISH);
    return stream.total_out;
  });
  deflateEnd(&stream);
  if (outcome != Z_STREAM_END) return response;
  response.body = std::move(compressed);
  response.headers.emplace_back("content-encoding", "gzip");
  return response;
}

}  // namespace fleetlens
