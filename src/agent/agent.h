// The program on each node: it samples, serves /metrics, and pushes.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "agent/feed.h"
#include "base/background.h"
#include "cloudwatch/publisher.h"
#include "collect/collector_set.h"
#include "net/http_server.h"
#include "prom/pushers.h"
#include "prom/series_filter.h"

namespace fleetlens {

struct AgentOptions {
  CollectOptions collect;
  ListenAddress listen{.port = 9470};
  TlsFiles tls;
  std::vector<PushTarget> push;
  cloudwatch::Options cloudwatch;
  std::string data_folder;
  Duration interval = 15s;
  std::string cluster;  // Empty for Slurm's name.
  DiskQueue::Limits queue;
  SeriesFilter filter;    // For /metrics and the targets; but a fleetlens server always gets its signals.
  NameValuePairs labels;  // For every series.
};

// One scrape, without listening or pushing.
Result<std::string> ScrapeOnce(const AgentOptions& options);

class Agent {
 public:
  // Runs until destroyed.
  static Result<std::unique_ptr<Agent>> Start(AgentOptions options);

  // Takes a last sample, ends its series, and gives the targets a few seconds to take that. What they do not
  // is saved.
  ~Agent();

 private:
  explicit Agent(AgentOptions options);
  HttpResponse Serve(const HttpRequest& request);
  void Collect(Time now);
  void SampleAndPush();
  const std::string& ClusterName();

  AgentOptions options_;
  Pushers pushers_;
  std::unique_ptr<cloudwatch::Publisher> cloudwatch_;

  std::mutex mutex_;  // Guards the members down to the next blank line, and options_.cluster.
  std::unique_ptr<CollectorSet> collectors_;
  BackgroundReading<std::string> slurm_name_;  // slurm.conf often lies on NFS.
  MetricSet metrics_;
  size_t scrape_size_ = 0;  // Of the last, to make room for the next at once.
  Feed feed_;
  Time last_sampled_;

  std::unique_ptr<HttpServer> http_;
  std::jthread job_watcher_;
  std::jthread sampler_;
};

}  // namespace fleetlens
