#include "slurm/client.h"

#include <algorithm>

#include "slurm/accounting.h"
#include "slurm/json_jobs.h"
#include "slurm/json_nodes.h"
#include "slurm/text_jobs.h"
#include "slurm/text_nodes.h"

namespace fleetlens::slurm {
namespace {

using Jobs = std::vector<Job>;
using Nodes = std::vector<SchedulerNode>;

constexpr Duration kDiagnosticsTimeout = 5s;

// Releases are written like dates, so they sort as text.
constexpr std::string_view kFirstReleaseWithInstances = "23.11";

Result<Jobs> JobsByJson(const Commands& commands, size_t expected, const std::stop_token& stop) {
  Status ran;
  Result<Jobs> jobs = ReadJsonJobs(
      [&](const OutputSink& sink) {
        ran = commands.Stream("squeue", {"--all", "--states=all", "--json"}, Output::kJson, stop, sink);
      },
      expected);
  RETURN_IF_ERROR(ran);
  return Blame("squeue", std::move(jobs));
}

Result<Jobs> JobsByText(const Commands& commands, JobDetailCache& details, const std::stop_token& stop) {
  const Separators separators = Separators::Random();
  const std::vector<std::string> arguments = {"--all", "--states=all", "--noheader", "--noconvert",
                                              "--Format=" + SqueueFormat(separators)};
  ASSIGN_OR_RETURN(const std::string output, commands.Run("squeue", arguments, Output::kText, stop));
  ASSIGN_OR_RETURN(Jobs jobs, Blame("squeue", ParseTextJobs(output, separators)));
  // The raw id can be that of a whole array or heterogeneous job, all of which scontrol would print.
  details.Fill(jobs, [&](const Job& job) {
    return commands.Run("scontrol", {"--all", "--details", "show", "job", job.display_id}, Output::kText,
                        stop);
  });
  return jobs;
}

Result<Nodes> NodesByJson(const Commands& commands, std::string_view program,
                          std::vector<std::string> arguments, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const std::string output,
                   commands.Run(program, std::move(arguments), Output::kJson, stop));
  return Blame(program, ParseJsonNodes(output));
}

Result<Nodes> NodesByText(const Commands& commands, const std::stop_token& stop) {
  const Separators separators = Separators::Random();
  const std::vector<std::string> arguments = {"--all", "--Node", "--noheader", "--noconvert",
                                              "--Format=" + SinfoFormat(separators)};
  ASSIGN_OR_RETURN(const std::string output, commands.Run("sinfo", arguments, Output::kText, stop));
  return Blame("sinfo", ParseTextNodes(output, separators));
}

}  // namespace

Client::Client(Options options)
    : commands_{std::move(options.conf_path), std::move(options.bin_folder), options.timeout},
      json_(options.json) {}

Result<ClusterSettings> Client::ReadSettings(const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const std::string output,
                   commands_.Run("scontrol", {"show", "config"}, Output::kText, stop));
  ASSIGN_OR_RETURN(ClusterSettings settings, Blame("scontrol", ParseShownConfig(output)));
  knows_instances_ = settings.release >= kFirstReleaseWithInstances;
  return settings;
}

Result<Jobs> Client::ListJobs(const std::stop_token& stop) {
  const auto by_text = [&] { return JobsByText(commands_, details_, stop); };
  if (!json_) return by_text();
  // Room that stays unused is never touched, whereas growing would hold the list twice.
  const auto by_json = [&] { return JobsByJson(commands_, 2 * last_job_count_, stop); };
  Result<Jobs> jobs = job_ways_.Ask({by_json, by_text});
  if (jobs) last_job_count_ = jobs->size();
  return jobs;
}

Result<Nodes> Client::ListNodes(const std::stop_token& stop) {
  const auto by_text = [&] {
    Result<Nodes> nodes = NodesByText(commands_, stop);
    if (nodes && knows_instances_) {
      instances_.Fill(
          *nodes, [&] { return commands_.Run("scontrol", {"--all", "show", "nodes"}, Output::kText, stop); });
    }
    return nodes;
  };
  if (!json_) return by_text();
  return node_ways_.Ask({
      [&] { return NodesByJson(commands_, "scontrol", {"--all", "--json", "show", "nodes"}, stop); },
      [&] { return NodesByJson(commands_, "sinfo", {"--all", "--json"}, stop); },  // For 22.05.
      by_text,
  });
}

Result<Jobs> Client::ListFinishedJobs(TimeSpan span, Time now, const std::stop_token& stop) {
  const std::string delimiter = Separators::Random().field;
  ASSIGN_OR_RETURN(const std::string output,
                   commands_.Run("sacct", SacctArguments(span, now, delimiter), Output::kText, stop));
  ASSIGN_OR_RETURN(Jobs jobs, Blame("sacct", ParseAccounting(output, delimiter)));
  // Slurm rounds its times down, so an end stands for any moment of that second.
  std::erase_if(jobs, [&](const Job& job) {
    return *job.end + 1s <= span.from || job.start.value_or(*job.end) >= span.to;
  });
  return jobs;
}

Result<Diagnostics> Client::ReadDiagnostics(const std::stop_token& stop) {
  Commands impatient = commands_;
  impatient.timeout = std::min(impatient.timeout, kDiagnosticsTimeout);
  ASSIGN_OR_RETURN(const std::string output, impatient.Run("sdiag", {}, Output::kText, stop));
  return Blame("sdiag", ParseDiagnostics(output));
}

}  // namespace fleetlens::slurm
