#include "store/series/ingest.h"

#include <algorithm>
#include <cmath>

#include "base/log.h"
#include "base/text.h"
#include "base/utf8.h"
#include "model/series_source.h"
#include "model/signal_table.h"

namespace fleetlens {
namespace {

constexpr size_t kLongestNodeName = 253;
constexpr size_t kLongestKey = 4096;

// About what a node of 8 GPUs sends at once.
constexpr size_t kKeysOfAgent = 48;
constexpr size_t kKeyBytesOfAgent = 3072;
constexpr size_t kSeriesOfAgent = 192;

// "n1.cluster.local:9100" gives "n1", "10.0.0.7:9100" gives "10.0.0.7", "[fd00::7]:9100" gives "fd00::7".
std::string_view HostOf(std::string_view target) {
  if (ConsumePrefix(target, "[")) return Cut(target, "]").first;
  if (std::ranges::count(target, ':') > 1) return target;
  const std::string_view host = Cut(target, ":").first;
  return host.find_first_not_of("0123456789.") == std::string_view::npos ? host : Cut(host, ".").first;
}

bool IsWanted(const SignalRow& row, const WrittenSeries& series) {
  // The server judges its own outputs, and is no node.
  if (row.signal == Signal::kOutputFailing && series.Find("job") == kServerJobLabel) return false;
  if (row.priority == Priority::kStock && series.Find("job") == kAgentJobLabel) return false;
  return row.filter.accepts == nullptr || row.filter.accepts(series.Find(row.filter.label));
}

// A GPU that was broken before anything could ask for its UUID must be told of all the same.
bool MayBeNameless(Signal signal) {
  return signal == Signal::kDeviceLost || signal == Signal::kDeviceXids || signal == Signal::kDeviceXidTime;
}

// False if the labels do not name the row's subject, or cannot be stored.
bool MakeKey(const SignalRow& row, const WrittenSeries& series, std::string& key) {
  key = row.subject_prefix;
  for (const std::string_view label : row.subject_labels) {
    const std::string_view value = series.Find(label);
    const bool first = key.size() == row.subject_prefix.size();
    if (value.empty() && first && !MayBeNameless(row.signal)) return false;
    if (!value.empty() && !first) key += '/';
    key += value;
  }
  if (key.contains(kKeySeparator)) return false;
  for (const std::string_view label : row.detail_labels) {
    const std::string_view value = series.Find(label);
    if (value.contains(kKeySeparator)) return false;
    (key += kKeySeparator) += value;
  }
  while (key.ends_with(kKeySeparator)) key.pop_back();
  return key.size() <= kLongestKey && IsValidUtf8(key);
}

// Each container that shares a device gets an equal part of its figure. The rounding keeps 100 / 11 * 11 in
// range.
double WholeFigure(const SignalRow& row, double part, int sharers) {
  return sharers == 1 ? part : std::round(part * sharers / row.precision) * row.precision;
}

// Keeps the first two that differ.
void AddCluster(std::vector<std::string>& clusters, std::string_view cluster) {
  if (!cluster.empty() && clusters.size() < 2 && std::ranges::count(clusters, cluster) == 0)
    clusters.emplace_back(cluster);
}

}  // namespace

std::string_view NodeLabelOf(const WrittenSeries& series) {
  const auto* label =
      std::ranges::find_if(kNodeLabels, [&](std::string_view name) { return !series.Find(name).empty(); });
  return label == kNodeLabels.end() ? "" : *label;
}

std::string_view NodeOf(const WrittenSeries& series) {
  const std::string_view node = series.Find(kNodeLabels.front());
  return node.empty() ? HostOf(series.Find(NodeLabelOf(series))) : node;
}

void BatchBuilder::Add(const WrittenSeries& series) {
  SampleCounts& counts = write_.counts;
  // A metric's series mostly come one after the other.
  const std::string_view metric = series.Find(kMetricNameLabel);
  const SignalRow* row = row_ = row_ != nullptr && row_->metric == metric ? row_ : FindSignalRow(metric);
  if (row == nullptr || !IsWanted(*row, series)) {
    counts.ignored += std::ssize(series.samples);
    return;
  }
  const std::string_view node = NodeOf(series);
  const std::string_view shared_by = series.Find("shared_by");
  const int sharers = shared_by.empty() ? 1 : ParseNumber<int>(shared_by).value_or(0);
  if (sharers < 1 || node.empty() || node.size() > kLongestNodeName || !IsValidUtf8(node) ||
      !MakeKey(*row, series, key_)) {
    counts.bad_labels += std::ssize(series.samples);
    return;
  }
  AddCluster(write_.clusters, series.Find("cluster"));
  if (!series.samples.empty() && series.samples.back().time > write_.agent_time &&
      series.Find("job") == kAgentJobLabel) {
    write_.agent_node = node;
    write_.agent_time = series.samples.back().time;
  }
  for (const auto& [time, value] : series.samples) {
    const std::optional<int64_t> stored = row->Encode(WholeFigure(*row, value, sharers));
    if (time < accepted_.from) {
      ++counts.too_late;
    } else if (time >= accepted_.to) {
      ++counts.too_early;
    } else if (!stored) {
      ++counts.out_of_range;
    } else {
      ++counts.kept;
      Keep(node, {.row = row->id, .time = time, .value = *stored});
    }
  }
}

std::string_view BatchBuilder::CopyToArena(std::string_view text) {
  auto* const bytes = static_cast<char*>(arena_.allocate(text.size() + 1, 1));
  return {bytes, text.copy(bytes, text.size())};
}

void BatchBuilder::Keep(std::string_view node, NodeBatch::Sample sample) {
  std::vector<NodeBatch>& batches = write_.batches;
  if (current_ == nullptr || batches[current_->batch].node != node) {
    auto entry = nodes_.find(node);
    if (entry == nodes_.end()) {
      entry = nodes_.emplace(CopyToArena(node), NodeIndex{batches.size(), KeyNumbers(&arena_)}).first;
      batches.push_back({.node = std::string(node)});
      if (batches.size() == 1) {
        entry->second.keys.reserve(kKeysOfAgent);
        batches.front().keys.Reserve(kKeysOfAgent, kKeyBytesOfAgent);
        batches.front().samples.reserve(kSeriesOfAgent);
      }
    }
    current_ = &entry->second;
  }
  NodeBatch& batch = batches[current_->batch];
  sample.key = NumberOfKey(batch);
  batch.samples.push_back(sample);
}

uint32_t BatchBuilder::NumberOfKey(NodeBatch& batch) {
  if (!batch.samples.empty()) {
    // Each metric lists the devices in the same order, and a backlog has many samples to a series.
    const uint32_t last = batch.samples.back().key;
    if (last + 1 < batch.keys.size() && batch.keys[last + 1] == key_) return last + 1;
    if (batch.keys[last] == key_) return last;
  }
  const auto known = current_->keys.find(key_);
  if (known != current_->keys.end()) return known->second;
  return current_->keys.emplace(CopyToArena(key_), batch.keys.Add(key_)).first->second;
}

SampleCounts& SampleCounts::operator+=(const SampleCounts& other) {
  kept += other.kept;
  ignored += other.ignored;
  bad_labels += other.bad_labels;
  out_of_range += other.out_of_range;
  too_late += other.too_late;
  too_early += other.too_early;
  over_limit += other.over_limit;
  return *this;
}

Result<ParsedWrite> ParseWrite(std::string_view body, Time now) {
  BatchBuilder builder({now - kLatestSample, now + kEarliestSample + 1ms});
  RETURN_IF_ERROR(DecodeWriteRequest(body, [&](const WrittenSeries& series) { builder.Add(series); }));
  return std::move(builder).Finish();
}

void ClusterWatch::Note(const std::vector<std::string>& clusters) {
  if (seen_.size() == 2) return;
  for (const std::string& cluster : clusters) AddCluster(seen_, cluster);
  if (seen_.size() < 2) return;
  LogWarning("samples come from the clusters '{}' and '{}', and nodes of one name will be mixed up; {}",
             seen_[0], seen_[1], advice_);
}

}  // namespace fleetlens
