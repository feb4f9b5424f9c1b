#include "setup/doctor/slurm_access.h"

#include "base/text.h"

namespace fleetlens::doctor {
namespace {

constexpr std::string_view kIfSlurmFails = "Run 'scontrol ping', and check that slurmctld and munged run";

Result<std::string> AskAdminLevel(const slurm::Client::Options& options, const std::string& user,
                                  const std::stop_token& stop) {
  const slurm::Commands commands{options.conf_path, options.bin_folder, options.timeout};
  ASSIGN_OR_RETURN(const std::string output,
                   commands.Run("sacctmgr", {"-nP", "show", "user", "name=" + user, "format=AdminLevel"},
                                slurm::Output::kText, stop));
  return std::string(Trim(output));
}

Diagnosis JudgeController(const SlurmFacts& facts) {
  if (!facts.settings) return kSlurm.Failing(facts.settings.error(), std::string(kIfSlurmFails));
  if (!facts.nodes) return kSlurm.Failing(facts.nodes.error(), std::string(kIfSlurmFails));
  if (facts.level && !*facts.level) {
    return kSlurm.Unchecked(fmt::format("Slurm has PrivateData, and the rights of {} are unknown: {}",
                                        facts.server_user, facts.level->error().message));
  }
  if (facts.level && **facts.level != "Operator" && **facts.level != "Administrator") {
    return kSlurm.Failing(
        fmt::format("Slurm has PrivateData, which hides jobs or nodes from the server's user, {}",
                    facts.server_user),
        facts.settings->accounting
            ? fmt::format("Make it an operator: 'sacctmgr add user {0} account=root adminlevel=operator', or "
                          "'sacctmgr modify user {0} set adminlevel=operator'",
                          facts.server_user)
            : "Without slurmdbd there are no operators, so run the server as Slurm's own user or as root");
  }
  return kSlurm.Ok(fmt::format("Slurm {} answers for the cluster {}, with {}", facts.settings->release,
                               facts.settings->name, Counted(*facts.nodes, "node")));
}

Diagnosis JudgeAccounting(const SlurmFacts& facts) {
  if (!facts.settings) return kSlurmAccounting.Unchecked("slurmctld does not answer");
  if (!facts.settings->accounting) {
    return kSlurmAccounting.Warning(
        "Slurm keeps no accounting, so a job that it forgets while the server is away is missed",
        "Run slurmdbd, and set AccountingStorageType=accounting_storage/slurmdbd in slurm.conf");
  }
  if (!facts.accounting)
    return kSlurmAccounting.Failing(facts.accounting.error(), "Run 'sacct', and check that slurmdbd runs");
  return kSlurmAccounting.Ok("sacct answers");
}

}  // namespace

SlurmFacts GatherSlurm(const slurm::Client::Options& options, const SlurmFiles& files,
                       std::string server_user, const std::stop_token& stop) {
  slurm::Client client(options);
  SlurmFacts facts{.settings = client.ReadSettings(stop), .server_user = std::move(server_user)};
  if (!facts.settings) return facts;
  const auto nodes = client.ListNodes(stop);
  facts.nodes = nodes ? Result<int64_t>(std::ssize(*nodes)) : std::unexpected(nodes.error());
  if (facts.settings->accounting) {
    const Time now = Now();
    if (const auto jobs = client.ListFinishedJobs({now - 1min, now}, now, stop); !jobs)
      facts.accounting = std::unexpected(jobs.error());
  }
  const std::string& user = facts.server_user;
  if (facts.settings->private_data && !user.empty() && user != "root" && user != files.slurm_user)
    facts.level = facts.settings->accounting ? AskAdminLevel(options, user, stop) : std::string();
  return facts;
}

Diagnoses JudgeSlurm(const SlurmFacts& facts) { return {JudgeController(facts), JudgeAccounting(facts)}; }

}  // namespace fleetlens::doctor
