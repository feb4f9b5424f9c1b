// The text of squeue, sinfo, sacct, scontrol and sdiag: jobs and their details, the queue and its exclusions,
// nodes with their standings and instances, accounting, reservations, the controller and its diagnostics; and
// the states, ids, TRES and GRES within them. The second part is what a later command adds to the first.
#include "fuzz/jobs_and_clues.h"
#include "history/attempts.h"
#include "slurm/accounting.h"
#include "slurm/controller.h"
#include "slurm/diagnostics.h"
#include "slurm/gres.h"
#include "slurm/ids.h"
#include "slurm/job_details.h"
#include "slurm/node_instances.h"
#include "slurm/node_state.h"
#include "slurm/queue.h"
#include "slurm/reservations.h"
#include "slurm/text_jobs.h"
#include "slurm/text_nodes.h"
#include "slurm/text_standings.h"

namespace fleetlens {
namespace {

// One byte each, so that a mutation can add a field.
slurm::Separators Marks() { return {.field = "|", .record = "$"}; }

void ReadJobs(std::string_view listing, const std::string& details) {
  auto jobs = slurm::ParseTextJobs(listing, Marks());
  if (!Accepted(jobs)) return;
  slurm::JobDetailCache().Fill(*jobs, [&](const Job&) { return details; });
  std::vector<Run> runs;
  for (const Job& job : *jobs) {
    CheckJob(job);
    ApplyQueueRecord(runs, job, {kFuzzNow - 15s, kFuzzNow});
  }
}

void ReadQueue(std::string_view listing, std::string_view exclusions) {
  auto queue = slurm::ParseQueue(listing, Marks());
  if (!Accepted(queue)) return;
  Accepted(slurm::AddExclusions(exclusions, Marks(), queue->demands));
  for (const Demand& demand : queue->demands) {
    Require(demand.copies >= 1 && demand.nodes >= 1, "a demand is for a job and a node at least");
    Require(demand.cpus >= demand.cpus_per_node && demand.gpus >= demand.gpus_per_node,
            "a demand's total covers one node's");
  }
}

void ReadNodes(std::string_view listing, const std::string& shown) {
  auto nodes = slurm::ParseTextNodes(listing, Marks());
  if (!Accepted(nodes)) return;
  slurm::InstanceCache().Fill(*nodes, [&] { return shown; });
  const auto standings = slurm::ParseTextStandings(*nodes, shown);
  if (!Accepted(standings)) return;
  Require(standings->size() >= nodes->size(), "every listed node has a standing");
  for (const auto& [node, last_busy, features] : *standings) {
    Require(node.cpus >= 0 && node.cpus_allocated >= 0 && node.gpus >= 0, "no count is negative");
    Require(IsValidUtf8(slurm::NodeStatus(node) + node.reason), "a node's words are valid UTF-8");
  }
}

void ReadAccounting(std::string_view text) {
  const auto jobs = slurm::ParseAccounting(text, Marks().field);
  if (!Accepted(jobs)) return;
  std::vector<Run> runs;
  for (const Job& job : *jobs) {
    CheckJob(job);
    Require(job.phase == JobPhase::kFinished, "accounting gives only finished jobs");
    ApplyAccountingRecord(runs, job);
  }
  const auto began = [](const Job& job) { return job.start.value_or(*job.end); };
  Require(std::ranges::is_sorted(*jobs, {}, began), "the oldest comes first");
}

void ReadWord(std::string_view word, std::string_view task) {
  Require(slurm::ParseTres(word).gpus.value_or(0) >= 0 && slurm::CountGpus(word).value_or(0) >= 0,
          "no count is negative");
  const slurm::HeldGpus held = slurm::ParseHeldGpus(word);
  Require(held.grants.empty() || std::ssize(held.grants) == held.count, "all grants are known, or none");
  Require(slurm::CountTasks(word) >= 1, "an id stands for a job at least");
  if (slurm::CoversArrayTask(word, task))
    Require(slurm::GroupId(word) == slurm::GroupId(task), "a task is of the array that covers it");
  if (slurm::IsTaskId(word)) Require(IsDigits(slurm::GroupId(word)), "a task's group is a raw id");
}

}  // namespace

void Fuzz(std::string_view input) {
  if (HasWideHostlist(input)) return;
  const std::vector<std::string> parts = Parts(input, 2);
  const std::string& first = parts[0];
  ReadJobs(first, parts[1]);
  ReadQueue(first, parts[1]);
  ReadNodes(first, parts[1]);
  ReadAccounting(first);
  Accepted(slurm::ParseReservations(first, std::vector<std::string>{"n1", "n2"}, kFuzzNow));
  Accepted(slurm::ParseController(first));
  Accepted(slurm::ControllerIdentity(first));
  Accepted(slurm::ParseDiagnostics(first));
  ReadWord(Cut(first, "\n").first, Cut(parts[1], "\n").first);
}

}  // namespace fleetlens
