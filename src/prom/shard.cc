#include "prom/shard.h"

#include <algorithm>

namespace fleetlens {
namespace {

// Managed Prometheus takes 1 MB, and Snappy makes of this at most a sixth more.
constexpr int64_t kManagedRequestBytes = 850'000;
constexpr Duration kManagedAgeLimit = 59min;  // It refuses an hour, and the request takes time too.
constexpr int64_t kManagedLabels = 150;
constexpr int64_t kManagedLabelBytes = 7 * kKiB;

constexpr int64_t kLongestEncodedSample = 22;

int64_t CountOf(const WrittenSeries& series) {
  return std::ssize(series.samples) + std::ssize(series.exemplars) + std::ssize(series.histograms);
}

// False if the target is not to get the series.
bool Relabel(const Shaping& shaping, WrittenSeries& series) {
  std::erase_if(series.labels, [](const Label& label) { return label.value.empty(); });
  for (const auto& [name, value] : shaping.labels) {
    if (series.Find(name).empty()) series.labels.push_back({name, value});
  }
  if (!std::ranges::is_sorted(series.labels, {}, &Label::name))
    std::ranges::sort(series.labels, {}, &Label::name);
  if (!shaping.exemplars) series.exemplars.clear();
  if (!shaping.histograms) series.histograms.clear();
  return CountOf(series) > 0 && std::ranges::all_of(shaping.rules, [&](const RelabelRule& rule) {
           return rule.Passes(series.labels);
         });
}

bool HasTooLargeLabels(const Shaping& shaping, std::span<const Label> labels) {
  int64_t bytes = 0;
  for (const Label& label : labels) bytes += std::ssize(label.name) + std::ssize(label.value);
  return std::ssize(labels) > shaping.most_labels.value_or(INT64_MAX) ||
         bytes > shaping.most_label_bytes.value_or(INT64_MAX);
}

}  // namespace

bool Shaping::IsPlain() const {
  return labels.empty() && rules.empty() && !most_samples && !age_limit && !most_labels && !most_label_bytes;
}

Shaping ForManagedPrometheus(Shaping shaping) {
  shaping.most_bytes = kManagedRequestBytes;
  shaping.age_limit = std::min(shaping.age_limit.value_or(kManagedAgeLimit), kManagedAgeLimit);
  shaping.most_labels = kManagedLabels;
  shaping.most_label_bytes = kManagedLabelBytes;
  return shaping;
}

Status Shard::Deal(std::string_view message, std::span<Shard> shards) {
  const Shaping& shaping = *shards.front().shaping_;
  for (Shard& shard : shards) shard.last_is_open_ = false;
  // A long series is cut too, and leaves half of a request to its labels.
  const auto longest = static_cast<size_t>(std::clamp<int64_t>(shaping.most_bytes / 2 / kLongestEncodedSample,
                                                               1, shaping.most_samples.value_or(INT64_MAX)));
  return DecodeMessage(message, [&](WrittenSeries& series) {
    if (!Relabel(shaping, series)) return;
    Shard& shard = shards[std::hash<std::string_view>()(series.Find("instance")) % shards.size()];
    if (HasTooLargeLabels(shaping, series.labels)) {
      shard.withheld_.too_large += CountOf(series);
      return;
    }
    auto rest = series.samples.begin();
    for (const auto step = static_cast<ptrdiff_t>(longest); series.samples.end() - rest > step; rest += step)
      shard.Add({.labels = series.labels, .samples = {rest, rest + step}});
    series.samples.erase(series.samples.begin(), rest);
    shard.Add(series);
  });
}

bool Shard::Fits(int64_t samples, size_t bytes) const {
  return samples <= shaping_->most_samples.value_or(INT64_MAX) &&
         std::cmp_less_equal(bytes, shaping_->most_bytes);
}

void Shard::Add(const WrittenSeries& series) {
  if (!std::exchange(last_is_open_, true)) pieces_.emplace_back();
  Piece* piece = &pieces_.back();
  const size_t before = piece->bytes.size();
  AppendSeries(series, piece->bytes);
  if (before > 0 && !Fits(piece->samples + CountOf(series), piece->bytes.size())) {
    std::string overflow = piece->bytes.substr(before);
    piece->bytes.resize(before);
    piece = &pieces_.emplace_back(Piece{.bytes = std::move(overflow)});
  }
  piece->samples += CountOf(series);
  for (const TimedValue& sample : series.samples) piece->oldest = std::min(piece->oldest, sample.time);
}

void Shard::AddBody(std::string body) { pieces_.push_back({.bytes = std::move(body), .compressed = true}); }

void Shard::DropOlderThan(Time cutoff, Piece& piece) {
  if (piece.oldest >= cutoff) return;
  Piece rest{.oldest = cutoff, .alone = piece.alone};
  // We encoded it, so it decodes.
  (void)DecodeMessage(piece.bytes, [&](WrittenSeries& series) {
    std::erase_if(series.samples, [&](const TimedValue& sample) { return sample.time < cutoff; });
    if (CountOf(series) > 0) AppendSeries(series, rest.bytes);
    rest.samples += CountOf(series);
  });
  withheld_.too_old += piece.samples - rest.samples;
  piece = std::move(rest);
}

std::optional<std::string> Shard::Front(Time now) {
  given_ = 0;
  if (!pieces_.empty() && pieces_.front().compressed) {
    given_ = 1;
    return pieces_.front().bytes;
  }
  std::string message;
  int64_t samples = 0;
  while (given_ < pieces_.size()) {
    Piece& piece = pieces_[given_];
    if (shaping_->age_limit) DropOlderThan(now - *shaping_->age_limit, piece);
    if (piece.bytes.empty()) {
      pieces_.erase(pieces_.begin() + static_cast<ptrdiff_t>(given_));
      continue;
    }
    if (given_ > 0 && !Fits(samples + piece.samples, message.size() + piece.bytes.size())) break;
    message += piece.bytes;
    samples += piece.samples;
    ++given_;
    if (piece.alone) break;
  }
  if (given_ == 0) return std::nullopt;
  return CompressMessage(message);
}

void Shard::Pop() {
  for (; given_ > 0; --given_) pieces_.pop_front();
}

bool Shard::TakeApart() {
  for (size_t i = 0; i < given_; ++i) pieces_[i].alone = true;
  return given_ > 1;
}

}  // namespace fleetlens
