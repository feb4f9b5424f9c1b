#include "collect/nvidia/gpu_collector.h"

#include <array>
#include <map>

#include "collect/nvidia/slurm_numbering.h"

namespace fleetlens {
namespace {

constexpr Metric kInfo = Gauge("fleetlens_gpu_info", "Always 1; the labels give each of the GPU's numbers.");
constexpr Metric kJobProcesses =
    Gauge("fleetlens_gpu_job_processes", "Processes of the job that use the GPU.");

template <typename T>
std::string LabelValue(std::optional<T> number) {
  return number ? std::to_string(*number) : "";
}

class GpuCollector final : public Collector {
 public:
  GpuCollector(const CollectOptions& options, JobCollector& jobs, const HelperPatience& patience)
      : node_(options.node),
        jobs_(jobs),
        helper_(options.nvml_helper, patience),
        numbering_(options.slurm_conf, options.node) {}

  Status Collect(Time now, MetricSet& out) override {
    ASSIGN_OR_RETURN(const GpuReport report, helper_.Read(now));
    const std::vector<std::optional<int>> slurm_indices = numbering_.Indices(report, now);
    for (size_t i = 0; i < report.gpus.size(); ++i) {
      AddFields(report.gpus[i], report.driver_version, out);
      AddMapping(report.gpus[i], slurm_indices[i], now, out);
    }
    return report.status;
  }

 private:
  void AddFields(const GpuReading& gpu, std::string_view driver_version, MetricSet& out) const {
    const std::string index = std::to_string(gpu.index);
    const std::string device =
        "nvidia" + index;  // As dcgm-exporter has it, though /dev goes by minor number.
    const auto labels = std::to_array<Label>({
        {"gpu", index},
        {"UUID", gpu.uuid},
        {"pci_bus_id", gpu.pci_bus_id},
        {"device", device},
        {"modelName", gpu.name},
        {"Hostname", node_},
        {"DCGM_FI_DRIVER_VERSION", driver_version},
    });
    for (const auto& [field, number] : gpu.values) out.Add(field->metric, labels, number);
  }

  void AddMapping(const GpuReading& gpu, std::optional<int> slurm_index, Time now, MetricSet& out) {
    const std::string index = std::to_string(gpu.index);
    out.Add(kInfo,
            {{"gpu", index},
             {"UUID", gpu.uuid},
             {"minor", LabelValue(gpu.minor)},
             {"slurm_index", LabelValue(slurm_index)},
             {"modelName", gpu.name}},
            1);

    std::map<std::string, int> processes;
    for (const uint32_t pid : gpu.pids) {
      if (const auto job_id = jobs_.JobOfProcess(pid, now)) ++processes[*job_id];
    }
    for (const auto& [job_id, count] : processes) {
      out.Add(kJobProcesses, {{"gpu", index}, {"UUID", gpu.uuid}, {"job_id", job_id}}, count);
    }
  }

  std::string node_;
  JobCollector& jobs_;
  HelperClient helper_;
  SlurmNumbering numbering_;
};

}  // namespace

std::unique_ptr<Collector> MakeGpuCollector(const CollectOptions& options, JobCollector& jobs,
                                            const HelperPatience& patience) {
  return std::make_unique<GpuCollector>(options, jobs, patience);
}

}  // namespace fleetlens
