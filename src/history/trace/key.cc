#include <arpa/inet.h>

#include "base/text.h"
#include "history/trace/tracer.h"

namespace fleetlens {
namespace {

// "17", "4_1" or "5+1".
bool IsJobId(std::string_view text) {
  if (TakeWhile(text, "0123456789").empty()) return false;
  return text.empty() || ((ConsumePrefix(text, "_") || ConsumePrefix(text, "+")) && IsDigits(text));
}

bool IsAddress(const std::string& text) {
  if (text.contains('\0')) return false;
  in6_addr parsed{};
  return inet_pton(AF_INET, text.c_str(), &parsed) == 1 || inet_pton(AF_INET6, text.c_str(), &parsed) == 1;
}

}  // namespace

Result<TraceKey> ParseTraceKey(std::string_view text) {
  text = Trim(text);
  const std::string lower = ToLower(text);
  if (text.find_first_not_of('.') == std::string_view::npos) {
    return Invalid("'{}' names nothing; give a job id, instance id, node name, IP address or GPU UUID", text);
  }
  if (IsAddress(lower)) return TraceKey{KeyKind::kAddress, lower};
  if (const auto [job, step] = Cut(text, "."); IsJobId(job) && !step.contains('.'))
    return TraceKey{KeyKind::kJob, std::string(job)};
  if (IsInstanceId(lower)) return TraceKey{KeyKind::kInstance, lower};
  if (text.contains('/') && !text.starts_with("GPU-")) return TraceKey{KeyKind::kJob, std::string(text)};
  // Nodes are often called gpu-1, and never in capitals.
  return TraceKey{text.starts_with("GPU-") ? KeyKind::kDevice : KeyKind::kNode, std::string(text)};
}

}  // namespace fleetlens
