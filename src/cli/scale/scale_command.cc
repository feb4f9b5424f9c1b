#include "cli/api_client.h"
#include "cli/commands.h"
#include "cli/scale/actions.h"

namespace fleetlens {
namespace {

using Flags = std::vector<Flag>;

const Flag kClusterFlag{"cluster", "NAME",
                        "The HyperPod cluster's name or ARN (default the one that this machine is in)"};
const Flag kJournalFolderFlag{
    "data", "DIR", "The folder with the journal (default the installed server's, or else your own)"};
const Flag kGroupFlag{"group", "NAME", "The instance group"};
const Flag kNodesFlag{"nodes", "LIST", "Slurm's names, as a hostlist, or instance ids", true};
const Flag kShowRequestFlag{"show-request", "",
                            "Print the call for 'aws sagemaker --cli-input-json', and change nothing"};
const Flag kNoWaitFlag{"no-wait", "", "Return once HyperPod has taken the request"};
const Flag kSkipFileFlag{"skip-provisioning-file", "",
                         "Neither check nor change provisioning_parameters.json in S3"};

Flags Joined(std::initializer_list<Flags> parts) {
  Flags flags;
  for (const Flags& part : parts) flags.insert(flags.end(), part.begin(), part.end());
  return flags;
}

Flags ClusterFlags() {
  return {kClusterFlag,
          kJournalFolderFlag,
          {"resource-config", "FILE", "HyperPod's resource_config.json (default the one in /opt/ml/config)"},
          kAwsRegionFlag,
          kAwsProfileFlag};
}

Flags ActingFlags() {
  return WithClientFlags(
      Joined({ClusterFlags(),
              {{"sudo", "", "Run scontrol's updates, and nothing else, through 'sudo -n'"},
               {"poll", "TIME", "How often to look again while waiting (default 5s)"},
               {"timeout", "TIME", "How long to wait (default 30m; with --wait, for ever)"},
               {"no-server", "", "Do without the configured server, and so without its guards"}}}));
}

Flags ChangingFlags(const Flags& own) {
  return Joined(
      {own,
       {{"apply", "", "Carry the plan out, after a confirmation"}, {"yes", "", "Confirm without asking"}},
       ActingFlags()});
}

Flags RemovingFlags(const Flags& own) {
  return ChangingFlags(
      Joined({own,
              {{"idle-for", "TIME",
                "How long a node must have been idle (default 10m when choosing by count, else 0)"},
               {"wait", "", "Drain busy nodes too, and remove each when its jobs have ended"},
               {"ignore-pending", "", "Also remove nodes that pending jobs could use"},
               {"prices", "FILE", "A price list, for the saving (default the server's)"},
               {"reserved", "", "The capacity is reserved, so claim no saving"},
               kShowRequestFlag}}));
}

CommandSpec DownSpec() {
  return {
      .name = "down",
      .summary = "Remove idle instances from a group, without killing a job",
      .flags = RemovingFlags(
          {kGroupFlag,
           {"remove", "N", "Remove this many"},
           {"to", "N", "Leave this many"},
           kNodesFlag,
           {"unmanaged", "", "Also remove named login nodes, and named instances that Slurm does not know"},
           {"min", "N", "Refuse to leave fewer than this"}}),
      .examples =
          "  fleetlens scale down --cluster prod --group workers --remove 2\n"
          "  fleetlens scale down --group workers --to 4 --idle-for 1h --apply\n"
          "  fleetlens scale down --group workers --nodes ip-10-1-5-52 --wait --apply --yes",
      .run = RunScaleDown};
}

CommandSpec UpSpec() {
  return {.name = "up",
          .summary = "Add instances to a group",
          .flags = ChangingFlags({kGroupFlag,
                                  {"add", "N", "Add this many"},
                                  {"to", "N", "Grow it to this many"},
                                  kNoWaitFlag,
                                  kSkipFileFlag,
                                  kShowRequestFlag}),
          .examples = "  fleetlens scale up --cluster prod --group workers --to 8 --apply",
          .run = RunScaleUp};
}

CommandSpec AddGroupSpec() {
  return {.name = "add-group",
          .summary = "Add an instance group, set up like one that the cluster has",
          .flags = ChangingFlags(
              {kGroupFlag,
               {"instance-type", "TYPE", "Like ml.g5.8xlarge"},
               {"count", "N", "Its instances (default 0)"},
               {"like", "GROUP",
                "Take the role, scripts, storage and network of this group (default a worker group)"},
               {"partition", "NAME", "Its Slurm partition (default that of the other group)"},
               {"login", "", "It is for login nodes"},
               {"training-plan", "ARN", "The reserved capacity that it uses"},
               kNoWaitFlag,
               kSkipFileFlag,
               kShowRequestFlag}),
          .examples =
              "  fleetlens scale add-group --cluster prod --group a10 --instance-type ml.g5.8xlarge --apply",
          .run = RunAddGroup};
}

CommandSpec Plain(std::string name, std::string summary, Flags flags, std::string_view example,
                  Status (*run)(const Arguments&)) {
  std::string examples = fmt::format("  fleetlens scale {} {}", name, example);
  return {.name = std::move(name),
          .summary = std::move(summary),
          .flags = std::move(flags),
          .examples = std::move(examples),
          .run = run};
}

}  // namespace

CommandSpec ScaleCommand() {
  const Flag json{"json", "", "Print JSON"};
  return {.name = "scale",
          .summary = "Shrink and grow a HyperPod cluster with Slurm, safely",
          .examples =
              "  fleetlens scale status --cluster prod\n"
              "  fleetlens scale down --cluster prod --group workers --remove 2\n"
              "  fleetlens scale down --cluster prod --group workers --remove 2 --apply",
          .subcommands = {
              Plain("status", "Show the groups and their nodes",
                    Joined({{kGroupFlag}, ClusterFlags(), {json}}), "--cluster prod", RunScaleStatus),
              DownSpec(), UpSpec(), AddGroupSpec(),
              Plain("delete-group", "Empty a group safely, and then delete it", RemovingFlags({kGroupFlag}),
                    "--cluster prod --group a10 --apply", RunDeleteGroup),
              Plain("replace", "Have HyperPod replace nodes once their jobs have ended",
                    ChangingFlags({kNodesFlag}), "--nodes ip-10-1-5-52 --apply", RunScaleReplace),
              Plain("reboot", "Have HyperPod reboot nodes once their jobs have ended",
                    ChangingFlags({kNodesFlag}), "--nodes ip-10-1-5-52 --apply", RunScaleReboot),
              Plain("resume", "Finish an operation that was cut off, with every check repeated",
                    ActingFlags(), "--cluster prod", RunScaleResume),
              Plain("abort", "Undo an operation that was cut off, as far as that is safe", ActingFlags(),
                    "--cluster prod", RunScaleAbort),
              Plain("history", "Show who removed what, when and why",
                    Joined({ClusterFlags(), {json, {"csv", "", "Print CSV"}}}), "--cluster prod",
                    RunScaleHistory),
              Plain("reset-breaker", "Let the server's policy remove nodes again",
                    Joined({ClusterFlags(), {json}}), "--data /var/lib/fleetlens", RunResetBreaker)}};
}

}  // namespace fleetlens
