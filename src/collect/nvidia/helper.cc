#include "collect/nvidia/helper.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "collect/nvidia/report.h"

namespace fleetlens {
namespace {

GpuReading ReadGpu(const nvml::Device& device, uint32_t index) {
  GpuReading gpu{.index = index,
                 .uuid = device.uuid(),
                 .name = device.Name(),
                 .pci_bus_id = device.PciBusId(),
                 .minor = device.MinorNumber(),
                 .may_be_mig = device.MayBeInMigMode(),
                 .pids = device.ComputeProcesses()};
  for (const GpuField& field : GpuFields()) {
    const std::optional<double> value = field.read(device);
    if (value >= field.valid.least && value <= field.valid.most) gpu.values.push_back({&field, *value});
  }
  return gpu;
}

GpuReport ReadGpus(const Result<nvml::Library>& library) {
  if (!library) return {.status = std::unexpected(library.error())};
  const Result<uint32_t> count = library->CountDevices();
  if (!count) return {.status = std::unexpected(count.error())};
  if (*count == 0) return {.status = Fail(ErrorCode::kNotFound, "NVML knows of no GPU")};

  GpuReport report{.driver_version = library->DriverVersion()};
  for (uint32_t index = 0; index < *count; ++index) {
    if (const auto device = nvml::Device::Open(*library, index)) {
      report.gpus.push_back(ReadGpu(*device, index));
    } else {
      report.status = std::unexpected(device.error());
    }
  }
  return report;
}

}  // namespace

int RunNvmlHelper() {
  // Whatever NVML prints must not get among the answers.
  const UniqueFd answers(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  if (!answers || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) return 1;

  const Result<nvml::Library> library = nvml::Library::Load();
  Status sent;
  for (char request = 0; sent && read(STDIN_FILENO, &request, 1) == 1;) {
    sent = WriteAll(answers.get(), EncodeGpuReport(ReadGpus(library)), "an answer");
  }
  if (library) library->shutdown();
  return sent ? 0 : 1;
}

}  // namespace fleetlens
