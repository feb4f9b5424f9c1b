#include "collect/nvidia/gpu_collector.h"

#include <map>

#include "base/text.h"
#include "collect/nvidia/counters.h"
#include "collect/nvidia/gpu_health.h"
#include "collect/nvidia/gpu_holders.h"
#include "collect/nvidia/slurm_numbering.h"
#include "model/xid_table.h"

namespace fleetlens {
namespace {

constexpr Metric kUp = Gauge("fleetlens_nvml_up", "1 if NVML gave a report in this collection.");
constexpr Metric kHung = Gauge("fleetlens_nvml_hung", "1 while NVML does not answer.");
constexpr Metric kInfo = Gauge("fleetlens_gpu_info", "Always 1; the labels give each of the GPU's numbers.");
constexpr Metric kGpuPodShare =
    Gauge(kGpuPodShareName, "The part of the GPU or MIG instance that the container was given.");

struct UseMetrics {
  Metric processes;
  Metric memory;
  Metric utilization;
};

constexpr UseMetrics kJobUse = {
    Gauge("fleetlens_gpu_job_processes", "Processes of the job that use the GPU."),
    Gauge("fleetlens_gpu_job_memory_bytes", "GPU memory of the job's processes."),
    Gauge("fleetlens_gpu_job_utilization_ratio", "Share of the last moment in which the job's kernels ran.")};
constexpr UseMetrics kOtherUse = {
    Gauge("fleetlens_gpu_other_processes", "Processes outside any job that use the GPU."),
    Gauge("fleetlens_gpu_other_memory_bytes", "GPU memory of the processes outside any job."),
    Gauge("fleetlens_gpu_other_utilization_ratio",
          "Share of the last moment in which kernels of no job ran.")};

// A sum is unknown if any of its terms is.
struct Use {
  int processes = 0;
  std::optional<double> memory_bytes = 0;
  std::optional<double> utilization = 0;

  void Add(const nvml::ProcessUse& process) {
    const auto sum = [](auto a, auto b) { return a && b ? std::optional(*a + *b) : std::nullopt; };
    ++processes;
    memory_bytes = sum(memory_bytes, process.memory_bytes);
    utilization = sum(utilization, process.utilization);
  }
};

using UseByJob = std::map<std::string, Use>;  // What belongs to no job is under "".

template <typename T>
std::string LabelValue(std::optional<T> number) {
  return number ? std::to_string(*number) : "";
}

// One of dcgm-exporter's rows: a GPU or a MIG instance.
struct Row {
  const GpuReading& gpu;
  const GpuPart& part;
  const Holders& holders;
  std::string index;
  std::string instance = LabelValue(part.instance);

  const GpuValue* Find(const GpuField* field) const {
    const auto& values = field->source.scope == GpuField::Scope::kBoard ? gpu.values : part.values;
    const auto found = std::ranges::find(values, field, &GpuValue::field);
    return found == values.end() ? nullptr : &*found;
  }

  std::string LabelText(const GpuCounter& label) const {
    const GpuValue* value = Find(label.field);
    if (value == nullptr) return "";
    return label.field->source.text ? value->text : fmt::format("{}", label.Convert(value->number));
  }
};

void AddPodShares(const Row& row, MetricSet& out) {
  if (row.holders.empty()) return;
  std::vector<Label> labels = {{"gpu", row.index}, {"UUID", row.gpu.uuid}, {"GPU_I_ID", row.instance}};
  AddShares(kGpuPodShare, labels, row.holders, out);
}

void AddMapping(const Row& row, std::optional<int> slurm_index, const UseByJob& uses, MetricSet& out) {
  out.Add(kInfo,
          {{"gpu", row.index},
           {"UUID", row.gpu.uuid},
           {"minor", LabelValue(row.gpu.minor)},
           {"slurm_index", LabelValue(slurm_index)},
           {"modelName", row.gpu.name},
           {"GPU_I_PROFILE", row.part.profile},
           {"GPU_I_ID", row.instance}},
          1);
  for (const auto& [job_id, use] : uses) {
    const UseMetrics& metrics = job_id.empty() ? kOtherUse : kJobUse;
    const auto labels = std::to_array<Label>(
        {{"gpu", row.index}, {"UUID", row.gpu.uuid}, {"GPU_I_ID", row.instance}, {"job_id", job_id}});
    out.Add(metrics.processes, labels, use.processes);
    if (use.memory_bytes) out.Add(metrics.memory, labels, *use.memory_bytes);
    if (use.utilization) out.Add(metrics.utilization, labels, *use.utilization);
  }
}

// Once for each job, or once without the label if there is none.
void AddForJobs(const GpuCounter& counter, std::vector<Label>& labels, double value, const UseByJob& uses,
                const Holders& holders, MetricSet& out) {
  const Metric metric{counter.name, counter.type, counter.help};
  // The kubelet's word goes first: a repetition would spoil the sum over its pods.
  if (!holders.empty() || uses.size() == uses.count("")) {
    AddForHolders(metric, labels, value, counter.field->source.figure, holders, out);
    return;
  }
  for (const auto& [job_id, use] : uses) {
    if (job_id.empty()) continue;
    labels.push_back({"hpc_job", job_id});
    out.Add(metric, labels, value);
    labels.pop_back();
  }
}

class GpuCollector final : public Collector {
 public:
  GpuCollector(const CollectOptions& options, GpuCounters counters, JobCollector& jobs,
               const kube::DeviceGrants& grants, const HelperPatience& patience)
      : node_(options.node),
        hpc_job_labels_(options.nvidia.hpc_job_labels),
        counters_(std::move(counters)),
        jobs_(jobs),
        grants_(grants),
        helper_(options.nvml_helper, counters_.Fields(), patience),
        health_(options),
        numbering_(options.slurm_conf, options.node) {}

  Status Collect(Time now, MetricSet& out) override {
    health_.ReadLog(now);
    const Result<GpuReport> report = helper_.Read(now);
    health_.Collect(report ? &*report : nullptr, now, out);
    if (!report && report.error().code == ErrorCode::kNotFound && health_.history().gpus().empty()) {
      return std::unexpected(report.error());
    }
    out.Add(kUp, report ? 1 : 0);
    out.Add(kHung, helper_.hung() ? 1 : 0);
    AddXidsOfUnreadGpus(report ? std::span(report->gpus) : std::span<const GpuReading>(), out);
    // On a node that has had GPUs, finding none is a fault.
    if (!report)
      return Fail(report.error().code == ErrorCode::kNotFound ? ErrorCode::kFailed : report.error().code,
                  "{}", report.error().message);

    const std::vector<std::optional<int>> slurm_indices = numbering_.Indices(*report, now);
    const Holdings<GpuPlace> holdings = HoldersOfGpus(grants_, *report);
    for (size_t i = 0; i < report->gpus.size(); ++i) {
      const GpuReading& gpu = report->gpus[i];
      for (const GpuPart& part : gpu.parts) {
        const Row row{gpu, part, holdings.Of({gpu.index, part.instance}), std::to_string(gpu.index)};
        UseByJob uses;
        for (const nvml::ProcessUse& process : part.processes)
          uses[jobs_.JobOfProcess(process.pid, now).value_or("")].Add(process);
        AddMapping(row, slurm_indices[i], uses, out);
        AddPodShares(row, out);
        AddCounters(row, hpc_job_labels_ ? uses : UseByJob(), out);
      }
    }
    // A pod goes on holding a GPU that has failed under it.
    for (const GpuReading& gpu : report->lost)
      AddPodShares({gpu, GpuPart(), holdings.Of({gpu.index, std::nullopt}), std::to_string(gpu.index)}, out);
    AddUnmatched(holdings.unmatched, out);
    return report->status;
  }

 private:
  void AddCounters(const Row& row, const UseByJob& uses, MetricSet& out) const {
    // As dcgm-exporter has it, though /dev goes by minor number.
    const std::string device = row.index.empty() ? "" : "nvidia" + row.index;
    std::vector<Label> labels = {
        {"gpu", row.index},         {"UUID", row.gpu.uuid},      {"pci_bus_id", row.gpu.pci_bus_id},
        {"device", device},         {"modelName", row.gpu.name}, {"GPU_I_PROFILE", row.part.profile},
        {"GPU_I_ID", row.instance}, {"Hostname", node_},
    };
    std::vector<std::string> texts;
    texts.reserve(counters_.labels.size());  // The labels point into it.
    for (const GpuCounter& label : counters_.labels)
      labels.push_back({label.name, texts.emplace_back(row.LabelText(label))});

    for (const GpuCounter& counter : counters_.metrics) {
      if (const GpuValue* value = row.Find(counter.field)) {
        AddForJobs(counter, labels, counter.Convert(value->number), uses, row.holders, out);
      } else if (const uint32_t xid = counter.field->name == kLastXidField ? LastXid(row.gpu) : 0; xid != 0) {
        const std::string code = std::to_string(xid);
        std::vector<Label> more = labels;
        more.insert(more.end(), {{"err_code", code}, {"err_msg", XidText(static_cast<int>(xid))}});
        AddForJobs(counter, more, xid, uses, row.holders, out);
      }
    }
  }

  uint32_t LastXid(const GpuReading& gpu) const {
    const auto known = health_.history().gpus().find(gpu.pci_bus_id);
    return known == health_.history().gpus().end() ? 0 : known->second.last_xid;
  }

  // The last Xid matters most for a GPU that tells nothing else.
  void AddXidsOfUnreadGpus(std::span<const GpuReading> read, MetricSet& out) const {
    for (const auto& [address, known] : health_.history().gpus()) {
      if (known.last_xid == 0 || std::ranges::count(read, address, &GpuReading::pci_bus_id) > 0) continue;
      const GpuReading gpu{.uuid = known.uuid, .name = known.name, .pci_bus_id = address};
      const GpuPart whole;
      AddCounters({gpu, whole, Holders(), LabelValue(known.index)}, {}, out);
    }
  }

  std::string node_;
  bool hpc_job_labels_;
  GpuCounters counters_;
  JobCollector& jobs_;
  const kube::DeviceGrants& grants_;
  HelperClient helper_;
  GpuHealth health_;
  SlurmNumbering numbering_;
};

Result<GpuCounters> LoadCounters(const std::string& path) {
  if (path.empty()) return DefaultCounters();
  const Result<std::string> text = ReadTextFile(path);
  if (!text) return Invalid("{}", text.error().message);
  ASSIGN_OR_RETURN(GpuCounters counters, ParseCounters(*text, path));
  if (!counters.skipped.empty()) {
    LogWarning("{}: skipping what the agent cannot give from NVML: {}", path, Join(counters.skipped, ", "));
  }
  return counters;
}

}  // namespace

Result<std::unique_ptr<Collector>> MakeGpuCollector(const CollectOptions& options, JobCollector& jobs,
                                                    const kube::DeviceGrants& grants,
                                                    const HelperPatience& patience) {
  ASSIGN_OR_RETURN(GpuCounters counters, LoadCounters(options.nvidia.counters_file));
  return std::make_unique<GpuCollector>(options, std::move(counters), jobs, grants, patience);
}

}  // namespace fleetlens
