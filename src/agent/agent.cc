#include "agent/agent.h"

#include <tuple>

#include "agent/queues.h"
#include "base/log.h"
#include "base/periodic.h"
#include "base/text.h"
#include "model/signal_table.h"
#include "net/gzip.h"
#include "net/token_file.h"
#include "prom/exposition.h"
#include "prom/own_metrics.h"
#include "slurm/conf.h"

namespace fleetlens {
namespace {

constexpr Duration kJobWatchPeriod = 1s;
constexpr Duration kFlushPatience = 5s;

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

Result<std::unique_ptr<Agent>> Agent::Start(AgentOptions options) {
  std::unique_ptr<Agent> agent(new Agent(std::move(options)));
  const AgentOptions& own = agent->options_;
  ASSIGN_OR_RETURN(agent->collectors_, CollectorSet::Create(own.collect));
  for (const PushTarget& target : own.push) {
    if (!target.token_file.empty()) {
      if (const auto tokens = ReadTokenFile(target.token_file); !tokens)
        return Invalid("{}", tokens.error().message);
    }
    ASSIGN_OR_RETURN(DiskQueue queue, OpenQueue(own.data_folder, own.collect.node, target.url, own.queue));
    agent->pushers_.push_back(std::make_unique<Pusher>(target, std::move(queue)));
  }

  Agent* self = agent.get();
  ASSIGN_OR_RETURN(agent->http_,
                   HttpServer::Start({.address = own.listen},
                                     [self](const HttpRequest& request) { return self->Serve(request); }));
  LogInfo("agent of node {} listening on {}", own.collect.node, FormatListenAddress(agent->http_->address()));

  agent->job_watcher_ = RunPeriodically(kJobWatchPeriod, [self](const std::stop_token&) {
    const std::lock_guard lock(self->mutex_);
    self->collectors_->WatchJobs(Now());
  });
  if (!own.push.empty()) {
    agent->sampler_ =
        RunPeriodically(own.interval, [self](const std::stop_token&) { self->SampleAndPush(); });
  }
  return agent;
}

Agent::~Agent() {
  if (!sampler_.joinable()) return;
  sampler_ = {};
  SampleAndPush();
  const Time deadline = Now() + kFlushPatience;
  for (const auto& pusher : pushers_) pusher->Flush(deadline - Now());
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
  collectors_->Collect(now, metrics_);
}

void Agent::SampleAndPush() {
  const std::lock_guard lock(mutex_);
  const std::string& node = options_.collect.node;
  std::vector<Label> labels = {
      {"cluster", ClusterName()}, {"instance", node}, {"job", kAgentJobLabel}, {"node", node}};
  Override(labels, ToLabels(options_.labels));

  std::vector<Pusher*> servers;
  std::vector<Pusher*> others;
  for (const auto& pusher : pushers_)
    (pusher->wants_only_signals() ? servers : others).push_back(pusher.get());
  const auto add = [&](Time time, MetricSet& metrics) {
    if (!servers.empty()) signals_.Add(metrics, labels, time, IsAgentSignal);
    options_.filter.Apply(metrics);
    if (!others.empty()) everything_.Add(metrics, labels, time);
  };

  const Time now = Now();
  Collect(now);  // It may notice more jobs that have ended.
  // The readings of ended jobs are the older ones, and each series must be sent in order.
  collectors_->TakeEndedJobs(add);
  add(now, metrics_);
  for (const auto& [targets, request] : {std::tie(servers, signals_), std::tie(others, everything_)}) {
    const std::string body = request.Finish();
    for (Pusher* pusher : targets) pusher->Push(body);
  }
}

// Slurm may be installed after we start, so this keeps looking until it finds a name.
const std::string& Agent::ClusterName() {
  if (options_.cluster.empty()) {
    if (const auto conf = slurm::FindConf(options_.collect.slurm_conf)) {
      options_.cluster = slurm::ReadConf(*conf).value_or(slurm::ClusterSettings()).name;
    }
  }
  return options_.cluster;
}

}  // namespace fleetlens
