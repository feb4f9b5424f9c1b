#include "collect/nvidia/report.h"

#include <bit>
#include <cmath>

#include "base/bytes.h"
#include "base/text.h"
#include "base/varint.h"

namespace fleetlens {
namespace {

// After an upgrade, a running agent may start the helper of a newer release.
constexpr std::string_view kFormat = "gpus 3\n";
constexpr size_t kLargestReport = 4 * kMiB;

void PutId(std::string& out, std::optional<uint32_t> id) { PutSigned(out, id ? int64_t{*id} : -1); }

std::optional<uint32_t> TakeId(VarintReader& in) {
  const int64_t id = in.Signed();
  return id < 0 ? std::nullopt : std::optional(static_cast<uint32_t>(id));
}

void PutNumber(std::string& out, std::optional<double> number) {
  PutUnsigned(out, std::bit_cast<uint64_t>(number.value_or(NAN)));
}

std::optional<double> TakeNumber(VarintReader& in) {
  const auto number = std::bit_cast<double>(in.Unsigned());
  return std::isnan(number) ? std::nullopt : std::optional(number);
}

template <typename T>
void PutList(std::string& out, const std::vector<T>& items, void (*put)(std::string&, const T&)) {
  PutUnsigned(out, items.size());
  for (const T& item : items) put(out, item);
}

template <typename T>
std::vector<T> TakeList(VarintReader& in, T (*take)(VarintReader&)) {
  std::vector<T> items;
  for (size_t left = in.Count(); left > 0 && in.ok(); --left) items.push_back(take(in));
  return items;
}

// The Take functions rely on braced lists being evaluated in order.

void PutValue(std::string& out, const GpuValue& value) {
  PutString(out, value.field->name);
  PutNumber(out, value.number);
  PutString(out, value.text);
}

GpuValue TakeValue(VarintReader& in) {
  return {FindGpuField(in.String()), TakeNumber(in).value_or(NAN), std::string(in.String())};
}

void PutProcess(std::string& out, const nvml::ProcessUse& process) {
  PutUnsigned(out, process.pid);
  PutNumber(out, process.memory_bytes);
  PutNumber(out, process.utilization);
}

nvml::ProcessUse TakeProcess(VarintReader& in) {
  return {static_cast<uint32_t>(in.Unsigned()), TakeNumber(in), TakeNumber(in)};
}

void PutUuid(std::string& out, const std::string& uuid) { PutString(out, uuid); }
std::string TakeUuid(VarintReader& in) { return std::string(in.String()); }

void PutPart(std::string& out, const GpuPart& part) {
  PutId(out, part.instance);
  PutString(out, part.profile);
  PutList(out, part.values, PutValue);
  PutList(out, part.processes, PutProcess);
  PutList(out, part.mig_uuids, PutUuid);
}

GpuPart TakePart(VarintReader& in) {
  return {TakeId(in), std::string(in.String()), TakeList(in, TakeValue), TakeList(in, TakeProcess),
          TakeList(in, TakeUuid)};
}

void PutGpu(std::string& out, const GpuReading& gpu) {
  PutUnsigned(out, gpu.index);
  PutString(out, gpu.uuid);
  PutString(out, gpu.name);
  PutString(out, gpu.pci_bus_id);
  PutId(out, gpu.minor);
  PutUnsigned(out, gpu.may_be_mig ? 1 : 0);
  PutList(out, gpu.values, PutValue);
  PutList(out, gpu.parts, PutPart);
}

GpuReading TakeGpu(VarintReader& in) {
  return {.index = static_cast<uint32_t>(in.Unsigned()),
          .uuid = std::string(in.String()),
          .name = std::string(in.String()),
          .pci_bus_id = std::string(in.String()),
          .minor = TakeId(in),
          .may_be_mig = in.Unsigned() != 0,
          .values = TakeList(in, TakeValue),
          .parts = TakeList(in, TakePart)};
}

void PutXid(std::string& out, const XidEvent& event) {
  PutString(out, event.pci_bus_id);
  PutUnsigned(out, event.xid);
}

XidEvent TakeXid(VarintReader& in) {
  return {std::string(in.String()), static_cast<uint32_t>(in.Unsigned())};
}

}  // namespace

std::string EncodeGpuRequest(std::span<const GpuField* const> fields) {
  std::string line;
  for (const GpuField* field : fields) line += field->name + ' ';
  return line + '\n';
}

std::vector<const GpuField*> DecodeGpuRequest(std::string_view line) {
  std::vector<const GpuField*> fields;
  for (const std::string_view name : Split(Trim(line), " ")) {
    if (const GpuField* field = FindGpuField(name)) fields.push_back(field);
  }
  return fields;
}

std::string EncodeGpuReport(const GpuReport& report) {
  std::string body;
  PutString(body, report.status ? "" : report.status.error().message);
  if (!report.status) PutUnsigned(body, std::to_underlying(report.status.error().code));
  PutList(body, report.gpus, PutGpu);
  PutList(body, report.lost, PutGpu);
  PutList(body, report.xids, PutXid);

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
  report.gpus = TakeList(in, TakeGpu);
  report.lost = TakeList(in, TakeGpu);
  report.xids = TakeList(in, TakeXid);
  if (!in.ok() || !in.empty() || !frame.empty()) return garbled();
  return report;
}

}  // namespace fleetlens
