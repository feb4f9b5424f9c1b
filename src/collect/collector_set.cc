#include "collect/collector_set.h"

#include <chrono>

#include "base/log.h"
#include "collect/host/host.h"
#include "collect/jobs/job_collector.h"
#include "collect/nvidia/gpu_collector.h"

namespace fleetlens {
namespace {

constexpr Metric kSuccess =
    Gauge("node_scrape_collector_success", "1 if the collector read all that it looks for, else 0.");
constexpr Metric kDuration = Gauge("node_scrape_collector_duration_seconds", "How long the collector took.");

}  // namespace

struct CollectorSet::Entry {
  std::string_view name;
  std::unique_ptr<Collector> collector;
  OutcomeLog log;
  bool absence_told = false;

  void Report(const Status& outcome) {
    if (outcome || outcome.error().code != ErrorCode::kNotFound) {
      log.Report(outcome);
    } else if (!std::exchange(absence_told, true)) {
      LogInfo("collector {} has nothing to read: {}", name, outcome.error().message);
    }
  }
};

CollectorSet::CollectorSet(const CollectOptions& options) : buffer_(std::make_unique<ReadBuffer>()) {
  const Roots& roots = options.roots;
  Add("node_info", MakeNodeInfoCollector(roots));
  Add("cpu", MakeCpuCollector(roots, *buffer_));
  Add("diskstats", MakeDiskstatsCollector(roots, *buffer_));
  Add("loadavg", MakeLoadavgCollector(roots, *buffer_));
  Add("meminfo", MakeMeminfoCollector(roots, *buffer_));
  Add("netdev", MakeNetdevCollector(roots, *buffer_));
  Add("stat", MakeStatCollector(roots, *buffer_));

  auto jobs = std::make_unique<JobCollector>(roots, options.node, *buffer_);
  jobs_ = jobs.get();
  Add("jobs", std::move(jobs));

  // Last, so that a wait for it does not part the others' readings from their timestamp.
  if (!options.nvml_helper.arguments.empty()) Add("nvidia", MakeGpuCollector(options, *jobs_));
}

CollectorSet::~CollectorSet() = default;

void CollectorSet::Add(std::string_view name, std::unique_ptr<Collector> collector) {
  entries_.push_back({name, std::move(collector), OutcomeLog(fmt::format("collector {}", name))});
}

void CollectorSet::Collect(Time now, MetricSet& out) {
  for (Entry& entry : entries_) {
    const auto start = std::chrono::steady_clock::now();
    const Status outcome = entry.collector->Collect(now, out);
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    out.Add(kSuccess, {{"collector", entry.name}}, outcome ? 1 : 0);
    out.Add(kDuration, {{"collector", entry.name}}, took.count());
    entry.Report(outcome);
  }
}

void CollectorSet::WatchJobs(Time now) { jobs_->Watch(now); }

void CollectorSet::TakeEndedJobs(const std::function<void(Time read_at, const MetricSet&)>& receive) {
  jobs_->TakeEnded(receive);
}

}  // namespace fleetlens
