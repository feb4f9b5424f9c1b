#include "collect/nvidia/helper.h"

#include <fcntl.h>
#include <unistd.h>

#include <map>

#include "base/file.h"
#include "base/process.h"
#include "base/subprocess.h"
#include "collect/nvidia/driver_root.h"
#include "collect/nvidia/report.h"

namespace fleetlens {
namespace {

using nvml::Code;
using nvml::Handle;
using Scope = GpuField::Scope;

// Reads the GPUs again and again, and keeps what must last from one reading to the next.
class GpuReader {
 public:
  GpuReport Read(std::vector<const GpuField*> fields) {
    uint32_t count = 0;
    if (const Code code = nvml::kGetCount(&count); code != Code::kSuccess) {
      return {.status = nvml::Failure("count the GPUs", code)};
    }
    if (count == 0) return {.status = Fail(ErrorCode::kNotFound, "NVML knows of no GPU")};

    fields_ = std::move(fields);
    earlier_rates_ = std::exchange(rates_, {});
    GpuReport report;
    for (uint32_t index = 0; index < count; ++index) {
      GpuReading gpu{.index = index};
      const Code code = ReadGpu(gpu);
      if (code != Code::kSuccess) report.status = nvml::Failure(fmt::format("read GPU {}", index), code);
      if (code == Code::kNoPermission) continue;  // It is someone else's, and may be well.
      (code == Code::kSuccess ? report.gpus : report.lost).push_back(std::move(gpu));
    }
    earlier_rates_.clear();
    report.xids = TakeXids();
    return report;
  }

 private:
  Code ReadGpu(GpuReading& gpu) {
    Handle handle = nullptr;
    nvml::Text uuid{};
    Code code = nvml::kGetHandle(gpu.index, &handle);
    if (code == Code::kSuccess) code = nvml::kGetUuid(handle, uuid.data(), uuid.size());
    if (code != Code::kSuccess) return code;
    gpu.uuid = nvml::UpToNul(uuid);
    gpu.name = nvml::GetText(nvml::kGetName, handle);
    gpu.pci_bus_id = nvml::PciBusId(handle);

    nvml::Rates& rates = RatesOf(gpu.uuid);
    const nvml::Device device(handle, rates);
    if (device.lost()) return Code::kGpuLost;
    Watch(handle, gpu.pci_bus_id);
    gpu.minor = nvml::Get<uint32_t>(nvml::kGetMinorNumber, handle);
    gpu.may_be_mig = nvml::MayBeInMigMode(handle);
    AddValues(device, Scope::kBoard, gpu.values);

    if (gpu.may_be_mig) ReadInstances(handle, gpu);
    if (gpu.parts.empty()) {
      GpuPart& whole = gpu.parts.emplace_back();
      rates.SampleGpm(handle, std::nullopt);
      AddValues(device, Scope::kUnsplit, whole.values);
      AddValues(device, Scope::kInstance, whole.values);
      nvml::AddProcesses(handle, whole.processes);
    }
    return Code::kSuccess;
  }

  void ReadInstances(Handle handle, GpuReading& gpu) {
    for (const nvml::MigInstance& instance : nvml::MigInstances(handle)) {
      GpuPart& part = gpu.parts.emplace_back(GpuPart{instance.id, instance.profile});
      nvml::Rates& rates = RatesOf(fmt::format("{} {} {}", gpu.uuid, instance.id, instance.profile));
      rates.SampleGpm(handle, instance.id);
      // The compute instances share their GPU instance's memory, so any of them can tell.
      AddValues(nvml::Device(instance.devices.front(), rates), Scope::kInstance, part.values);
      for (Handle device : instance.devices) {
        nvml::AddProcesses(device, part.processes);
        if (std::string uuid = nvml::GetText(nvml::kGetUuid, device); !uuid.empty())
          part.mig_uuids.push_back(std::move(uuid));
      }
    }
  }

  void AddValues(const nvml::Device& device, Scope scope, std::vector<GpuValue>& values) const {
    for (const GpuField* field : fields_) {
      const GpuField::Source& source = field->source;
      if (source.scope != scope) continue;
      if (source.text) values.push_back({.field = field, .text = source.text(device.handle())});
      const std::optional<double> value = source.number ? source.number(device) : std::nullopt;
      if (value >= source.valid.least && value <= source.valid.most) values.push_back({field, *value});
    }
  }

  // What a reading does not ask for is gone, and is forgotten.
  nvml::Rates& RatesOf(const std::string& key) {
    rates_.insert(earlier_rates_.extract(key));
    return rates_[key];
  }

  void Watch(Handle gpu, const std::string& pci_bus_id) {
    if (events_ == nullptr) events_ = nvml::Get<nvml::EventSet>(nvml::kCreateEventSet).value_or(nullptr);
    if (events_ == nullptr || watched_.contains(gpu)) return;
    const Code code = nvml::kRegisterEvents(gpu, nvml::kXidEvent, events_);
    if (code == Code::kSuccess || code == Code::kNotSupported) watched_.emplace(gpu, pci_bus_id);
  }

  std::vector<XidEvent> TakeXids() const {
    std::vector<XidEvent> xids;
    for (size_t turn = 0; events_ != nullptr && turn < kMostXidEvents; ++turn) {
      nvml::Event event;
      if (nvml::kWaitForEvent(events_, &event, 0) != Code::kSuccess) break;
      const auto gpu = watched_.find(event.device);
      if (event.type != nvml::kXidEvent || gpu == watched_.end()) continue;
      xids.push_back({gpu->second, static_cast<uint32_t>(event.data)});
    }
    return xids;
  }

  std::vector<const GpuField*> fields_;
  std::map<std::string, nvml::Rates> rates_;
  std::map<std::string, nvml::Rates> earlier_rates_;
  nvml::EventSet events_ = nullptr;
  std::map<Handle, std::string> watched_;  // Their addresses, which a lost GPU may no longer tell.
};

Status Serve(const Status& loaded, int answers) {
  GpuReader reader;
  // The agent waits for each answer, so no request follows the newline.
  for (std::string request; ReadSome(STDIN_FILENO, request);) {
    if (!request.ends_with('\n')) continue;
    const GpuReport report = loaded ? reader.Read(DecodeGpuRequest(request)) : GpuReport{.status = loaded};
    RETURN_IF_ERROR(WriteAll(answers, EncodeGpuReport(report), "an answer"));
    request.clear();
  }
  return {};
}

}  // namespace

int RunNvmlHelper() {
  // Whatever NVML prints must not get among the answers.
  const UniqueFd answers(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  if (!answers || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) return 1;

  const Status loaded = nvml::Load(GetEnv(kDriverRootVariable));
  const Status served = Serve(loaded, answers.get());
  if (loaded) nvml::kShutdown();
  return served ? 0 : 1;
}

}  // namespace fleetlens
