#include "collect/collector_set.h"

#include <algorithm>
#include <chrono>

#include "base/log.h"
#include "collect/fabric/kinds.h"
#include "collect/foreign/foreign.h"
#include "collect/host/kinds.h"
#include "collect/jobs/job_collector.h"
#include "collect/neuron/neuron_collector.h"
#include "collect/nvidia/gpu_collector.h"
#include "collect/pods/kubelet_collector.h"

namespace fleetlens {
namespace {

constexpr Metric kSuccess =
    Gauge("node_scrape_collector_success", "1 if the collector read all that it looks for, else 0.");
constexpr Metric kDuration = Gauge("node_scrape_collector_duration_seconds", "How long the collector took.");
constexpr Metric kFailures = Counter("fleetlens_collector_failures_total",
                                     "Collections in which it met something garbled or unreadable.");

using Made = Result<std::unique_ptr<Collector>>;

struct Recipe {
  std::string_view name;
  std::function<Made()> make;
  bool on_by_default = true;
  bool configured = false;  // It was given something to read.
};

// Stands in the list for the job collector, which others need even where it is switched off.
class Borrowed final : public Collector {
 public:
  explicit Borrowed(Collector& collector) : collector_(collector) {}
  Status Collect(Time now, MetricSet& out) override { return collector_.Collect(now, out); }

 private:
  Collector& collector_;
};

// In the order in which they run.
std::vector<Recipe> Recipes(const CollectOptions& options, ReadBuffer& buffer, JobCollector& jobs,
                            kube::DeviceGrants& grants) {
  std::vector<Recipe> recipes;
  for (const auto& kinds : {HostCollectorKinds(), FabricCollectorKinds()}) {
    for (const CollectorKind& kind : kinds) {
      recipes.push_back(
          {kind.name, [&, make = kind.make] { return make(options.roots, buffer); }, kind.on_by_default});
    }
  }
  recipes.push_back({"jobs", [&] { return std::make_unique<Borrowed>(jobs); }});
  recipes.push_back({"pods", [&] { return MakeKubeletCollector(options.kubelet, grants); }});
  recipes.push_back({"neuron", [&] { return MakeNeuronCollector(options, jobs, grants); }, true,
                     !options.neuron.input.empty()});
  // Late, so that a wait for it does not part the others' readings from their timestamp.
  recipes.push_back({"nvidia", [&] { return MakeGpuCollector(options, jobs, grants); },
                     !options.nvml_helper.arguments.empty(), !options.nvidia.counters_file.empty()});
  recipes.push_back({"textfile", [&] { return MakeTextfileCollector(options.textfile_folder); }, true,
                     !options.textfile_folder.empty()});
  recipes.push_back({"exporters", [&] { return MakeExportersCollector(options.exporters); },
                     !options.exporters.empty(), !options.exporters.empty()});
  return recipes;
}

bool Has(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

Status CheckNames(const CollectOptions& options, const std::vector<Recipe>& recipes) {
  std::vector<std::string_view> known = {"all"};
  for (const Recipe& recipe : recipes) known.push_back(recipe.name);
  for (const auto& names : {options.enabled, options.disabled}) {
    for (const std::string& name : names) {
      if (std::ranges::find(known, name) == known.end()) {
        return Invalid("there is no collector '{}'; did you mean '{}'?", name, Nearest(name, known));
      }
      if (Has(options.enabled, name) && Has(options.disabled, name)) {
        return Invalid("'{}' is both enabled and disabled; choose one", name);
      }
    }
  }
  return {};
}

// A collector's own name counts for more than "all".
bool IsOn(const Recipe& recipe, const CollectOptions& options) {
  for (const std::string_view name : {recipe.name, std::string_view("all")}) {
    if (Has(options.enabled, name)) return true;
    if (Has(options.disabled, name)) return false;
  }
  return recipe.on_by_default;
}

}  // namespace

struct CollectorSet::Entry {
  std::string_view name;
  std::unique_ptr<Collector> collector;
  OutcomeLog log;
  int64_t failures = 0;
  bool absence_told = false;
};

CollectorSet::CollectorSet(const CollectOptions& options)
    : buffer_(std::make_unique<ReadBuffer>()),
      jobs_(std::make_unique<JobCollector>(options.roots, options.node, *buffer_, options.kubelet.socket)) {}

CollectorSet::~CollectorSet() = default;

Result<std::unique_ptr<CollectorSet>> CollectorSet::Create(const CollectOptions& options) {
  std::unique_ptr<CollectorSet> set(new CollectorSet(options));
  const std::vector<Recipe> recipes = Recipes(options, *set->buffer_, *set->jobs_, set->grants_);
  RETURN_IF_ERROR(CheckNames(options, recipes));
  for (const Recipe& recipe : recipes) {
    if (!IsOn(recipe, options)) {
      if (recipe.configured)
        LogWarning("collector {0} has settings but is off; add --enable {0}", recipe.name);
      continue;
    }
    ASSIGN_OR_RETURN(auto collector, recipe.make());
    set->watch_jobs_ |= recipe.name == "jobs";
    set->entries_.push_back(
        {recipe.name, std::move(collector), OutcomeLog(fmt::format("collector {}", recipe.name))});
  }
  return set;
}

void CollectorSet::Collect(Time now, MetricSet& out) {
  for (Entry& entry : entries_) {
    const auto start = std::chrono::steady_clock::now();
    const Status outcome = entry.collector->Collect(now, out);
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;

    if (outcome || outcome.error().code != ErrorCode::kNotFound) {
      entry.log.Report(outcome);
      entry.failures += outcome ? 0 : 1;
    } else if (!std::exchange(entry.absence_told, true)) {
      LogInfo("collector {} has nothing to read: {}", entry.name, outcome.error().message);
    }
    const Label collector{"collector", entry.name};
    out.Add(kSuccess, {collector}, outcome ? 1 : 0);
    out.Add(kDuration, {collector}, took.count());
    if (entry.failures > 0) out.Add(kFailures, {collector}, static_cast<double>(entry.failures));
  }
}

void CollectorSet::WatchJobs(Time now) {
  if (watch_jobs_) jobs_->Watch(now);
}

void CollectorSet::TakeEndedJobs(const std::function<void(Time read_at, MetricSet&)>& receive) {
  jobs_->TakeEnded(receive);
}

}  // namespace fleetlens
