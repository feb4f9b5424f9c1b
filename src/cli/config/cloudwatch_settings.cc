#include "cli/config/cloudwatch_settings.h"

#include <cmath>
#include <optional>

#include "base/text.h"

namespace fleetlens {
namespace {

constexpr int kHighestCap = 100'000;

Result<Duration> ParseCloudWatchPeriod(std::string_view text) {
  ASSIGN_OR_RETURN(const Duration period, ParseDuration(text));
  const bool short_one = period == 1s || period == 5s || period == 10s || period == 30s;
  if (short_one || (period >= 1min && period <= 1h && period % 1min == 0s)) return period;
  return Invalid("'{}' is not a period that CloudWatch has: 1s, 5s, 10s, 30s, or whole minutes up to 1h",
                 text);
}

Result<int> ParseMetricCap(std::string_view text) {
  const int cap = ParseNumber<int>(text).value_or(0);
  if (cap < 1 || cap > kHighestCap)
    return Invalid("'{}' is not a whole number from 1 to {}", text, kHighestCap);
  return cap;
}

Result<double> ParseMetricScale(std::string_view text) {
  const double scale = ParseNumber<double>(text).value_or(0);
  if (!std::isnormal(scale)) return Invalid("'{}' is not a factor, like 100 or 0.001", text);
  return scale;
}

// A text, or a map with that text and how its metrics are to be named and scaled.
Result<cloudwatch::Choice> ParseChoiceEntry(const YamlNode& node) {
  if (node.kind != YamlNode::Kind::kMap) return cloudwatch::ParseChoice(node.text);
  std::optional<cloudwatch::Choice> choice;
  std::optional<std::string> name;
  std::optional<std::string> unit;
  std::optional<double> scale;
  const std::vector<Setting> keys = {ScalarSetting({"series", "CHOICE"}, choice, cloudwatch::ParseChoice),
                                     ScalarSetting({"name", "NAME"}, name, cloudwatch::ParseNameTemplate),
                                     ScalarSetting({"unit", "UNIT"}, unit, cloudwatch::ParseUnit),
                                     ScalarSetting({"scale", "FACTOR"}, scale, ParseMetricScale)};
  RETURN_IF_ERROR(ApplyKeys(keys, node));
  if (!choice) return Invalid("line {}: this metric has no 'series' to say what is sent", node.line);
  if (name) choice->name = *name;
  if (unit) choice->unit = *unit;
  if (scale) choice->scale = *scale;
  return *std::move(choice);
}

Setting ChoiceSetting(std::vector<cloudwatch::Choice>& choices) {
  return {{"cloudwatch-metric", "CHOICE",
           "Send this to CloudWatch, as in 'node_load1 by node' or neuroncore-utilization; may be repeated",
           true},
          [&choices](const YamlNode& list) -> Status {
            choices.clear();
            for (const YamlNode& item : list.children) {
              ASSIGN_OR_RETURN(choices.emplace_back(), ParseChoiceEntry(item));
            }
            return {};
          }};
}

Result<Duration> ParseFsxInterval(std::string_view text) {
  ASSIGN_OR_RETURN(const Duration interval, ParseDuration(text));
  if (interval < 1min || interval > 1h) return Invalid("'{}' is not between 1m and 1h", text);
  return interval;
}

Setting FsxIdSetting(std::vector<std::string>& ids) {
  Setting names = NamesSetting({"fsx", "IDS", "Read these FSx for Lustre file systems from CloudWatch"}, ids);
  return {names.flag, [&ids, set_names = names.set](const YamlNode& list) -> Status {
            RETURN_IF_ERROR(set_names(list));
            for (std::string& id : ids) {
              ASSIGN_OR_RETURN(id, aws::ParseFsxId(id));
            }
            return {};
          }};
}

}  // namespace

std::vector<Setting> CloudWatchSettings(cloudwatch::Options& options) {
  return {
      ChoiceSetting(options.metrics),
      ScalarSetting({"cloudwatch-namespace", "NAME", "Their namespace (default fleetlens)"},
                    options.name_space, cloudwatch::ParseNamespace),
      ScalarSetting({"cloudwatch-period", "TIME", "How often they are sent (default 1m)"}, options.period,
                    ParseCloudWatchPeriod),
      ScalarSetting(
          {"cloudwatch-max-metrics", "N", "Send no more metrics than this in any hour (default 100)"},
          options.max_metrics, ParseMetricCap),
      ScalarSetting(
          {"cloudwatch-dry-run", "", "Print the metrics that would be created and their cost, and exit"},
          options.dry_run, ParseSwitch),
  };
}

std::vector<Setting> FsxSettings(CloudOptions& cloud) {
  return {
      FsxIdSetting(cloud.fsx_ids),
      ScalarSetting({"fsx-interval", "TIME", "How often they are read (default 1m)"}, cloud.fsx_interval,
                    ParseFsxInterval),
  };
}

}  // namespace fleetlens
