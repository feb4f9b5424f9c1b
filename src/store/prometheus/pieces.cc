#include "store/prometheus/pieces.h"

namespace fleetlens {
namespace {

// A sample is about 25 bytes of JSON.
constexpr int64_t kFewSamples = 100'000;
constexpr int64_t kManySamples = 500'000;

}  // namespace

Status ReadInPieces(TimeSpan span, PieceLengths lengths,
                    const std::function<Result<int64_t>(TimeSpan)>& read) {
  const auto in_units = [&](Duration length) { return std::max<int64_t>(length / lengths.unit, 1); };
  int64_t units = in_units(lengths.first);
  int64_t most_units = in_units(lengths.longest);
  while (span.length() > 0s) {
    const TimeSpan piece{span.from, std::min(span.from + lengths.unit * units, span.to)};
    const Result<int64_t> samples = read(piece);
    if (samples) {
      span.from = piece.to;
      if (*samples < kFewSamples) units = std::min(units * 4, most_units);
      if (*samples > kManySamples) units = std::max<int64_t>(units / 2, 1);
    } else if (samples.error().code != ErrorCode::kInvalid) {
      return std::unexpected(samples.error());
    } else if (piece.length() <= lengths.unit) {
      return Fail(ErrorCode::kUnavailable,
                  "{}, even for {}; raise that limit, or read fewer series with --prometheus-label",
                  samples.error().message, FormatDuration(piece.length()));
    } else {
      units = most_units = in_units(piece.length() / 2);
    }
  }
  return {};
}

}  // namespace fleetlens
