#include "collect/host/attributes.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "base/log.h"

namespace fleetlens {
namespace {

std::optional<int64_t> ParseInteger(std::string_view text) {
  if (!ConsumePrefix(text, "0x")) return ParseNumber<int64_t>(text);
  std::array<uint64_t, 2> numbers{};
  if (ParseHexColumns(text, numbers).size() != 1) return std::nullopt;
  return static_cast<int64_t>(numbers[0]);
}

}  // namespace

Result<std::string_view> Attribute::Read(ReadBuffer& buffer) {
  if (!file_) {
    ASSIGN_OR_RETURN(file_, OpenFile(path_, O_RDONLY));
  }
  Result<std::string_view> text = buffer.Read(file_, path_, Records::kShort);
  if (!keep_open_ || !text) file_ = UniqueFd();
  if (text) text = Trim(*text);
  return text;
}

Status AttributeCollector::Collect(Time now, MetricSet& out) {
  if (scanned_.IsOver(now) || HasChanged()) Rescan(now);
  status_ = {};
  for (Series& series : series_) {
    std::optional<double> value = series.value;
    if (series.live) {
      const auto text = series.live->Read(buffer_);
      if (!text) NoteUnreadable(text.error());
      value = text ? Parse(*text, series.row, series.live->path()) : std::nullopt;
    }
    if (value) out.Add(series.row.metric, series.labels, *value);
  }
  return scan_status_ ? status_ : scan_status_;
}

void AttributeCollector::Rescan(Time now) {
  scanned_.Start(now, kScanPeriod);
  series_.clear();
  watched_.clear();
  texts_.clear();
  open_ = 0;
  status_ = {};
  scan_status_ = scan_(roots_, *this);
  if (scan_status_) scan_status_ = status_;
}

bool AttributeCollector::HasChanged() {
  return std::ranges::any_of(watched_, [&](Watched& watched) {
    const auto text = watched.attribute.Read(buffer_);
    return !text || *text != watched.text;
  });
}

void AttributeCollector::Add(std::string_view folder, const AttributeRow& row,
                             std::initializer_list<Label> labels) {
  std::string path = JoinPath(folder, row.file);
  if (row.pace == Pace::kLive) {
    if (PathExists(path)) NewSeries(row, labels).live.emplace(std::move(path), open_++ < kMostOpenAttributes);
    return;
  }
  const auto text = Attribute(path, false).Read(buffer_);
  if (!text) {
    NoteUnreadable(text.error());
  } else if (const auto value = Parse(*text, row, path)) {
    NewSeries(row, labels).value = *value;
  }
}

void AttributeCollector::Add(std::string_view folder, std::span<const AttributeRow> rows,
                             std::initializer_list<Label> labels) {
  for (const AttributeRow& row : rows) Add(folder, row, labels);
}

void AttributeCollector::AddValue(const Metric& metric, std::initializer_list<Label> labels, double value) {
  NewSeries({.metric = metric}, labels).value = value;
}

std::string AttributeCollector::Text(std::string_view folder, std::string_view file) {
  return std::string(Attribute(JoinPath(folder, file), false).Read(buffer_).value_or(""));
}

std::string AttributeCollector::Watch(std::string_view folder, std::string_view file) {
  Attribute attribute(JoinPath(folder, file), open_ < kMostOpenAttributes);
  const auto text = attribute.Read(buffer_);
  if (!text) return "";
  ++open_;
  return watched_.emplace_back(Watched{std::move(attribute), std::string(*text)}).text;
}

AttributeCollector::Series& AttributeCollector::NewSeries(AttributeRow row,
                                                          std::initializer_list<Label> labels) {
  row.file = {};
  row.metric = {Keep(row.metric.name), row.metric.type, Keep(row.metric.help)};
  Series& series = series_.emplace_back(Series{.row = row, .labels = labels});
  for (Label& label : series.labels) label = {Keep(label.name), Keep(label.value)};
  return series;
}

std::string_view AttributeCollector::Keep(std::string_view text) {
  const auto found = texts_.find(text);
  return found != texts_.end() ? *found : *texts_.emplace(text).first;
}

std::optional<double> AttributeCollector::Parse(std::string_view text, const AttributeRow& row,
                                                std::string_view path) {
  const auto number = ParseInteger(text);
  if (!number && status_) status_ = Invalid("{} holds no number", path);
  if (!number || *number < row.lowest) return std::nullopt;
  return static_cast<double>(*number) * row.times / row.per;
}

void AttributeCollector::NoteUnreadable(const Error& error) {
  if (error.code != ErrorCode::kDenied || std::exchange(denial_told_, true)) return;
  LogInfo("{}; such values are left out unless the agent runs as root", error.message);
}

Result<std::vector<std::string>> ListNumbered(const std::string& folder, std::string_view prefix) {
  ASSIGN_OR_RETURN(const auto names, ListFolder(folder));
  std::vector<std::string> numbers;
  for (std::string_view name : names) {
    if (ConsumePrefix(name, prefix) && IsDigits(name)) numbers.emplace_back(name);
  }
  return numbers;
}

}  // namespace fleetlens
