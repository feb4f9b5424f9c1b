#pragma once

#include <string>
#include <vector>

#include "base/subprocess.h"
#include "collect/collector.h"

namespace fleetlens {

struct NvidiaOptions {
  std::string counters_file;  // dcgm-exporter's CSV. Empty for our default counters.
  bool hpc_job_labels = false;
  std::string kernel_log = "/dev/kmsg";
};

struct KubeletOptions {
  std::string socket;  // Of the pod-resources API. It is used once it is there.
  Duration period = 5s;
  bool wait_for_answer = false;  // Collections wait until the first request has been answered or has failed.
};

struct NeuronOptions {
  std::string input;  // A stream of reports to read, "-" for standard input. Empty to run neuron-monitor.
  std::string config_file;   // neuron-monitor's own. Empty to export everything.
  std::string monitor;       // The program's path. Empty to look on the PATH and in the usual place.
  bool read_to_end = false;  // The first collection waits for the end of `input`, or else for one report.
};

struct CollectOptions {
  Roots roots;
  std::string node;         // This node's name in Slurm.
  std::string slurm_conf;   // Empty to look in the usual places.
  std::string data_folder;  // For what must outlive the agent. It may be empty, or not writable.
  Command nvml_helper;      // Starts a process that calls RunNvmlHelper. Without arguments, no GPU is read.
  NvidiaOptions nvidia;
  NeuronOptions neuron;
  KubeletOptions kubelet;
  std::string textfile_folder;
  std::vector<std::string> exporters;  // URLs on this node whose metrics are passed on.

  // Names of collectors. "all" in `disabled` leaves only those in `enabled`.
  std::vector<std::string> enabled;
  std::vector<std::string> disabled;
};

}  // namespace fleetlens
