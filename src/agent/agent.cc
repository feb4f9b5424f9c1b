#include "agent/agent.h"

#include <algorithm>

#include "agent/queues.h"
#include "agent/stamp.h"
#include "base/log.h"
#include "base/periodic.h"
#include "base/text.h"
#include "collect/pods/holders.h"
#include "model/signal_table.h"
#include "net/gzip.h"
#include "prom/exposition.h"
#include "prom/own_metrics.h"
#include "slurm/conf.h"

namespace fleetlens {
namespace {

constexpr Duration kJobWatchPeriod = 1s;
constexpr Duration kSlurmConfPatience = 1s;

// Empty while there is none.
std::string ReadClusterName(const std::string& preferred_conf) {
  const auto conf = slurm::FindConf(preferred_conf);
  return conf ? slurm::ReadConf(*conf).value_or(slurm::ClusterSettings()).name : "";
}

std::vector<Label> ToLabels(const NameValuePairs& pairs) {
  std::vector<Label> labels;
  labels.reserve(pairs.size());
  for (const auto& [name, value] : pairs) labels.push_back({name, value});
  return labels;
}

std::string Expose(MetricSet& metrics, const AgentOptions& options, size_t room) {
  options.filter.Apply(metrics);
  std::string text;
  text.reserve(room);
  AppendExposition(metrics, ToLabels(options.labels), text);
  return text;
}

}  // namespace

Result<std::string> ScrapeOnce(const AgentOptions& options) {
  ASSIGN_OR_RETURN(const auto collectors, CollectorSet::Create(options.collect));
  MetricSet metrics;
  AddBuildInfo(metrics);
  collectors->Collect(Now(), metrics);
  return Expose(metrics, options, 0);
}

Agent::Agent(AgentOptions options)
    : options_(std::move(options)),
      slurm_name_([preferred = options_.collect.slurm_conf] { return ReadClusterName(preferred); },
                  kSlurmConfPatience),
      feed_(pushers_, options_.filter) {}

Result<std::unique_ptr<Agent>> Agent::Start(AgentOptions options) {
  std::unique_ptr<Agent> agent(new Agent(std::move(options)));
  const AgentOptions& own = agent->options_;
  ASSIGN_OR_RETURN(agent->collectors_, CollectorSet::Create(own.collect));
  const auto open_queue = [&](const PushTarget& target) {
    return OpenQueue(own.data_folder, own.collect.node, target, own.queue);
  };
  ASSIGN_OR_RETURN(agent->pushers_, StartPushers(own.push, PushRole::kAgent, open_queue));
  if (own.cloudwatch.enabled()) {
    ASSIGN_OR_RETURN(agent->cloudwatch_, cloudwatch::Publisher::Start(own.cloudwatch));
  }

  Agent* self = agent.get();
  ASSIGN_OR_RETURN(agent->http_,
                   HttpServer::Start({.address = own.listen, .tls = own.tls},
                                     [self](const HttpRequest& request) { return self->Serve(request); }));
  LogInfo("agent of node {} listening on {}", own.collect.node, FormatListenAddress(agent->http_->address()));

  if (agent->collectors_->watches_jobs()) {
    agent->job_watcher_ = RunPeriodically(kJobWatchPeriod, [self](const std::stop_token&) {
      const std::lock_guard lock(self->mutex_);
      self->collectors_->WatchJobs(Now());
    });
  }
  if (!own.push.empty() || own.cloudwatch.enabled()) {
    agent->sampler_ =
        RunPeriodically(own.interval, [self](const std::stop_token&) { self->SampleAndPush(); });
  }
  return agent;
}

Agent::~Agent() {
  if (!sampler_.joinable()) return;
  sampler_ = {};
  SampleAndPush();
  feed_.End(last_sampled_ + 1ms);
  FlushPushers(pushers_);
}

HttpResponse Agent::Serve(const HttpRequest& request) {
  const std::string_view path = Cut(request.target, "?").first;
  if (request.method != "GET") return TextResponse(405, "the agent answers only GET\n");
  if (path == "/healthz" || path == "/readyz") return TextResponse(200, "ok\n");
  if (path != "/metrics")
    return TextResponse(404, "this is a fleetlens agent; its metrics are at /metrics\n");
  HttpResponse response{.headers = {{"content-type", std::string(kExpositionContentType)}}};
  {
    const std::lock_guard lock(mutex_);
    Collect(Now());
    response.body = Expose(metrics_, options_, scrape_size_ + scrape_size_ / 16);
    scrape_size_ = response.body.size();
  }
  return CompressedFor(request, std::move(response));
}

// Our own metrics go first, so that the collectors which pass on others' do not double them.
void Agent::Collect(Time now) {
  metrics_.Clear();
  AddBuildInfo(metrics_);
  for (const auto& pusher : pushers_) AddPushMetrics(*pusher, metrics_);
  if (cloudwatch_) cloudwatch_->AddOwnMetrics(metrics_);
  collectors_->Collect(now, metrics_);
}

void Agent::SampleAndPush() {
  const std::lock_guard lock(mutex_);
  const std::string& node = options_.collect.node;
  std::vector<Label> labels = {
      {"cluster", ClusterName()}, {"instance", node}, {"job", kAgentJobLabel}, {"node", node}};
  for (const Label& added : ToLabels(options_.labels)) {
    std::erase_if(labels, [&](const Label& label) { return label.name == added.name; });
    labels.push_back(added);
  }

  // The collectors get the stamp too, or a job's reading would be sent again as its last, a moment later.
  const Time now = last_sampled_ = StampFor(Now(), last_sampled_, options_.interval);
  Collect(now);  // It may notice more jobs that have ended.
  if (cloudwatch_) {
    MetricSet whole;  // The mean of a shared GPU's parts would pass for the GPU's figure.
    cloudwatch_->Offer(JoinSharedParts(metrics_, whole) ? whole : metrics_, labels, now);
  }
  feed_.Begin();
  // The readings of ended jobs are the older ones, and each series must be sent in order.
  collectors_->TakeEndedJobs([&](Time time, MetricSet& last) { feed_.AddLastReadings(last, labels, time); });
  feed_.Push(metrics_, labels, now);
}

// Slurm may be installed after we start, so this keeps looking until it finds a name.
const std::string& Agent::ClusterName() {
  if (options_.cluster.empty()) {
    slurm_name_.Start();
    options_.cluster = slurm_name_.Finish().value_or("");
  }
  return options_.cluster;
}

}  // namespace fleetlens
