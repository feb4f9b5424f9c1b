#include "cli/doctor_survey.h"

#include <algorithm>
#include <array>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/config/setting.h"
#include "slurm/conf.h"

namespace fleetlens {
namespace {

constexpr doctor::Topic kConfigTopic{"config"};
constexpr std::string_view kInstalledConfig = "etc/fleetlens/fleetlens.yaml";
constexpr auto kPlaceNames = std::to_array<std::string_view>({"server", "agent", "client"});
constexpr auto kBorrowedFlags =
    std::to_array<std::string_view>({"data", "node", "procfs", "sysfs", "cgroupfs", "rootfs", "slurm-conf",
                                     "slurm-bin", "nvidia-driver-root", "neuron-monitor", "kubelet-socket"});

// Without the client's flags, two of which have the names of the agent's.
Result<Config> LoadWithFile(Program program, const Arguments& arguments, const std::string& path) {
  Arguments own;
  for (const std::string_view name : kBorrowedFlags) {
    if (arguments.Has(name)) own.flags[std::string(name)] = arguments.Values(name);
  }
  if (!path.empty()) own.flags["config"] = {path};
  return LoadConfig(program, own);
}

Result<std::vector<std::string>> NamedPlaces(const Arguments& arguments) {
  std::vector<std::string> names;
  const std::vector<Setting> settings = {NamesSetting({"for", "PARTS", "-"}, names)};
  RETURN_IF_ERROR(ApplyFlags(settings, arguments));
  for (std::string& name : names) {
    name = ToLower(name);
    if (std::ranges::count(kPlaceNames, name) == 0)
      return Invalid("--for: there is no part '{}'; {}", name, Suggest(name, kPlaceNames));
  }
  return names;
}

// The config file, and what each of the two programs makes of it.
struct ConfigReading {
  std::string path;  // Empty if there is none.
  Result<YamlNode> tree;
  Result<Config> server;
  Result<Config> agent;

  bool HasSection(std::string_view name) const {
    return tree && std::ranges::count(tree->children, name, &YamlNode::key) > 0;
  }
};

Result<ConfigReading> ReadConfigFile(const Arguments& arguments, const std::string& rootfs) {
  ConfigReading reading{.path = arguments.Has("config") ? arguments.Value("config")
                                                        : JoinPath(rootfs, kInstalledConfig)};
  if (const Result<std::string> text = ReadTextFile(reading.path)) {
    reading.tree = ParseYaml(*text);
    if (!reading.tree) reading.tree = Wrap(reading.path, reading.tree.error());
  } else if (arguments.Has("config")) {
    return Invalid("--config: {}", text.error().message);
  } else if (text.error().code == ErrorCode::kNotFound) {
    reading.path.clear();
  } else {
    reading.tree = std::unexpected(text.error());
  }
  reading.server = LoadWithFile(Program::kServer, arguments, reading.path);
  reading.agent = LoadWithFile(Program::kAgent, arguments, reading.path);
  return reading;
}

// A part that does not run here may name files that only another machine has.
doctor::Diagnosis JudgeConfig(const ConfigReading& reading, const doctor::Place& place) {
  const doctor::Topic topic{kConfigTopic.check, reading.path};
  if (reading.path.empty())
    return topic.Skipped(fmt::format("there is no /{}, so the defaults apply", kInstalledConfig));
  const bool needed = place.server || place.agent;
  std::optional<Error> error;
  if (place.agent && !reading.agent) error = reading.agent.error();
  if (place.server && !reading.server) error = reading.server.error();
  if (!reading.tree) error = reading.tree.error();
  if (!error) return needed ? topic.Ok("It is valid") : topic.Skipped("no service is set up on this machine");
  if (error->message.starts_with(reading.path + ": ")) error->message.erase(0, reading.path.size() + 2);
  if (!error->message.contains("Permission denied"))
    return topic.Failing(*error, "Correct it, and restart the services");
  return needed ? topic.Unchecked("this user " + error->message, "Run it as root")
                : topic.Skipped("this user may not read it, and no service is set up on this machine");
}

// The units set $FLEETLENS_DATA, which doctor is not given.
void UseUnitsFolder(std::string& folder, const Arguments& arguments, const std::string& of_unit) {
  if (folder == DefaultDataFolder() && !arguments.Has("data")) folder = of_unit;
}

bool HasQueueOf(const AgentOptions& agent) {
  const auto queues = ListFolder(JoinPath(agent.data_folder, "queues"));
  const std::string prefix = PercentEncode(agent.collect.node) + "-";
  return queues &&
         std::ranges::any_of(*queues, [&](const std::string& name) { return name.starts_with(prefix); });
}

void FindSlurmFiles(Survey& survey) {
  const std::string named =
      survey.slurm.conf_path.empty() ? survey.collect.slurm_conf : survey.slurm.conf_path;
  survey.slurm.conf_path = slurm::FindConf(named).value_or(named);
  if (survey.slurm.conf_path.empty()) return;
  const std::array names = {survey.collect.node, ShortHostName()};
  survey.slurm_files = doctor::ReadSlurmFiles(survey.slurm.conf_path, names);
}

}  // namespace

std::vector<Flag> SurveyFlags() {
  std::vector<Flag> flags = {
      {"config", "FILE", "The services' config (default /etc/fleetlens/fleetlens.yaml, if it is there)"},
      {"for", "PARTS", "What should run here: server, agent, or only a client (default what is found)"}};
  for (const Flag& flag : FlagsOf(Program::kBoth)) {
    if (std::ranges::count(kBorrowedFlags, flag.name) > 0) flags.push_back(flag);
  }
  return flags;
}

Result<Survey> SurveyMachine(const Arguments& arguments) {
  doctor::PlaceFacts facts;
  ASSIGN_OR_RETURN(facts.named, NamedPlaces(arguments));
  ASSIGN_OR_RETURN(const Config of_flags, LoadWithFile(Program::kBoth, arguments, ""));
  const std::string& rootfs = of_flags.agent.collect.roots.rootfs;
  ASSIGN_OR_RETURN(ConfigReading reading, ReadConfigFile(arguments, rootfs));

  // The package's own config has both sections, also on a login node.
  const bool chosen = arguments.Has("config");
  facts.server = {doctor::IsServiceEnabled(rootfs, "server"), chosen && reading.HasSection("server")};
  facts.agent = {doctor::IsServiceEnabled(rootfs, "agent"), chosen && reading.HasSection("agent")};
  if (reading.server) {
    std::string& folder = reading.server->server.data_folder;
    if (facts.server.enabled) UseUnitsFolder(folder, arguments, JoinPath(rootfs, "var/lib/fleetlens"));
    facts.server.has_data = PathExists(JoinPath(folder, "ledger.db"));
  }
  if (reading.agent) {
    AgentOptions& agent = reading.agent->agent;
    if (facts.agent.enabled)
      UseUnitsFolder(agent.data_folder, arguments, JoinPath(rootfs, "var/lib/fleetlens-agent"));
    facts.agent.has_data = HasQueueOf(agent);
  }

  Survey survey{.rootfs = rootfs,
                .collect = (reading.agent ? *reading.agent : of_flags).agent.collect,
                .slurm = (reading.server ? *reading.server : of_flags).server.slurm.client};
  FindSlurmFiles(survey);
  const bool listed = survey.slurm_files && *survey.slurm_files && (*survey.slurm_files)->lists_this_node;
  facts.runs_jobs = listed || doctor::LooksLikeComputeNode(survey.collect, survey.slurm.conf_path);
  survey.place = doctor::DecidePlace(facts);
  survey.config = JudgeConfig(reading, survey.place);
  if (survey.place.server && reading.server) survey.server = std::move(reading.server->server);
  if (survey.place.agent && reading.agent) survey.agent = std::move(reading.agent->agent);
  return survey;
}

}  // namespace fleetlens
