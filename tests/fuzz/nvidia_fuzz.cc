// NVIDIA's GPUs: the helper's request and report, the counters CSV, the kernel log, the saved history, and
// the device plugins' ids. The first line says which the rest is.
#include <algorithm>

#include "base/text.h"
#include "base/utf8.h"
#include "base/varint.h"
#include "collect/nvidia/counters.h"
#include "collect/nvidia/gpu_history.h"
#include "collect/nvidia/gpu_holders.h"
#include "fuzz/fuzz.h"
#include "prom/exposition_parser.h"

namespace fleetlens {
namespace {

GpuReport SomeGpuReport() {
  const GpuPart part{.instance = 3, .mig_uuids = {"MIG-b"}};
  return {.gpus = {{.uuid = "GPU-a", .pci_bus_id = "00000000:3B:00.0", .minor = 0, .parts = {part}}},
          .lost = {{.index = 1}},
          .xids = {{"00000000:3B:00.0", kFallenOffXid}}};
}

void NoteAndSave(GpuHistory history, const GpuReport& report) {
  history.Note(report, /*log_works=*/true, kFuzzNow);
  Require(history.gpus().size() <= GpuHistory::kMostGpus, "the history is bounded");
  const std::string saved = history.Encode("boot");
  const auto again = GpuHistory::Decode(saved, "boot");
  Require(again && again->Encode("boot") == saved, "the history makes the round trip");
}

void FuzzReport(std::string_view body) {
  Accepted(DecodeGpuReport(body));
  std::string framed = "gpus 3\n";
  PutString(framed, body);
  const auto start = DecodeGpuReport(std::string_view(framed).substr(0, framed.size() - 1));
  Require(start && !*start, "a report is awaited until its last byte");
  const auto report = DecodeGpuReport(framed);
  if (!Accepted(report) || !*report) return;
  HoldersOfGpus({{{"team", "a", "main"}, "nvidia.com/gpu", "GPU-a"}}, **report);
  NoteAndSave({}, **report);
}

void FuzzCounters(std::string_view text) {
  const auto counters = ParseCounters(DecodeText(text), "counters.csv");
  if (!Accepted(counters)) return;
  for (const auto* some : {&counters->metrics, &counters->labels}) {
    for (const GpuCounter& counter : *some)
      Require(IsLabelName(counter.name) && IsValidUtf8(counter.help), "a counter can be scraped");
  }
  Require(DecodeGpuRequest(EncodeGpuRequest(counters->Fields())) == counters->Fields(),
          "the helper is asked for each field");
}

void FuzzKernelLog(std::string_view text) {
  std::vector<DriverMessage> messages;
  Accepted(KernelLog::Open(WriteScratch("kmsg", text)).value().Read(messages));
  GpuHistory history;
  for (const DriverMessage& message : messages)
    history.Note(message, /*backlog=*/false, kFuzzNow + message.since_boot.value_or(0s), kFuzzNow);
  NoteAndSave(history, SomeGpuReport());
}

}  // namespace

void Fuzz(std::string_view input) {
  const std::string_view kind = TakeLine(input);
  if (kind == "report") FuzzReport(input);
  if (kind == "counters") FuzzCounters(input);
  if (kind == "log") FuzzKernelLog(input);
  if (kind == "request") Require(std::ranges::count(DecodeGpuRequest(input), nullptr) == 0, "fields exist");
  if (kind == "id")
    HoldersOfGpus({{{"team", "a", "main"}, "nvidia.com/gpu", std::string(input)}}, SomeGpuReport());
  if (const auto history = kind == "history" ? GpuHistory::Decode(input, "boot") : std::nullopt)
    NoteAndSave(*history, SomeGpuReport());
}

}  // namespace fleetlens
