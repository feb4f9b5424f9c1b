#include "analysis/findings/nodes/outages.h"

#include <algorithm>

#include "analysis/findings/nodes/node_case.h"
#include "base/text.h"
#include "base/utf8.h"
#include "model/scheduling.h"

namespace fleetlens {
namespace {

constexpr size_t kLongestQuote = 200;

// ": TEXT." for the end of a sentence.
std::string Because(std::string_view text) {
  const std::string quote = Ellipsize(Trim(text), kLongestQuote);
  return quote.empty() ? "." : ": " + quote + (quote.ends_with('.') ? "" : ".");
}

bool IsOutOfService(const SchedulerNode& node) {
  const bool taken_out = node.state == "DOWN" || HasFlag(node, "DRAIN") || HasFlag(node, "FAIL");
  if (node.reason.starts_with(kScaleReasonPrefix)) return false;  // It is being scaled in, or has been.
  // Slurm drains a node, or sets it down, on the way to powering it off.
  if (HasFlag(node, "POWER_DOWN") || HasFlag(node, "POWERING_DOWN") || node.state == "FUTURE") return false;
  // One that is off with a reason has failed to start, or has been told not to.
  if (IsOff(node)) return taken_out && !node.reason.empty();
  return taken_out || HasFlag(node, "NOT_RESPONDING");
}

}  // namespace

bool IsOff(const SchedulerNode& node) {
  return HasFlag(node, "POWERED_DOWN") || HasFlag(node, "POWERING_DOWN") || HasFlag(node, "POWERING_UP") ||
         node.state == "FUTURE";
}

bool IsRebooting(const SchedulerNode& node) { return HasFlag(node, "REBOOT_ISSUED"); }

bool IsUnresponsive(const SchedulerNode& node) {
  return node.state == "DOWN" || HasFlag(node, "NOT_RESPONDING");
}

std::optional<Finding> NodeDown(const SchedulerNode& node, TimeSpan span, bool kubernetes) {
  if (!IsOutOfService(node)) return std::nullopt;
  Finding finding{.kind = FindingKind::kNodeDown,
                  .node = node.name,
                  .span = span,
                  .ongoing = true,
                  .message = fmt::format("{} has the node as {}{}", kubernetes ? "Kubernetes" : "Slurm",
                                         FullState(node), Because(node.reason)),
                  .advice = HasFlag(node, "NOT_RESPONDING")
                                ? "Check that the machine and its slurmd are up; reboot or replace it if not."
                                : "Repair or replace it, and then resume it with scontrol update.",
                  .figures = {{"down_seconds", Seconds(span.length())}}};
  if (kubernetes) {
    finding.advice = node.state == "DOWN"
                         ? "Check that the machine and its kubelet are up; reboot or replace it if not."
                         : "Repair or replace it, and then return it to service with kubectl uncordon.";
  }
  return finding;
}

Finding NodeSilent(const std::string& node, TimeSpan span) {
  return {.kind = FindingKind::kNodeSilent,
          .node = node,
          .span = span,
          .ongoing = true,
          .message = fmt::format("The node has sent no samples for {}.", RoughDuration(span.length())),
          .advice = "Check that the node is up, and look in the log of its agent or exporters.",
          .figures = {{"silent_seconds", Seconds(span.length())}}};
}

Finding SchedulerUnreachable(const std::string& error, TimeSpan span, bool kubernetes) {
  return {.kind = FindingKind::kSchedulerUnreachable,
          .severity = Severity::kCritical,
          .span = span,
          .ongoing = true,
          .message = fmt::format("{} has not answered for {}{}", kubernetes ? "Kubernetes" : "Slurm",
                                 RoughDuration(span.length()), Because(error)),
          .advice = kubernetes ? "Check the API server, and the server's credentials and rights for it."
                               : "Try scontrol ping on the server's machine, and check slurmctld and munge.",
          .figures = {{"unreachable_seconds", Seconds(span.length())}}};
}

Finding SeriesUnreachable(const std::string& error, TimeSpan span) {
  return {.kind = FindingKind::kSeriesUnreachable,
          .severity = Severity::kCritical,
          .span = span,
          .ongoing = true,
          .message = "No samples could be read for " + RoughDuration(span.length()) + Because(error),
          .advice =
              "Check Prometheus and the server's credentials for it; until then, no job or fault is judged.",
          .figures = {{"unreachable_seconds", Seconds(span.length())}}};
}

}  // namespace fleetlens
