// All that the server learns of instances other than from its agents and from Slurm: logs, HyperPod,
// prices, CloudWatch and FSx. Each is used only if it is configured, or found on this machine.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "aws/client.h"
#include "history/logs/log_follower.h"
#include "prom/metric_set.h"
#include "server/cloud/fsx_watcher.h"
#include "server/cloud/hyperpod_watcher.h"
#include "server/cloud/metrics_cache.h"
#include "server/cloud/price_source.h"
#include "server/cloud/source_status.h"

namespace fleetlens {

struct CloudOptions {
  aws::ClientOptions aws;
  bool follow_logs = true;
  std::vector<std::string> logs;  // Empty for the usual places.
  std::optional<TimeZone> zone;
  std::string hyperpod_config;   // Empty for the usual place.
  std::string hyperpod_cluster;  // Empty for the one of that file.
  std::string prices_file;
  bool pricing_api = false;
  bool cloudwatch = true;
  std::vector<std::string> fsx_ids;
  Duration fsx_interval = 1min;
  FsxReader fsx_reader;     // Empty for CloudWatch.
  bool look_around = true;  // For the files that say which cluster and region this machine is in.
};

class Cloud {
 public:
  // Contacts nothing. A price list that cannot be read is refused, as is a use of AWS without a region.
  static Result<std::unique_ptr<Cloud>> Open(CloudOptions options, std::string data_folder, Ledger& ledger,
                                             Time now);

  // Each is for a thread of its own, so that a slow AWS does not hold up the logs.
  void ReadLocalFiles(Time now, const std::stop_token& stop);
  void AskAws(Time now, const std::stop_token& stop);
  void AskFsx(Time now,
              const std::stop_token& stop);  // Once every `fsx_interval`, since each call is billed.

  // The rest is thread-safe.
  std::shared_ptr<const PriceList> prices() const { return prices_.current(); }
  bool on_hyperpod() const { return !HyperPodCluster().empty(); }
  std::vector<SourceStatus> status() const { return board_.All(); }
  const FsxWatcher& fsx() const { return fsx_; }

  void AddMetrics(MetricSet& out, Time now = Now()) const { fsx_.AddMetrics(now, out); }

  // The error says so if the server is not set up for CloudWatch.
  Result<std::vector<aws::InstanceMetrics>> ReadMetrics(std::span<const aws::InstanceSpan> wanted, Time now);

 private:
  Cloud(CloudOptions options, std::string data_folder, Ledger& ledger);

  Status Connect();
  Status FollowLogs(const std::stop_token& stop, bool& in_use);
  std::string HyperPodCluster() const;

  const CloudOptions options_;
  const std::string data_folder_;
  const std::string hyperpod_config_;
  Ledger& ledger_;
  std::unique_ptr<aws::Client> aws_;        // Null without a region.
  std::unique_ptr<aws::Client> hasty_aws_;  // For answers that someone is waiting for.

  StatusBoard board_;
  LogFollower follower_;
  std::set<std::string> logged_notes_;
  HyperPodWatcher hyperpod_;
  PriceSource prices_;
  MetricsCache metrics_;
  FsxWatcher fsx_;

  mutable std::mutex mutex_;
  std::string found_cluster_;
};

}  // namespace fleetlens
