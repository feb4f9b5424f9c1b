#include "slurm/control.h"

#include <algorithm>
#include <utility>

#include "base/process.h"
#include "base/text.h"
#include "base/utf8.h"
#include "slurm/controller.h"
#include "slurm/json_nodes.h"
#include "slurm/queue.h"
#include "slurm/reservations.h"
#include "slurm/text_nodes.h"
#include "slurm/text_standings.h"

namespace fleetlens::slurm {
namespace {

using Standings = std::vector<NodeStanding>;

// Keeps an argument far below the kernel's limit of 128 KiB.
constexpr size_t kMostNodesPerUpdate = 500;

// Every listing has --local, since a federation's other clusters can have nodes of the same names.

Result<Standings> StandingsByJson(const Commands& commands, std::string_view program,
                                  std::vector<std::string> arguments, const std::stop_token& stop) {
  arguments.insert(arguments.begin(), {"--all", "--local", "--json"});
  ASSIGN_OR_RETURN(const std::string output,
                   commands.Run(program, std::move(arguments), Output::kJson, stop));
  return Blame(program, ParseJsonStandings(output));
}

Result<Standings> StandingsByText(const Commands& commands, const std::stop_token& stop) {
  const Separators separators = Separators::Random();
  const std::vector<std::string> arguments = {
      "--all", "--local", "--Node", "--noheader", "--noconvert", "--Format=" + SinfoFormat(separators)};
  ASSIGN_OR_RETURN(const std::string table, commands.Run("sinfo", arguments, Output::kText, stop));
  ASSIGN_OR_RETURN(std::vector<SchedulerNode> nodes, Blame("sinfo", ParseTextNodes(table, separators)));
  ASSIGN_OR_RETURN(
      const std::string shown,
      commands.Run("scontrol", {"--all", "--local", "--details", "show", "nodes"}, Output::kText, stop));
  return Blame("scontrol", ParseTextStandings(std::move(nodes), shown));
}

Result<Queue> ReadQueue(const Commands& commands, const std::stop_token& stop) {
  const auto list = [&](const char* states, const std::string& format) {
    return commands.Run("squeue", {"--all", "--local", "--noheader", "--noconvert", states, format},
                        Output::kText, stop);
  };
  const Separators separators = Separators::Random();
  const auto read = [&](const char* states) -> Result<Queue> {
    ASSIGN_OR_RETURN(const std::string jobs, list(states, "--Format=" + QueueFormat(separators)));
    return Blame("squeue", ParseQueue(jobs, separators));
  };
  // Left to itself, squeue picks the states that it thinks unfinished.
  ASSIGN_OR_RETURN(Queue queue, read("--states=all"));
  if (MayHideTasks(queue)) {
    ASSIGN_OR_RETURN(Queue leaving, read("--states=completing,stage_out"));
    AddOccupants(std::move(leaving.occupants), queue);
  }
  if (std::ranges::all_of(queue.demands, &Demand::held)) return queue;
  ASSIGN_OR_RETURN(const std::string excluded,
                   list("--states=pending", "--format=" + ExclusionsFormat(separators)));
  RETURN_IF_ERROR(Blame("squeue", AddExclusions(excluded, separators, queue.demands)));
  return queue;
}

Result<std::vector<Reservation>> ReadReservations(const Commands& commands, const Standings& standings,
                                                  const std::stop_token& stop) {
  ASSIGN_OR_RETURN(
      const std::string shown,
      commands.Run("scontrol", {"--all", "--local", "show", "reservations"}, Output::kText, stop));
  std::vector<std::string> names;
  for (const NodeStanding& standing : standings) names.push_back(standing.node.name);
  return Blame("scontrol", ParseReservations(shown, names, Now()));
}

Result<std::string> ShowConfig(const Commands& commands, const std::stop_token& stop) {
  return commands.Run("scontrol", {"show", "config"}, Output::kText, stop);
}

Result<std::string> ReadIdentity(const Commands& commands, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const std::string shown, ShowConfig(commands, stop));
  return Blame("scontrol", ControllerIdentity(shown));
}

// kNotFound for a node that Slurm does not know, and kDenied for a user who may not update any.
Status UpdateNodes(const Commands& commands, std::span<const std::string> nodes,
                   const std::vector<std::string>& settings, const std::stop_token& stop) {
  std::vector<std::string> arguments = {"update", "NodeName=" + Join(nodes, ",")};
  arguments.insert(arguments.end(), settings.begin(), settings.end());
  ASSIGN_OR_RETURN(const CommandOutput result,
                   commands.Try("scontrol", std::move(arguments), Output::kText, stop));
  if (result.exit_status == 0) return {};
  if (result.errors.contains("Invalid node name")) {
    return Fail(ErrorCode::kNotFound, "Slurm does not know {} {}; see 'scontrol show nodes'",
                nodes.size() == 1 ? "node" : "one of the nodes", Ellipsize(Join(nodes, ","), 200));
  }
  if (result.errors.contains("Invalid user id") || result.errors.contains("Access/permission denied")) {
    return Fail(ErrorCode::kDenied, "Slurm does not let {} change nodes; {}",
                commands.sudo == Sudo::kNo ? "user " + CurrentUserName() : "sudo's user",
                commands.sudo == Sudo::kNo ? "run this as root or as a Slurm administrator, or give --sudo"
                                           : "check the sudoers rule for scontrol");
  }
  return commands.Failure("scontrol", result);
}

// The controller looks at who asks before it looks for the node, so its complaint tells which was wrong.
Status ProbeRights(const Commands& commands, const std::stop_token& stop) {
  const std::string nobody = fmt::format("fleetlens-rights-check-{}x", RandomHex(8));
  const Status updated = UpdateNodes(commands, std::span(&nobody, 1), {"State=UNDRAIN"}, stop);
  if (updated) {
    return Fail(ErrorCode::kFailed,
                "scontrol claims to have updated a node that does not exist; check that it is Slurm's own");
  }
  const Error& error = updated.error();
  return error.code == ErrorCode::kNotFound && error.message.contains(nobody) ? Status() : updated;
}

// Anything else could stand for other nodes too.
Status CheckName(std::string_view node) {
  const auto is_special = [](unsigned char c) { return c <= ' ' || c == ',' || c == '[' || c == ']'; };
  if (!node.empty() && ToUpper(node) != "ALL" && std::ranges::none_of(node, is_special)) return {};
  return Invalid("'{}' is not the name of one node", Printable(node));
}

Result<std::string> ReasonSetting(std::string_view reason) {
  if (Trim(reason).empty() || reason.contains('\0'))
    return Invalid("'{}' cannot be a node's reason in Slurm", Printable(reason));
  // scontrol takes one quote off each end.
  if (reason.starts_with('"') || reason.ends_with('"')) return fmt::format("Reason=\"{}\"", reason);
  return fmt::format("Reason={}", reason);
}

}  // namespace

Control::Control(Options options)
    : reader_{std::move(options.client.conf_path), std::move(options.client.bin_folder),
              options.client.timeout},
      writer_(reader_),
      json_(options.client.json) {
  if (options.sudo) writer_.sudo = options.conf_named ? Sudo::kWithConf : Sudo::kYes;
}

Result<Controller> Control::ReadController(const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const std::string shown, ShowConfig(reader_, stop));
  return Blame("scontrol", ParseController(shown));
}

Result<Schedule> Control::ReadSchedule(const std::stop_token& stop) {
  RETURN_IF_ERROR(CheckSight(stop));
  ASSIGN_OR_RETURN(Standings nodes, ReadNodes(stop));
  ASSIGN_OR_RETURN(Queue queue, ReadQueue(reader_, stop));
  ASSIGN_OR_RETURN(std::vector<Reservation> reservations, ReadReservations(reader_, nodes, stop));
  return Schedule{std::move(nodes), std::move(queue.occupants), std::move(queue.demands),
                  std::move(reservations)};
}

Status Control::CheckRights(const std::stop_token& stop) {
  same_cluster_ = false;
  RETURN_IF_ERROR(CheckSameCluster(stop));
  return ProbeRights(writer_, stop);
}

Status Control::Drain(std::span<const std::string> nodes, std::string_view reason,
                      const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const std::string setting, ReasonSetting(reason));
  return Update(nodes, {"State=DRAIN", setting}, stop);
}

Status Control::Undrain(std::span<const std::string> nodes, const std::stop_token& stop) {
  Status all = Update(nodes, {"State=UNDRAIN"}, stop);
  if (all || all.error().code != ErrorCode::kNotFound || nodes.size() == 1) return all;
  // Slurm stops at the first node that it does not know, which must not leave the others drained.
  Status outcome;
  for (const std::string& node : nodes) {
    if (Status one = Undrain(std::span(&node, 1), stop); !one) outcome = std::move(one);
    if (!outcome && outcome.error().code != ErrorCode::kNotFound) break;
  }
  return outcome;
}

Status Control::Revive(std::span<const std::string> nodes, const std::stop_token& stop) {
  return Update(nodes, {"State=RESUME"}, stop);
}

Status Control::MarkFailing(std::span<const std::string> nodes, std::string_view reason,
                            const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const std::string setting, ReasonSetting(reason));
  return Update(nodes, {"State=FAIL", setting}, stop);
}

// Asked every time, since Slurm leaves out what is private without a word, and settings and rights change.
Status Control::CheckSight(const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Controller controller, ReadController(stop));
  if (!controller.private_data) return {};
  Status privileged = ProbeRights(reader_, stop);
  if (privileged || privileged.error().code != ErrorCode::kDenied) return privileged;
  return Fail(ErrorCode::kDenied,
              "Slurm's PrivateData may hide jobs, nodes or reservations from user {}, and --sudo covers only "
              "updates; run this as root or as a Slurm administrator",
              CurrentUserName());
}

Result<Standings> Control::ReadNodes(const std::stop_token& stop) {
  const auto by_text = [&] { return StandingsByText(reader_, stop); };
  if (!json_) return by_text();
  return node_ways_.Ask({
      [&] { return StandingsByJson(reader_, "scontrol", {"show", "nodes"}, stop); },
      [&] { return StandingsByJson(reader_, "sinfo", {}, stop); },  // For 22.05.
      by_text,
  });
}

// sudo clears the environment, after which scontrol may find another slurm.conf.
Status Control::CheckSameCluster(const std::stop_token& stop) {
  if (writer_.sudo == Sudo::kNo || same_cluster_) return {};
  ASSIGN_OR_RETURN(const std::string read, ReadIdentity(reader_, stop));
  ASSIGN_OR_RETURN(const std::string written, ReadIdentity(writer_, stop));
  if (read != written) {
    return Fail(
        ErrorCode::kDenied,
        "through sudo, scontrol reaches cluster {} and not {}; set SLURM_CONF={}, and let sudo keep it",
        written, read, reader_.conf_path);
  }
  same_cluster_ = true;
  return {};
}

Status Control::Update(std::span<const std::string> nodes, const std::vector<std::string>& settings,
                       const std::stop_token& stop) {
  if (nodes.empty()) return {};
  for (const std::string& node : nodes) RETURN_IF_ERROR(CheckName(node));
  RETURN_IF_ERROR(CheckSameCluster(stop));
  for (size_t done = 0; done < nodes.size(); done += kMostNodesPerUpdate) {
    const size_t count = std::min(nodes.size() - done, kMostNodesPerUpdate);
    RETURN_IF_ERROR(UpdateNodes(writer_, nodes.subspan(done, count), settings, stop));
  }
  return {};
}

}  // namespace fleetlens::slurm
