#include "store/ledger/usage_codec.h"

#include <bit>
#include <cmath>

#include "base/varint.h"
#include "store/compression.h"

namespace fleetlens {
namespace {

constexpr uint64_t kVersion = 1;
constexpr double kMeanLevels = 1000;
constexpr double kSecondsLevels = 100;

// Far beyond what is written. They keep damage from overflowing, or taking all memory, when usages are
// joined.
constexpr Duration kLongestStoredStep = 24h * 365 * 100;
constexpr int64_t kLastStoredCell = 4096;
constexpr int64_t kMostStoredSamples = int64_t{1} << 48U;

// Swapped, because round numbers end in zero bytes, which a varint then leaves out.
void PutDouble(std::string& out, double value) {
  PutUnsigned(out, std::byteswap(std::bit_cast<uint64_t>(value)));
}
double GetDouble(VarintReader& reader) { return std::bit_cast<double>(std::byteswap(reader.Unsigned())); }

void PutIndex(std::string& out, std::optional<int> index) { PutSigned(out, index.value_or(-1)); }
std::optional<int> GetIndex(VarintReader& reader) {
  const int64_t index = reader.Signed();
  return index < 0 ? std::nullopt : std::optional(static_cast<int>(index));
}

void PutTimeline(std::string& out, const Timeline& timeline) {
  PutUnsigned(out, timeline.cells.size());
  if (timeline.cells.empty()) return;
  double highest = 0;
  for (const Integral& cell : timeline.cells) highest = std::max(highest, cell.mean().value_or(0));
  PutSigned(out, timeline.step.count());
  PutSigned(out, timeline.first);
  PutDouble(out, highest);
  for (const Integral& cell : timeline.cells) {
    // A cell that was observed at all must stay so.
    const int64_t level = std::llround(cell.seconds / Seconds(timeline.step) * kSecondsLevels);
    PutSigned(out, cell.seconds > 0 ? std::max<int64_t>(level, 1) : 0);
  }
  for (const Integral& cell : timeline.cells) {
    PutSigned(out, highest > 0 ? std::llround(cell.mean().value_or(0) / highest * kMeanLevels) : 0);
  }
}

Timeline GetTimeline(VarintReader& reader) {
  Timeline timeline;
  timeline.cells.resize(reader.Count());
  if (timeline.cells.empty()) return timeline;
  timeline.step = Duration(reader.Signed());
  timeline.first = reader.Signed();
  const bool possible = timeline.step >= 1s && timeline.step <= kLongestStoredStep && timeline.first >= 0 &&
                        timeline.first <= kLastStoredCell - std::ssize(timeline.cells);
  if (!possible) reader.Reject();
  const double highest = GetDouble(reader);
  for (Integral& cell : timeline.cells) {
    cell.seconds = static_cast<double>(reader.Signed()) / kSecondsLevels * Seconds(timeline.step);
  }
  for (Integral& cell : timeline.cells) {
    cell.amount = static_cast<double>(reader.Signed()) / kMeanLevels * highest * cell.seconds;
  }
  return timeline;
}

void PutTracks(std::string& out, const Tracks& tracks) {
  PutUnsigned(out, tracks.size());
  for (const auto& [signal, track] : tracks) {
    PutUnsigned(out, std::to_underlying(signal));
    PutDouble(out, track.total.amount);
    PutDouble(out, track.total.seconds);
    PutDouble(out, track.peak);
    PutTimeline(out, track.timeline);
  }
}

Tracks GetTracks(VarintReader& reader) {
  Tracks tracks;
  for (size_t count = reader.Count(); count > 0; --count) {
    Track& track = tracks[static_cast<Signal>(reader.Unsigned())];
    track = {{GetDouble(reader), GetDouble(reader)}, GetDouble(reader), GetTimeline(reader)};
  }
  return tracks;
}

void PutDevice(std::string& out, const DeviceUsage& usage) {
  PutString(out, usage.device.id);
  PutIndex(out, usage.device.index);
  PutIndex(out, usage.device.minor);
  PutIndex(out, usage.device.scheduler_index);
  PutString(out, usage.device.model);
  PutUnsigned(out, usage.had_process ? 1 : 0);
  PutTracks(out, usage.tracks);
}

// The elements of a braced list are evaluated in order, which this and GetTracks rely on.
DeviceUsage GetDevice(VarintReader& reader) {
  return {{std::string(reader.String()), GetIndex(reader), GetIndex(reader), GetIndex(reader),
           std::string(reader.String())},
          reader.Unsigned() != 0,
          GetTracks(reader)};
}

}  // namespace

std::string EncodeUsage(const Usage& usage) {
  std::string out;
  PutUnsigned(out, kVersion);
  PutSigned(out, usage.samples);
  for (const auto& [name, node] : usage.nodes) {
    PutString(out, name);
    PutString(out, node.instance_id);
    PutString(out, node.instance_type);
    PutDouble(out, node.observed_seconds);
    PutTracks(out, node.tracks);
    PutUnsigned(out, node.devices.size());
    for (const auto& [id, device] : node.devices) PutDevice(out, device);
  }
  return Compress(out);
}

Result<Usage> DecodeUsage(std::string_view encoded) {
  ASSIGN_OR_RETURN(const std::string bytes, Decompress(encoded));
  VarintReader reader(bytes);
  if (const uint64_t version = reader.Unsigned(); version != kVersion) {
    return Invalid("it has format {}; run the newer fleetlens that wrote it", version);
  }
  Usage usage{.samples = reader.Signed()};
  if (usage.samples < 0 || usage.samples > kMostStoredSamples) reader.Reject();
  while (!reader.empty()) {
    NodeUsage& node = usage.nodes[std::string(reader.String())];
    node.instance_id = reader.String();
    node.instance_type = reader.String();
    node.observed_seconds = GetDouble(reader);
    node.tracks = GetTracks(reader);
    for (size_t count = reader.Count(); count > 0; --count) {
      DeviceUsage device = GetDevice(reader);
      DeviceUsage& place = node.devices[device.device.id];
      place = std::move(device);
    }
  }
  if (!reader.ok()) return Invalid("it is malformed");
  return usage;
}

}  // namespace fleetlens
