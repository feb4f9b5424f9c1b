// The program on each node: it samples, serves /metrics, and pushes.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "collect/collector_set.h"
#include "net/http_server.h"
#include "prom/pusher.h"
#include "prom/remote_write.h"

namespace fleetlens {

struct AgentOptions {
  CollectOptions collect;
  ListenAddress listen{.port = 9470};
  std::vector<PushTarget> push;
  std::string data_folder;
  Duration interval = 15s;
  std::string cluster;  // Empty for Slurm's name.
  DiskQueue::Limits queue;
};

// One scrape, without listening or pushing.
std::string ScrapeOnce(const AgentOptions& options);

class Agent {
 public:
  // Runs until destroyed.
  static Result<std::unique_ptr<Agent>> Start(AgentOptions options);

  // Takes a last sample and gives the targets a few seconds to take it. What they do not is saved.
  ~Agent();

 private:
  explicit Agent(AgentOptions options);
  HttpResponse Serve(const HttpRequest& request);
  void Collect(Time now);
  void SampleAndPush();
  const std::string& ClusterName();

  AgentOptions options_;
  std::vector<std::unique_ptr<Pusher>> pushers_;

  std::mutex mutex_;  // Guards these three, and options_.cluster.
  CollectorSet collectors_;
  MetricSet metrics_;
  WriteRequestBuilder request_;

  std::unique_ptr<HttpServer> http_;
  std::jthread job_watcher_;
  std::jthread sampler_;
};

}  // namespace fleetlens
