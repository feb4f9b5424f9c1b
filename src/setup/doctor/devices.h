// Accelerators, from the PCI bus through the driver to what the agent's collectors read.
#pragma once

#include <optional>
#include <string>

#include "collect/collect_options.h"
#include "setup/doctor/diagnosis.h"

namespace fleetlens::doctor {

constexpr Topic kNvidia{"nvidia"};
constexpr Topic kNeuron{"neuron"};
constexpr Topic kKubelet{"kubelet"};

struct NvidiaFacts {
  int on_bus = 0;
  bool driver_loaded = false;
  Status nvml;  // Of one reading.
  int read = 0;
  bool hung = false;
  std::string model;  // The first GPU's.
};

NvidiaFacts GatherNvidia(const CollectOptions& options, Duration timeout);
Diagnosis JudgeNvidia(const NvidiaFacts& facts);

struct NeuronFacts {
  int on_bus = 0;
  int of_driver = 0;
  bool has_own_input = false;     // To read it would take reports from the agent.
  std::optional<Status> monitor;  // Of its first report. Nothing if it was not run.
  int cores = 0;
};

NeuronFacts GatherNeuron(const CollectOptions& options, Duration timeout);
Diagnosis JudgeNeuron(const NeuronFacts& facts);

struct KubeletFacts {
  std::string socket;
  bool in_pod = false;
  Result<int64_t> grants;  // kNotFound if there is no socket.
};

KubeletFacts GatherKubelet(const std::string& socket, Duration timeout);
Diagnosis JudgeKubelet(const KubeletFacts& facts);

}  // namespace fleetlens::doctor
