#include "collect/neuron/neuron_collector.h"

#include <unistd.h>

#include <thread>
#include <utility>

#include "base/process.h"
#include "collect/neuron/inbox.h"
#include "collect/neuron/input.h"
#include "collect/neuron/monitor.h"

namespace fleetlens {
namespace {

constexpr Duration kLookPeriod = 1min;
constexpr std::string_view kUsualFolder = "/opt/aws/neuron/bin";

Result<neuron::Selection> LoadSelection(const std::string& path) {
  if (path.empty()) return neuron::Selection::Everything();
  const auto text = ReadTextFile(path);
  if (!text) return Invalid("{}; check --neuron-config", text.error().message);
  auto selection = neuron::ParseSelection(*text);
  if (!selection) return Invalid("{}, {}", path, selection.error().message);
  return selection;
}

class NeuronCollector final : public Collector {
 public:
  NeuronCollector(const CollectOptions& options, neuron::Selection selection, JobCollector& jobs,
                  const kube::DeviceGrants& grants)
      : options_(options.neuron),
        devices_folder_(JoinPath(options.roots.sysfs, "devices/virtual/neuron_device")),
        data_folder_(options.data_folder),
        selection_(std::move(selection)),
        jobs_(jobs),
        grants_(grants) {}

  // Reports are gathered from here on, so that the first scrape finds one.
  Status Start() {
    if (!options_.input.empty()) return StartReading();
    if (!options_.monitor.empty() && access(options_.monitor.c_str(), X_OK) != 0) {
      return Invalid("{}; give --neuron-monitor the program's path",
                     SystemError("run", options_.monitor).error().message);
    }
    started_ = StartMonitor();
    return {};
  }

  Status Collect(Time now, MetricSet& out) override {
    if (!inbox_ && look_.Renew(now, kLookPeriod)) started_ = StartMonitor();
    if (!inbox_) return started_;
    if (std::exchange(options_.read_to_end, false)) {
      options_.input.empty() ? inbox_->WaitForOutcome(now) : inbox_->WaitUntilClosed(now);
    }
    return inbox_->Collect(now, [&](uint32_t pid) { return jobs_.JobOfProcess(pid, now); }, grants_, out);
  }

 private:
  Status StartReading() {
    auto input = neuron::OpenInput(options_.input);
    if (!input) return Invalid("{}; give --neuron-input a file, a FIFO or -", input.error().message);
    inbox_ = std::make_unique<neuron::Inbox>(selection_, /*unfiltered=*/false);
    reader_ = std::jthread([this, file = *std::move(input),
                            follow = !options_.read_to_end](const std::stop_token& stop) mutable {
      neuron::ReadInput(options_.input, std::move(file), follow, *inbox_, stop);
    });
    return {};
  }

  Status StartMonitor() {
    ASSIGN_OR_RETURN(std::string program, FindMonitor());
    neuron::MonitorOptions monitor{std::move(program), neuron::MonitorConfig(selection_), data_folder_,
                                   neuron::Patience(selection_.period)};
    inbox_ = std::make_unique<neuron::Inbox>(selection_, /*unfiltered=*/true);
    reader_ = std::jthread([this, monitor = std::move(monitor)](const std::stop_token& stop) {
      neuron::SuperviseMonitor(monitor, *inbox_, stop);
    });
    return {};
  }

  Result<std::string> FindMonitor() const {
    if (!options_.monitor.empty()) return options_.monitor;
    if (const auto devices = ListFolder(devices_folder_); !devices || devices->empty()) {
      return Fail(ErrorCode::kNotFound, "{} has no device", devices_folder_);
    }
    if (auto found = FindProgram("neuron-monitor", fmt::format("{}:{}", GetEnv("PATH"), kUsualFolder)))
      return *std::move(found);
    return Fail(ErrorCode::kUnavailable,
                "there are Neuron devices, but neuron-monitor is neither on the PATH nor in {}; install "
                "aws-neuronx-tools, or give --neuron-monitor",
                kUsualFolder);
  }

  NeuronOptions options_;
  std::string devices_folder_;
  std::string data_folder_;
  neuron::Selection selection_;
  JobCollector& jobs_;
  const kube::DeviceGrants& grants_;
  Status started_;
  Cooldown look_;
  std::unique_ptr<neuron::Inbox> inbox_;  // Null until there is something to read.
  std::jthread reader_;                   // Last, so that it is joined first.
};

}  // namespace

Result<std::unique_ptr<Collector>> MakeNeuronCollector(const CollectOptions& options, JobCollector& jobs,
                                                       const kube::DeviceGrants& grants) {
  ASSIGN_OR_RETURN(neuron::Selection selection, LoadSelection(options.neuron.config_file));
  auto collector = std::make_unique<NeuronCollector>(options, std::move(selection), jobs, grants);
  RETURN_IF_ERROR(collector->Start());
  return collector;
}

}  // namespace fleetlens
