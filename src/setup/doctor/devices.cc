#include "setup/doctor/devices.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "collect/neuron/neuron_collector.h"
#include "collect/nvidia/helper_client.h"

namespace fleetlens::doctor {
namespace {

constexpr Duration kMonitorPoll = 50ms;

struct PciDevice {
  std::string vendor;
  std::string device;
  std::string kind;
};

// NVSwitches and the audio function of a card are NVIDIA's too, but no display controllers.
bool IsNvidiaGpu(const PciDevice& pci) { return pci.vendor == "0x10de" && pci.kind.starts_with("0x03"); }

bool IsNeuronDevice(const PciDevice& pci) {
  constexpr auto kIds = std::to_array<std::string_view>(
      {"0x7064", "0x7065", "0x7066", "0x7067", "0x7164", "0x7264", "0x7364", "0x7564", "0x7565"});
  return pci.vendor == "0x1d0f" && std::ranges::count(kIds, pci.device) > 0;
}

int CountOnBus(const std::string& sysfs, bool (*counts)(const PciDevice&)) {
  const std::string bus = JoinPath(sysfs, "bus/pci/devices");
  int count = 0;
  for (const std::string& address : ListFolder(bus).value_or(std::vector<std::string>())) {
    const auto read = [&](std::string_view name) {
      return std::string(Trim(ReadFile(JoinPath(JoinPath(bus, address), name)).value_or("")));
    };
    count += counts({read("vendor"), read("device"), read("class")}) ? 1 : 0;
  }
  return count;
}

Diagnosis JudgeNvmlFailure(const NvidiaFacts& facts) {
  const Error& error = facts.nvml.error();
  const std::string cause(CauseAndAdvice(error.message).first);
  if (facts.hung) {
    return kNvidia.Failing("NVML does not answer: " + cause,
                           "Look for an Xid in dmesg. Turn on persistence mode ('nvidia-smi -pm 1') if it is "
                           "only slow; otherwise drain and reboot the node");
  }
  if (error.code == ErrorCode::kDenied)
    return kNvidia.Unchecked("this user may not: " + cause, "Run it as root, and outside any job");
  if (error.message.contains("differ in version"))
    return kNvidia.Failing(cause, "The driver was upgraded while it was loaded: drain and reboot the node");
  if (error.code != ErrorCode::kNotFound) {
    return kNvidia.Failing(cause,
                           "Look for an Xid in dmesg. Drain the node, and reset the GPU or reboot; replace "
                           "the node if it happens again");
  }
  if (facts.on_bus == 0 && !facts.driver_loaded) return kNvidia.Skipped("this machine has no NVIDIA GPU");
  if (facts.driver_loaded && error.message.contains("cannot load NVML")) {
    return kNvidia.Failing("NVIDIA's driver is loaded, but its library is not found: " + cause,
                           "Install the driver's libnvidia-ml.so.1 and run ldconfig. In a container, use "
                           "NVIDIA's runtime class, or name the driver's root with --nvidia-driver-root");
  }
  return kNvidia.Failing(
      fmt::format("The PCI bus has {}, and none is read: {}", Counted(facts.on_bus, "NVIDIA GPU"), cause),
      facts.driver_loaded ? "Check that /dev/nvidia* are there and may be opened, and look in dmesg"
                          : "Install NVIDIA's driver for this kernel, and load it with 'modprobe nvidia'");
}

size_t CountSamples(const MetricSet& metrics, std::string_view name) {
  const MetricSet::Family* family = metrics.Find(name);
  return family == nullptr ? 0 : family->samples.size();
}

// The collector's own way to wait for a report has a longer limit than ours.
Status AwaitReport(Collector& collector, Duration timeout, MetricSet& metrics) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (std::chrono::steady_clock::now() < deadline) {
    metrics.Clear();
    Status collected = collector.Collect(Now(), metrics);
    if (collected || collected.error().code != ErrorCode::kNotFound) return collected;
    std::this_thread::sleep_for(kMonitorPoll);
  }
  return Fail(ErrorCode::kUnavailable, "neuron-monitor gave no report within {}", FormatDuration(timeout));
}

}  // namespace

NvidiaFacts GatherNvidia(const CollectOptions& options, Duration timeout) {
  NvidiaFacts facts{.on_bus = CountOnBus(options.roots.sysfs, IsNvidiaGpu),
                    .driver_loaded = PathExists(JoinPath(options.roots.procfs, "driver/nvidia/version"))};
  HelperClient helper(options.nvml_helper, {}, {.first_answer = timeout});
  const Result<GpuReport> report = helper.Read(Now());
  facts.hung = helper.hung();
  facts.nvml = report ? report->status : std::unexpected(report.error());
  if (report && !report->gpus.empty()) {
    facts.read = static_cast<int>(report->gpus.size());
    facts.model = report->gpus.front().name;
  }
  return facts;
}

Diagnosis JudgeNvidia(const NvidiaFacts& facts) {
  if (!facts.nvml) return JudgeNvmlFailure(facts);
  if (facts.read < facts.on_bus) {
    return kNvidia.Warning(
        fmt::format("NVML gives {} of the {} GPUs on the PCI bus", facts.read, facts.on_bus),
        "Inside a job or a container, run it outside. Otherwise look in dmesg for a GPU that did not start");
  }
  return kNvidia.Ok(fmt::format("NVML gives {}{}{}", Counted(facts.read, "GPU"),
                                facts.model.empty() ? "" : ": ", facts.model));
}

NeuronFacts GatherNeuron(const CollectOptions& options, Duration timeout) {
  const auto devices = ListFolder(JoinPath(options.roots.sysfs, "devices/virtual/neuron_device"));
  NeuronFacts facts{.on_bus = CountOnBus(options.roots.sysfs, IsNeuronDevice),
                    .of_driver = devices ? static_cast<int>(devices->size()) : 0,
                    .has_own_input = !options.neuron.input.empty()};
  if (facts.has_own_input || (facts.of_driver == 0 && options.neuron.monitor.empty())) return facts;

  CollectOptions passing = options;
  passing.data_folder.clear();  // The running agent's files stay as they are.
  ReadBuffer buffer;
  JobCollector jobs(options.roots, options.node, buffer);
  const kube::DeviceGrants no_grants;
  const auto collector = MakeNeuronCollector(passing, jobs, no_grants);
  MetricSet metrics;
  facts.monitor = collector ? AwaitReport(**collector, timeout, metrics) : std::unexpected(collector.error());
  facts.cores = static_cast<int>(CountSamples(metrics, "fleetlens_neuroncore_info"));
  return facts;
}

Diagnosis JudgeNeuron(const NeuronFacts& facts) {
  if (facts.of_driver < facts.on_bus) {
    return kNeuron.Failing(fmt::format("The PCI bus has {}, and the driver has {}",
                                       Counted(facts.on_bus, "Neuron device"), facts.of_driver),
                           "Install aws-neuronx-dkms for this kernel, load it with 'modprobe neuron', and "
                           "look in dmesg");
  }
  if (facts.has_own_input) return kNeuron.Skipped("the agent reads neuron_input, which has only one reader");
  if (!facts.monitor) return kNeuron.Skipped("this machine has no Neuron device");
  if (*facts.monitor) return kNeuron.Ok("neuron-monitor reports " + Counted(facts.cores, "NeuronCore"));
  const Error& error = facts.monitor->error();
  const auto [cause, advice] = CauseAndAdvice(error.message);
  const std::string fix = "Run neuron-monitor by hand, and check that aws-neuronx-tools fits the driver";
  return advice.contains("started again") ? kNeuron.Failing(std::string(cause), fix)
                                          : kNeuron.Failing(error, fix);
}

KubeletFacts GatherKubelet(const std::string& socket, Duration timeout) {
  KubeletFacts facts{.socket = socket, .in_pod = !GetEnv("KUBERNETES_SERVICE_HOST").empty()};
  if (access(socket.c_str(), W_OK) != 0) {
    facts.grants = SystemError("open", socket);
    return facts;
  }
  const auto grants = kube::ListPodResources(socket, timeout);
  facts.grants = grants ? Result<int64_t>(std::ssize(*grants)) : std::unexpected(grants.error());
  return facts;
}

Diagnosis JudgeKubelet(const KubeletFacts& facts) {
  if (facts.grants) return kKubelet.Ok("It answers, and has given pods " + Counted(*facts.grants, "device"));
  const Error& error = facts.grants.error();
  if (error.code == ErrorCode::kDenied)
    return kKubelet.Unchecked("this user " + error.message, "Run it as root");
  if (error.code != ErrorCode::kNotFound)
    return kKubelet.Failing(error, "Check that the kubelet runs, and that this is its pod-resources socket");
  if (!facts.in_pod) return kKubelet.Skipped("this machine has no " + facts.socket);
  return kKubelet.Failing(
      fmt::format("This pod has no {}, so no device is tied to its pod", facts.socket),
      "Mount the kubelet's pod-resources folder, and name its socket with --kubelet-socket");
}

}  // namespace fleetlens::doctor
