#include "collect/nvidia/report.h"

#include <bit>

#include "base/bytes.h"
#include "base/varint.h"

namespace fleetlens {
namespace {

// After an upgrade, a running agent may start the helper of a newer release.
constexpr std::string_view kFormat = "gpus 1\n";
constexpr size_t kLargestReport = 4 * kMiB;

void PutGpu(std::string& out, const GpuReading& gpu) {
  PutUnsigned(out, gpu.index);
  PutString(out, gpu.uuid);
  PutString(out, gpu.name);
  PutString(out, gpu.pci_bus_id);
  PutSigned(out, gpu.minor ? int64_t{*gpu.minor} : -1);
  PutUnsigned(out, gpu.may_be_mig ? 1 : 0);
  PutUnsigned(out, gpu.pids.size());
  for (const uint32_t pid : gpu.pids) PutUnsigned(out, pid);
  PutUnsigned(out, gpu.values.size());
  for (const auto& [field, number] : gpu.values) {
    PutString(out, field->metric.name);
    PutUnsigned(out, std::bit_cast<uint64_t>(number));
  }
}

GpuReading TakeGpu(VarintReader& in) {
  GpuReading gpu;
  gpu.index = static_cast<uint32_t>(in.Unsigned());
  gpu.uuid = in.String();
  gpu.name = in.String();
  gpu.pci_bus_id = in.String();
  if (const int64_t minor = in.Signed(); minor >= 0) gpu.minor = static_cast<uint32_t>(minor);
  gpu.may_be_mig = in.Unsigned() != 0;
  gpu.pids.resize(in.Count());
  for (uint32_t& pid : gpu.pids) pid = static_cast<uint32_t>(in.Unsigned());
  for (size_t left = in.Count(); left > 0; --left) {
    const GpuField* field = FindGpuField(in.String());
    const auto number = std::bit_cast<double>(in.Unsigned());
    if (field != nullptr) gpu.values.push_back({field, number});
  }
  return gpu;
}

}  // namespace

std::string EncodeGpuReport(const GpuReport& report) {
  std::string body;
  PutString(body, report.status ? "" : report.status.error().message);
  if (!report.status) PutUnsigned(body, std::to_underlying(report.status.error().code));
  PutString(body, report.driver_version);
  PutUnsigned(body, report.gpus.size());
  for (const GpuReading& gpu : report.gpus) PutGpu(body, gpu);

  std::string bytes(kFormat);
  PutString(bytes, body);
  return bytes;
}

Result<std::optional<GpuReport>> DecodeGpuReport(std::string_view bytes) {
  const auto garbled = [] { return Invalid("the NVML helper's answer is garbled or from another release"); };
  if (kFormat.starts_with(bytes)) return std::nullopt;
  if (!bytes.starts_with(kFormat) || bytes.size() > kLargestReport) return garbled();
  VarintReader frame(bytes.substr(kFormat.size()));
  VarintReader in(frame.String());
  if (!frame.ok()) return std::nullopt;

  GpuReport report;
  if (const std::string_view message = in.String(); !message.empty()) {
    report.status = Fail(static_cast<ErrorCode>(in.Unsigned()), "{}", message);
  }
  report.driver_version = in.String();
  for (size_t left = in.Count(); left > 0 && in.ok(); --left) report.gpus.push_back(TakeGpu(in));
  if (!in.ok() || !in.empty() || !frame.empty()) return garbled();
  return report;
}

}  // namespace fleetlens
