// Slurm's JSON: jobs, whole and as they stream in, nodes and standings, and the attempts made of the jobs.
#include "fuzz/jobs_and_clues.h"
#include "history/attempts.h"
#include "slurm/json_jobs.h"
#include "slurm/json_nodes.h"
#include "slurm/node_state.h"

namespace fleetlens {
namespace {

void ReadJobs(std::string_view input) {
  const auto whole = slurm::ParseJsonJobs(input);
  const auto streamed = slurm::ReadJsonJobs(
      [&](const OutputSink& sink) {
        for (const std::string_view piece : Pieces(input)) sink(piece);
      },
      0);
  Require(Accepted(whole) == Accepted(streamed), "pieces are accepted if the whole is");
  if (!whole) return;
  Require(*whole == *streamed, "pieces give the same jobs as the whole");
  std::vector<Run> runs;
  for (const Job& job : *whole) {
    CheckJob(job);
    ApplyQueueRecord(runs, job, {kFuzzNow - 15s, kFuzzNow});
  }
}

void ReadNodes(std::string_view input) {
  const auto nodes = slurm::ParseJsonNodes(input);
  const auto standings = slurm::ParseJsonStandings(input);
  Require(Accepted(nodes) == Accepted(standings), "standings are accepted if nodes are");
  if (!nodes) return;
  Require(std::ranges::equal(*nodes, *standings, {}, {}, &NodeStanding::node),
          "standings have the same nodes");
  for (const SchedulerNode& node : *nodes) {
    Require(!node.name.empty() && std::ranges::is_sorted(node.flags), "a node has a name, and sorted flags");
    Require(node.cpus >= 0 && node.cpus_allocated >= 0 && node.gpus >= 0, "no count is negative");
    Require(IsValidUtf8(slurm::NodeStatus(node) + node.reason), "a node's words are valid UTF-8");
  }
}

}  // namespace

void Fuzz(std::string_view input) {
  if (HasWideHostlist(input)) return;
  ReadJobs(input);
  ReadNodes(input);
}

}  // namespace fleetlens
