#include "server/cloud/cloud.h"

#include "aws/local_cluster.h"
#include "base/file.h"

namespace fleetlens {
namespace {

constexpr Duration kHastyTimeout = 8s;
constexpr int kHastyAttempts = 3;
constexpr size_t kMostLoggedNotes = 100;

}  // namespace

Cloud::Cloud(CloudOptions options, std::string data_folder, Ledger& ledger)
    : options_(std::move(options)),
      data_folder_(std::move(data_folder)),
      hyperpod_config_(options_.hyperpod_config.empty() && options_.look_around ? aws::ResourceConfigPath()
                                                                                : options_.hyperpod_config),
      ledger_(ledger),
      follower_(options_.logs, options_.zone),
      hyperpod_(ledger),
      fsx_(options_.fsx_ids, options_.fsx_interval) {}

Result<std::unique_ptr<Cloud>> Cloud::Open(CloudOptions options, std::string data_folder, Ledger& ledger,
                                           Time now) {
  std::unique_ptr<Cloud> cloud(new Cloud(std::move(options), std::move(data_folder), ledger));
  RETURN_IF_ERROR(cloud->Connect());
  if (const std::string& file = cloud->options_.prices_file; !file.empty()) {
    if (const Status read = cloud->prices_.ReadFile(file); !read)
      return Invalid("--prices: {}", read.error().message);
    cloud->board_.Report("prices", {}, now);
  }
  // Known from the start, since it decides which prices apply.
  if (const auto config = aws::ParseResourceConfig(ReadTextFile(cloud->hyperpod_config_).value_or(""))) {
    cloud->found_cluster_ = config->cluster_arn;
  }
  return cloud;
}

Status Cloud::Connect() {
  aws::ClientOptions options = options_.aws;
  if (options_.look_around) options.fallback_region = aws::LocalRegion(hyperpod_config_);
  auto client = aws::Client::Create(options);
  if (!client) {
    const bool asked_for = options_.pricing_api || !options_.hyperpod_cluster.empty() ||
                           (!options_.fsx_ids.empty() && !options_.fsx_reader) || !options.region.empty() ||
                           !options.profile.empty();
    if (asked_for) return Invalid("{}", client.error().message);
    if (client.error().code != ErrorCode::kNotFound) LogWarning("not using AWS: {}", client.error().message);
    return {};
  }
  aws_ = *std::move(client);
  options.timeout = kHastyTimeout;
  options.attempts = kHastyAttempts;
  ASSIGN_OR_RETURN(hasty_aws_, aws::Client::Create(std::move(options)));
  return {};
}

std::string Cloud::HyperPodCluster() const {
  const std::lock_guard lock(mutex_);
  return options_.hyperpod_cluster.empty() ? found_cluster_ : options_.hyperpod_cluster;
}

Status Cloud::FollowLogs(const std::stop_token& stop, bool& in_use) {
  const auto save = [this](std::span<const Clue> clues) {
    return ledger_.Write([&](Database& database) -> Status {
      for (const Clue& clue : clues) RETURN_IF_ERROR(SaveClue(database, clue));
      return {};
    });
  };
  in_use = true;
  ASSIGN_OR_RETURN(const LogReport report, follower_.Poll(save, stop));
  in_use = !options_.logs.empty() || !report.searched.empty() || !report.failures.empty();
  for (const std::string& note : report.notes) {
    if (logged_notes_.size() < kMostLoggedNotes && logged_notes_.insert(note).second) LogInfo("{}", note);
  }
  if (!report.unread.empty()) {
    const UnreadLine& first = report.unread.front();
    LogWarning("lines that look relevant but cannot be read: {}; the first is {}:{}: {}", report.unread_count,
               first.place, first.line, first.text);
  }
  return report.failures.empty() ? Status() : std::unexpected(report.failures.front());
}

void Cloud::ReadLocalFiles(Time now, const std::stop_token& stop) {
  if (!options_.prices_file.empty()) board_.Report("prices", prices_.ReadFile(options_.prices_file), now);

  if (!options_.hyperpod_config.empty() || PathExists(hyperpod_config_)) {
    const Result<std::string> arn = hyperpod_.ReadConfig(hyperpod_config_, now);
    board_.Report("hyperpod_config", arn ? Status() : std::unexpected(arn.error()), now);
    const std::lock_guard lock(mutex_);
    if (arn) found_cluster_ = *arn;
  }

  if (!options_.follow_logs) return;
  bool in_use = false;
  const Status followed = FollowLogs(stop, in_use);
  if (in_use && !stop.stop_requested()) board_.Report("logs", followed, now);
}

void Cloud::AskAws(Time now, const std::stop_token& stop) {
  if (!aws_) return;
  const auto report = [&](const std::string& name, const Status& outcome) {
    if (!stop.stop_requested()) board_.Report(name, outcome, now);
  };
  const std::string cluster = HyperPodCluster();
  if (!cluster.empty()) report("hyperpod_api", hyperpod_.AskApi(*aws_, cluster, now, stop));
  if (options_.pricing_api) {
    const aws::Product product = cluster.empty() ? aws::Product::kEc2 : aws::Product::kHyperPod;
    report("pricing_api", prices_.Fetch(*aws_, product, data_folder_, now, stop));
  }
}

void Cloud::AskFsx(Time now, const std::stop_token& stop) {
  if (options_.fsx_ids.empty()) return;
  const FsxReader from_cloudwatch = [&](const std::string& id, TimeSpan span) {
    return aws::ReadFsxMinutes(*aws_, id, span, stop);
  };
  const Status outcome = fsx_.Poll(options_.fsx_reader ? options_.fsx_reader : from_cloudwatch, now);
  if (!stop.stop_requested()) board_.Report("fsx", outcome, now);
}

Result<std::vector<aws::InstanceMetrics>> Cloud::ReadMetrics(std::span<const aws::InstanceSpan> wanted,
                                                             Time now) {
  if (!options_.cloudwatch) return Fail(ErrorCode::kFailed, "the server runs with --cloudwatch false");
  if (on_hyperpod())
    return Fail(ErrorCode::kFailed, "AWS publishes no AWS/EC2 figures for HyperPod's instances");
  if (!hasty_aws_)
    return Fail(ErrorCode::kFailed, "the server knows no AWS region; start it with --aws-region");
  auto metrics = metrics_.Read(*hasty_aws_, wanted, now);
  board_.Report("cloudwatch", metrics ? Status() : std::unexpected(metrics.error()), now);
  return metrics;
}

}  // namespace fleetlens
