#include "slurm/job_details.h"

#include "base/bytes.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "base/utf8.h"
#include "slurm/gres.h"

namespace fleetlens::slurm {
namespace {

constexpr std::string_view kStateLine = "\n   JobState=";
constexpr std::string_view kNodesLine = "\n     Nodes=";

// The text from the job's first line of nodes on. The fields that users fill come before the state or after
// the nodes, so with only one line that has a state, the first nodes below it are Slurm's own.
Result<std::string_view> FindNodeLines(std::string_view text, const Job& job) {
  if (!text.starts_with(fmt::format("JobId={} ", job.job_id))) return Invalid("it is about another job");
  text = Cut(text, " JobName=").second;
  ConsumePrefix(text, job.name);
  text = Cut(text, kStateLine).second;
  if (text.contains(kStateLine)) return Invalid("it has more than one state");
  text = Cut(text, "\n   MinCPUsNode=").first;
  if (!text.contains(kNodesLine)) return Invalid("it lists no nodes");
  return text.substr(text.find(kNodesLine));
}

// From "CPU_IDs=0-1 Mem=256 GRES=gpu:2(IDX:0-1)".
NodeDetail ParseHoldings(std::string_view line) {
  NodeDetail detail;
  while (!line.empty()) {
    const auto [key, value] = Cut(TakeWord(line), "=");
    if (key == "GRES") detail.gres = value;
    if (key == "Mem" && ParseNumber<uint32_t>(value) > 0U) {
      detail.memory_bytes = *ParseNumber<uint32_t>(value) * kMiB;
    }
    if (key != "CPU_IDs") continue;
    if (const auto ids = ParseIndices(value); ids && !ids->empty())
      detail.cpus = static_cast<int>(ids->size());
  }
  return detail;
}

// A job that shrinks keeps its start time.
std::string AttemptOf(const Job& job) {
  return fmt::format("{} {} {} {}", job.job_id, job.restarts.value_or(0),
                     UnixMillis(job.start.value_or(Time())), job.shares.size());
}

}  // namespace

Result<std::vector<NodeDetail>> ParseJobDetails(std::string_view output, const Job& job) {
  const std::string valid = ToValidUtf8(output);
  ASSIGN_OR_RETURN(std::string_view text, FindNodeLines(valid, job));
  std::map<std::string, NodeDetail> by_node;
  while (ConsumePrefix(text, kNodesLine)) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size());
    ASSIGN_OR_RETURN(const auto nodes, ExpandHostlist(TakeWord(line)));
    const NodeDetail detail = ParseHoldings(line);
    for (const std::string& node : nodes) by_node[node] = detail;
  }

  std::vector<NodeDetail> details;
  for (const NodeShare& share : job.shares) {
    const auto found = by_node.find(share.node);
    if (found == by_node.end()) return Invalid("it does not list node {}", share.node);
    details.push_back(found->second);
  }
  return details;
}

void JobDetailCache::Fill(std::span<Job> jobs, const Ask& ask) {
  auto earlier = std::exchange(by_attempt_, {});
  int questions_left = kMostQuestions;
  for (Job& job : jobs) {
    if (job.phase != JobPhase::kActive) continue;
    const std::string attempt = AttemptOf(job);
    if (auto known = earlier.extract(attempt)) {
      by_attempt_.insert(std::move(known));
    } else {
      if (questions_left == 0) continue;
      --questions_left;
      const Result<std::string> output = ask(job);
      if (!output && output.error().code == ErrorCode::kUnavailable) {
        questions_left = 0;
        continue;
      }
      by_attempt_[attempt] = ParseJobDetails(output.value_or(""), job).value_or(std::vector<NodeDetail>());
    }
    ApplyDetails(by_attempt_[attempt], job);
  }
}

}  // namespace fleetlens::slurm
