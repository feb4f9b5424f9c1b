// Remote write, as a body and as a message that is compressed here: ParseWrite and on into a head, and the
// decoding, shaping and cutting for those to whom it is forwarded.
#include "base/utf8.h"
#include "fuzz/fuzz.h"
#include "prom/shard.h"
#include "server/clock_watch.h"
#include "store/series/buckets.h"
#include "store/series/head.h"
#include "store/series/ingest.h"

namespace fleetlens {
namespace {

void Ingest(std::string_view body) {
  const Result<ParsedWrite> write = ParseWrite(body, kFuzzNow);
  if (!Accepted(write)) return;
  if (!write->agent_node.empty())
    ClockWatch().Note(write->agent_node, write->agent_time, std::nullopt, kFuzzNow);
  Require(DecodeBatches(EncodeBatches(write->batches)) == write->batches, "the log gives back what it took");

  const SeriesQuery query{.span = {kFuzzNow - kLatestSample, kFuzzNow + kEarliestSample + 1ms}, .step = 1min};
  Head head;
  int64_t held = 0;
  for (const NodeBatch& batch : write->batches) {
    Require(IsValidUtf8(batch.node), "a node's name is UTF-8");
    head.Append(batch);
    Columns columns;
    head.Read(batch.node, FilterFor(query), query.span.from, columns);
    for (const auto& [id, points] : columns) held += std::ssize(points);
    ToSeries(batch.node, std::move(columns), query);
  }
  Require(held == write->counts.kept, "the head holds each sample that counts as kept");
}

int64_t SamplesIn(std::string_view message) {
  int64_t samples = 0;
  const Status decoded =
      DecodeMessage(message, [&](WrittenSeries& series) { samples += std::ssize(series.samples); });
  return Accepted(decoded) ? samples : -1;
}

void Forward(std::string_view message) {
  const Shaping shaping{.labels = {{"cluster", "a"}},
                        .exemplars = true,
                        .histograms = true,
                        .most_samples = 5,
                        .most_bytes = 1000,
                        .age_limit = 1h};
  std::vector<Shard> shards(2, Shard(shaping));
  if (!Accepted(Shard::Deal(message, shards))) return;
  int64_t accounted = 0;
  for (Shard& shard : shards) {
    for (; const auto body = shard.Front(kFuzzNow); shard.Pop()) {
      const std::string sent = DecompressBody(*body).value();
      accounted += std::max<int64_t>(SamplesIn(sent), 0);
      // These take only what we have encoded.
      for (const std::string_view series : SplitMessage(sent)) MetricNameOf(series);
      Require(SeriesNotIn(sent, sent).empty(), "a message has its own series");
    }
    accounted += shard.TakeWithheld().too_old;
  }
  Require(accounted <= SamplesIn(message), "no sample is forwarded twice");
}

}  // namespace

void Fuzz(std::string_view input) {
  Ingest(input);
  const std::string body = CompressMessage(input);
  Require(DecompressBody(body) == input, "a body makes the round trip");
  Ingest(body);
  Forward(input);
}

}  // namespace fleetlens
