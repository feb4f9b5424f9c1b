#include "collect/neuron/inbox.h"

#include <utility>

#include "collect/neuron/core_holders.h"

namespace fleetlens::neuron {
namespace {

constexpr Metric kInfo = Gauge("fleetlens_neuroncore_info", "1 for each NeuronCore.");
constexpr Metric kUtilization = Gauge("fleetlens_neuroncore_utilization_ratio",
                                      "The share of time in which the core worked, over all runtimes.");
constexpr Metric kMemory =
    Gauge("fleetlens_neuroncore_memory_used_bytes", "The core's device memory in use, over all runtimes.");
constexpr Metric kProcesses =
    Gauge("fleetlens_neuroncore_job_processes", "The job's runtimes that use the core.");
constexpr Metric kCorePodShare =
    Gauge(kCorePodShareName, "The part of the core that the container was given.");
constexpr Metric kReports =
    Counter("fleetlens_neuron_reports_total", "Reports of neuron-monitor that were read.");
constexpr Metric kDamaged =
    Counter("fleetlens_neuron_bad_reports_total", "Reports that were cut short, garbled or too large.");
constexpr Metric kRestarts =
    Counter("fleetlens_neuron_monitor_restarts_total", "Times that neuron-monitor was started again.");

}  // namespace

Inbox::Inbox(Selection selection, bool unfiltered)
    : period_(selection.period),
      unfiltered_(unfiltered),
      splitter_([this](std::string_view json) { return Take(json); }),
      aws_(std::move(selection)),
      patience_(Patience(period_)) {
  fresh_.Start(Now(), patience_);
}

bool Inbox::Append(std::string_view bytes) {
  const int64_t before = reports_;  // No other thread writes it.
  splitter_.Append(bytes);
  const std::lock_guard lock(mutex_);
  damaged_ = splitter_.damaged();
  return reports_ > before;
}

void Inbox::EndStream() {
  splitter_.End();
  const std::lock_guard lock(mutex_);
  damaged_ = splitter_.damaged();
}

void Inbox::SetFault(Error fault) {
  const std::lock_guard lock(mutex_);
  // Whatever its cause, this is not the quiet absence of the hardware.
  fault_ = Error{ErrorCode::kUnavailable, std::move(fault.message)};
  changed_.notify_all();
}

void Inbox::CountRestart() {
  const std::lock_guard lock(mutex_);
  ++restarts_;
}

void Inbox::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

bool Inbox::Take(std::string_view json) {
  const auto report = ParseReport(json);
  if (!report) return false;
  const Time now = Now();
  const std::lock_guard lock(mutex_);
  aws_.Take(*report, now);
  if (report->hardware) hardware_ = report->hardware;
  cores_ = UseOfCores(*report, hardware_, unfiltered_);
  patience_ = Patience(std::max(period_, report->period));
  fresh_.Start(now, patience_);
  fault_.reset();
  ++reports_;
  changed_.notify_all();
  return true;
}

void Inbox::WaitUntilClosed(Time now) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return closed_; });
  fresh_.Start(now, patience_);
}

void Inbox::WaitForOutcome(Time now) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return reports_ > 0 || fault_; });
  fresh_.Start(now, patience_);
}

Status Inbox::Collect(Time now, const JobLookup& job_of, const kube::DeviceGrants& grants, MetricSet& out) {
  const std::lock_guard lock(mutex_);
  const bool fresh = !fresh_.IsOver(now);
  const Holdings<int> holdings = HoldersOfCores(grants, hardware_);
  if (fresh) aws_.AddGauges(holdings, out);
  aws_.AddCounters(out);
  AddCores(fresh, job_of, holdings, out);
  AddUnmatched(holdings.unmatched, out);
  out.Add(kReports, static_cast<double>(reports_));
  out.Add(kDamaged, static_cast<double>(damaged_));
  if (unfiltered_) out.Add(kRestarts, static_cast<double>(restarts_));
  return Verdict(now);
}

void Inbox::AddCores(bool fresh, const JobLookup& job_of, const Holdings<int>& holdings,
                     MetricSet& out) const {
  std::map<uint32_t, std::optional<std::string>> jobs;
  std::vector<Label> labels;
  for (const auto& [index, use] : cores_) {
    const std::string number = std::to_string(index);
    const Label core{"neuroncore", number};
    const bool placed = hardware_ && index < hardware_->devices * hardware_->cores_per_device;
    const std::string device = placed ? std::to_string(index / hardware_->cores_per_device) : "";
    // The cores are still there when the reports stop, and analysis must know what it does not see.
    out.Add(kInfo, {core, {"neuron_device_index", device}, {"model", hardware_ ? hardware_->model : ""}}, 1);
    const Holders& holders = holdings.Of(index);
    labels = {core};
    AddShares(kCorePodShare, labels, holders, out);
    if (!fresh) continue;
    if (use.utilization) AddForHolders(kUtilization, labels, *use.utilization, Figure::kAmount, holders, out);
    if (use.memory_bytes) AddForHolders(kMemory, labels, *use.memory_bytes, Figure::kAmount, holders, out);

    std::map<std::string_view, int> processes;
    for (const uint32_t pid : use.pids) {
      const auto [job, is_new] = jobs.try_emplace(pid);
      if (is_new) job->second = job_of(pid);
      if (job->second) ++processes[*job->second];
    }
    for (const auto& [job, count] : processes) out.Add(kProcesses, {core, {"job_id", job}}, count);
  }
}

Status Inbox::Verdict(Time now) {
  const bool newly_damaged = std::exchange(damaged_told_, damaged_) < damaged_;
  if (fault_) return std::unexpected(*fault_);
  if (newly_damaged)
    return Invalid("skipped input that is no whole report; it must be neuron-monitor's JSON, in UTF-8");
  if (fresh_.IsOver(now)) {
    return Fail(ErrorCode::kUnavailable, "no report of neuron-monitor has come for {}; check that it runs",
                FormatDuration(patience_));
  }
  if (reports_ > 0) return {};
  return closed_ ? Invalid("the input has no report of neuron-monitor")
                 : Fail(ErrorCode::kNotFound, "neuron-monitor has not reported yet");
}

}  // namespace fleetlens::neuron
