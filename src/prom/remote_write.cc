#include "prom/remote_write.h"

#include <snappy.h>

#include <algorithm>
#include <array>
#include <bit>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <unordered_set>

namespace fleetlens {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using protozero::pbf_writer;
using protozero::tag_and_type;

// Field numbers, from prompb.
constexpr uint32_t kRequestSeries = 1;
constexpr uint32_t kSeriesLabel = 1;
constexpr uint32_t kSeriesSample = 2;
constexpr uint32_t kSeriesExemplar = 3;
constexpr uint32_t kSeriesHistogram = 4;
constexpr uint32_t kLabelName = 1;
constexpr uint32_t kLabelValue = 2;
constexpr uint32_t kSampleValue = 1;
constexpr uint32_t kSampleTime = 2;

constexpr uint64_t kStaleMarker = 0x7ff0000000000002;
constexpr size_t kLargestSnappyRatio = 22;  // Three bytes stand for 64 at most.
constexpr size_t kMostLabels = 256;
constexpr size_t kMostFields = 1'000'000;  // Of a series. Two bytes of a request can be 16 in memory.

constexpr uint32_t Nested(uint32_t field) { return tag_and_type(field, pbf_wire_type::length_delimited); }

pbf_reader ReaderOf(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

void EncodeFields(pbf_writer& series, std::span<const Label> labels, std::span<const TimedValue> points) {
  for (const Label& label : labels) {
    pbf_writer message(series, kSeriesLabel);
    message.add_string(kLabelName, label.name.data(), label.name.size());
    message.add_string(kLabelValue, label.value.data(), label.value.size());
  }
  for (const TimedValue& point : points) {
    pbf_writer sample(series, kSeriesSample);
    sample.add_double(kSampleValue, point.value);
    sample.add_int64(kSampleTime, UnixMillis(point.time));
  }
}

void EncodeSeries(pbf_writer& request, std::span<const Label> labels, std::span<const TimedValue> points) {
  pbf_writer series(request, kRequestSeries);
  EncodeFields(series, labels, points);
}

std::string_view ReadText(pbf_reader& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

void DecodeLabel(pbf_reader message, Label& label) {
  while (message.next()) {
    switch (message.tag_and_type()) {
      case Nested(kLabelName): label.name = ReadText(message); break;
      case Nested(kLabelValue): label.value = ReadText(message); break;
      default: message.skip();
    }
  }
}

TimedValue DecodeSample(pbf_reader message) {
  TimedValue sample;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case tag_and_type(kSampleValue, pbf_wire_type::fixed64): sample.value = message.get_double(); break;
      case tag_and_type(kSampleTime, pbf_wire_type::varint):
        sample.time = FromUnixMillis(message.get_int64());
        break;
      default: message.skip();
    }
  }
  return sample;
}

// A sixth of a server's ingest is spent here, and less with protozero's small steps inlined.
[[gnu::flatten]] Status DecodeFields(pbf_reader message, WrittenSeries& series) {
  series.labels.clear();
  series.samples.clear();
  series.exemplars.clear();
  series.histograms.clear();
  for (size_t fields = 0; message.next(); ++fields) {
    if (fields == kMostFields)
      return Invalid("a series has over {} samples; send fewer at once", kMostFields);
    switch (message.tag_and_type()) {
      case Nested(kSeriesLabel):
        if (series.labels.size() == kMostLabels) return Invalid("a series has over {} labels", kMostLabels);
        DecodeLabel(message.get_message(), series.labels.emplace_back());
        break;
      case Nested(kSeriesSample): series.samples.push_back(DecodeSample(message.get_message())); break;
      case Nested(kSeriesExemplar): series.exemplars.push_back(ReadText(message)); break;
      case Nested(kSeriesHistogram): series.histograms.push_back(ReadText(message)); break;
      default: message.skip();
    }
  }
  return {};
}

std::unexpected<Error> Malformed(const protozero::exception& error) {
  return Invalid("the body is not a remote write 1.0 message: {}", error.what());
}

}  // namespace

void WriteRequestBuilder::Add(const MetricSet& metrics, std::span<const Label> extra, Time time,
                              bool (*wanted)(std::string_view),
                              bool (*passes)(std::string_view, std::span<const Label>)) {
  pbf_writer request(message_);
  std::string name;
  for (const MetricSet::Family& family : metrics.families()) {
    if (wanted != nullptr && !wanted(family.name)) continue;
    for (const MetricSet::Sample& sample : family.samples) {
      metrics.GetLabels(sample, labels_);
      if (passes != nullptr && !passes(family.name, labels_)) continue;
      Override(labels_, extra);
      labels_.push_back({kMetricNameLabel, name.assign(family.name).append(SuffixOf(sample.part))});
      std::ranges::sort(labels_, {}, &Label::name);
      const TimedValue point{time, sample.value};
      EncodeSeries(request, labels_, {&point, 1});
    }
  }
}

void WriteRequestBuilder::Add(std::span<const Label> labels, std::span<const TimedValue> samples) {
  pbf_writer request(message_);
  EncodeSeries(request, labels, samples);
}

std::string WriteRequestBuilder::Finish() {
  std::string body = CompressMessage(message_);
  message_.clear();
  return body;
}

std::string_view WrittenSeries::Find(std::string_view name) const {
  if (name.empty()) return {};
  for (const Label& label : labels) {
    // Many names are equally long, and their first letters spare the call that compares them.
    if (label.name.size() == name.size() && label.name.starts_with(name.front()) && label.name == name)
      return label.value;
  }
  return {};
}

Status DecodeWriteRequest(std::string_view body, const std::function<void(const WrittenSeries&)>& receive) {
  const auto receive_values = [&](WrittenSeries& series) {
    std::erase_if(series.samples, [](const TimedValue& sample) {
      return std::bit_cast<uint64_t>(sample.value) == kStaleMarker;
    });
    receive(series);
  };
  // An agent's request fits on the stack, which is in the cache and need not be cleared.
  std::array<char, 64 * kKiB> room;
  if (size_t size = 0; snappy::GetUncompressedLength(body.data(), body.size(), &size) &&
                       size <= room.size() && snappy::RawUncompress(body.data(), body.size(), room.data())) {
    return DecodeMessage({room.data(), size}, receive_values);
  }
  ASSIGN_OR_RETURN(const std::string message, DecompressBody(body));
  return DecodeMessage(message, receive_values);
}

std::string CompressMessage(std::string_view message) {
  std::string body;
  snappy::Compress(message.data(), message.size(), &body);
  body.shrink_to_fit();  // It may wait in a queue, and was sized for the worst case.
  return body;
}

Result<std::string> DecompressBody(std::string_view body) {
  size_t size = 0;
  const bool has_size = snappy::GetUncompressedLength(body.data(), body.size(), &size);
  if (has_size && size > kLargestWriteRequest) {
    return Invalid("the body decompresses to over {}; send fewer samples at once",
                   FormatBytes(kLargestWriteRequest));
  }
  std::string message;
  // Snappy would first make room for all that the body claims.
  if (!has_size || size > body.size() * kLargestSnappyRatio ||
      !snappy::Uncompress(body.data(), body.size(), &message)) {
    return Invalid("the body is not one Snappy block, which remote write requires");
  }
  return message;
}

bool IsEmptyRequest(std::string_view body) {
  size_t size = 0;
  return snappy::GetUncompressedLength(body.data(), body.size(), &size) && size == 0;
}

Status DecodeMessage(std::string_view message, const std::function<void(WrittenSeries&)>& receive) {
  try {
    WrittenSeries series;
    pbf_reader request = ReaderOf(message);
    while (request.next(kRequestSeries, pbf_wire_type::length_delimited)) {
      RETURN_IF_ERROR(DecodeFields(request.get_message(), series));
      receive(series);
    }
  } catch (const protozero::exception& error) {
    return Malformed(error);
  }
  return {};
}

Status DecodeSeries(std::string_view series, WrittenSeries& decoded) {
  try {
    return DecodeFields(ReaderOf(series), decoded);
  } catch (const protozero::exception& error) {
    return Malformed(error);
  }
}

void AppendSeries(const WrittenSeries& series, std::string& message) {
  pbf_writer request(message);
  pbf_writer fields(request, kRequestSeries);
  EncodeFields(fields, series.labels, series.samples);
  for (const std::string_view bytes : series.exemplars)
    fields.add_message(kSeriesExemplar, bytes.data(), bytes.size());
  for (const std::string_view bytes : series.histograms)
    fields.add_message(kSeriesHistogram, bytes.data(), bytes.size());
}

std::vector<std::string_view> SplitMessage(std::string_view message) {
  std::vector<std::string_view> all;
  for (pbf_reader request = ReaderOf(message); request.next(kRequestSeries);)
    all.push_back(ReadText(request));
  return all;
}

std::string_view EncodedLabels(std::string_view series) {
  size_t after_labels = series.size();
  for (pbf_reader fields = ReaderOf(series); fields.next() && fields.tag() == kSeriesLabel;) {
    fields.skip();
    after_labels = fields.length();
  }
  return series.substr(0, series.size() - after_labels);
}

std::string_view MetricNameOf(std::string_view series) {
  for (pbf_reader fields = ReaderOf(series); fields.next(kSeriesLabel);) {
    Label label;
    DecodeLabel(fields.get_message(), label);
    if (label.name == kMetricNameLabel) return label.value;
  }
  return {};
}

void AppendEncodedSeries(std::string_view series, std::string& message) {
  pbf_writer(message).add_message(kRequestSeries, series.data(), series.size());
}

void AppendStaleMarker(std::string_view encoded_labels, Time time, std::string& message) {
  std::string series(encoded_labels);
  pbf_writer fields(series);
  const TimedValue marker{time, std::bit_cast<double>(kStaleMarker)};
  EncodeFields(fields, {}, {&marker, 1});
  AppendEncodedSeries(series, message);
}

std::string SeriesNotIn(std::string_view message, std::string_view candidates) {
  std::unordered_set<std::string_view> known;
  for (const std::string_view series : SplitMessage(message)) known.insert(EncodedLabels(series));
  std::string missing;
  for (const std::string_view series : SplitMessage(candidates)) {
    if (!known.contains(EncodedLabels(series))) AppendEncodedSeries(series, missing);
  }
  return missing;
}

}  // namespace fleetlens
