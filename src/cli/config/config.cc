#include "cli/config/config.h"

#include <algorithm>

#include "aws/local_cluster.h"
#include "base/bytes.h"
#include "base/own_program.h"
#include "base/process.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/commands.h"
#include "cli/config/access_settings.h"
#include "cli/config/backup_settings.h"
#include "cli/config/cloudwatch_settings.h"
#include "cli/config/keys.h"
#include "cli/config/kubernetes_settings.h"
#include "cli/config/prometheus_settings.h"
#include "cli/config/remote_settings.h"
#include "cli/config/scaling_settings.h"
#include "cli/config/sections.h"
#include "cli/config/target_settings.h"
#include "collect/nvidia/driver_root.h"
#include "net/http_client.h"
#include "prom/exposition_parser.h"

namespace fleetlens {
namespace {

Result<Duration> ParseInterval(std::string_view text) {
  ASSIGN_OR_RETURN(const Duration interval, ParseDuration(text));
  if (interval < 100ms || interval > 5min) return Invalid("'{}' is not between 100ms and 5m", text);
  return interval;
}

Result<Duration> ParseRetention(std::string_view text) {
  ASSIGN_OR_RETURN(const Duration age, ParseDuration(text));
  if (age < kShortestRetention) {
    return Invalid("'{}' is less than the {} that summarising needs", text,
                   FormatDuration(kShortestRetention));
  }
  return age;
}

Result<int64_t> ParseSpace(std::string_view text) {
  ASSIGN_OR_RETURN(const int64_t bytes, ParseBytes(text));
  if (bytes < kMiB) return Invalid("'{}' is less than 1MiB; give a unit, as in 20GiB", text);
  return bytes;
}

Result<std::string> ParseExporterUrl(std::string_view text) {
  RETURN_IF_ERROR(ParseUrl(std::string(text)));
  return std::string(text);
}

Result<NameValuePairs::value_type> ParseLabel(std::string_view text) {
  const auto [name, value] = Cut(text, "=");
  if (!IsLabelName(name) || value.empty() || !IsValidUtf8(value))
    return Invalid("'{}' is not a label like team=vision", text);
  if (name == "node" || name == "cluster") return Invalid("set that label with --node or --cluster-name");
  return NameValuePairs::value_type(name, value);
}

const Flag kDataFlag{"data", "DIR",
                     "Keep state here (default /var/lib/fleetlens; not as root, ~/.local/state/fleetlens)"};
const Flag kClusterFlag{"cluster-name", "NAME", "The cluster's name (default Slurm's)"};
const Flag kSlurmConfFlag{"slurm-conf", "FILE",
                          "Slurm's slurm.conf (default $SLURM_CONF, or the usual places)"};
const Flag kQueueSizeFlag{"queue-size", "SIZE",
                          "The disk that unsent samples may take for each target (default 256MiB)"};
const Flag kIntervalFlag{"interval", "TIME",
                         "How often the agent samples and the server polls (default 15s)"};

std::vector<Setting> ServerSettings(ServerOptions& server) {
  slurm::Client::Options& slurm = server.slurm.client;
  CloudOptions& cloud = server.cloud;
  std::vector<Setting> settings = {
      ScalarSetting({"listen", "ADDR", "The server's address (default 127.0.0.1:8470)"}, server.listen,
                    ParseListenAddress),
      ScalarSetting(kDataFlag, server.data_folder, ParseText),
      ScalarSetting(kIntervalFlag, server.interval, ParseInterval),
      ScalarSetting(kClusterFlag, server.slurm.cluster, ParseText),
      ScalarSetting({"retention", "TIME", "Keep series this long (default 30d); summaries stay for good"},
                    server.retention.age, ParseRetention),
      ScalarSetting({"retention-size", "SIZE", "Keep no more series than this (default 10GiB)"},
                    server.retention.bytes, ParseSpace),
      ScalarSetting(kQueueSizeFlag, server.outputs.queue.disk_bytes, ParseSpace),
      ScalarSetting(kSlurmConfFlag, slurm.conf_path, ParseText),
      ScalarSetting(
          {"slurm-bin", "DIR", "Where squeue and its kin are (default the PATH, or the usual places)"},
          slurm.bin_folder, ParseText),
      ScalarSetting({"slurm-json", "BOOL", "Ask Slurm for JSON where it has it (default true)"}, slurm.json,
                    ParseSwitch),
      ListSetting(
          {"logs", "PATH",
           "Follow these logs or folders (default ParallelCluster's and slurmctld's); may be repeated"},
          cloud.logs, ParseText),
      ScalarSetting({"follow-logs", "BOOL", "Follow logs at all (default true)"}, cloud.follow_logs,
                    ParseSwitch),
      ScalarSetting({"timezone", "ZONE", "The logs' time zone (default what they reveal, or this machine's)"},
                    cloud.zone, TimeZone::Parse),
      ScalarSetting(
          {"hyperpod-config", "FILE", "HyperPod's resource_config.json (default the one on this node)"},
          cloud.hyperpod_config, ParseText),
      ScalarSetting({"hyperpod-cluster", "NAME",
                     "Ask the HyperPod API about this cluster (default the one of that file)"},
                    cloud.hyperpod_cluster, ParseText),
      ScalarSetting({"prices", "FILE", "A CSV of instance types and their prices an hour"}, cloud.prices_file,
                    ParseText),
      ScalarSetting({"pricing-api", "", "Fetch list prices from AWS"}, cloud.pricing_api, ParseSwitch),
      ScalarSetting({"cloudwatch", "BOOL",
                     "Ask CloudWatch about instances that had no agent (default true, given a region)"},
                    cloud.cloudwatch, ParseSwitch),
      ScalarSetting(kAwsRegionFlag, cloud.aws.region, ParseText),
      ScalarSetting(kAwsProfileFlag, cloud.aws.profile, ParseText),
  };
  std::ranges::move(BackupSettings(server.backups), std::back_inserter(settings));
  std::ranges::move(AccessSettings(server.access), std::back_inserter(settings));
  std::ranges::move(TlsSettings(server.tls), std::back_inserter(settings));
  std::ranges::move(KubernetesSettings(server), std::back_inserter(settings));
  std::ranges::move(PrometheusSettings(server.prometheus), std::back_inserter(settings));
  std::ranges::move(CloudWatchSettings(server.outputs.cloudwatch), std::back_inserter(settings));
  std::ranges::move(FsxSettings(cloud), std::back_inserter(settings));
  std::ranges::move(AlertSettings(server.alerts), std::back_inserter(settings));
  return settings;
}

std::vector<Setting> FindingSettings(FindingOptions& findings) {
  std::vector<Setting> settings = PolicySettings(findings.policy);
  std::ranges::move(RunRuleSettings(findings.runs), std::back_inserter(settings));
  std::ranges::move(NodeRuleSettings(findings.nodes), std::back_inserter(settings));
  return settings;
}

std::vector<Setting> AgentSettings(Config& config) {
  AgentOptions& agent = config.agent;
  CollectOptions& collect = agent.collect;
  Roots& roots = collect.roots;
  std::vector<Setting> settings = {
      ScalarSetting({"listen", "ADDR", "The address of /metrics (default :9470)"}, agent.listen,
                    ParseListenAddress),
      PushSetting(agent.push),
      ScalarSetting({"token-file", "FILE", "The token for the one URL of --push"}, config.token_file,
                    ParseText),
      ScalarSetting({"ca-file", "FILE", "Trust these authorities for --push (default the system's)"},
                    config.ca_file, ParseCaFile),
      ScalarSetting({"tls-cert", "FILE", "Speak HTTPS, with this PEM certificate and its chain"},
                    agent.tls.certificate, ParseText),
      ScalarSetting({"tls-key", "FILE", "The certificate's private key"}, agent.tls.key, ParseText),
      ScalarSetting(kDataFlag, agent.data_folder, ParseText),
      ScalarSetting(kIntervalFlag, agent.interval, ParseInterval),
      ScalarSetting({"node", "NAME", "This node's name in Slurm or Kubernetes (default the short host name)"},
                    agent.collect.node, ParseText),
      ScalarSetting(kClusterFlag, agent.cluster, ParseText),
      ScalarSetting(kQueueSizeFlag, agent.queue.disk_bytes, ParseSpace),
      ScalarSetting({"once", "", "Print one scrape and exit"}, config.once, ParseSwitch),
      ScalarSetting({"procfs", "DIR", "Default /proc"}, roots.procfs, ParseText),
      ScalarSetting({"sysfs", "DIR", "Default /sys"}, roots.sysfs, ParseText),
      ScalarSetting({"cgroupfs", "DIR", "Default /sys/fs/cgroup"}, roots.cgroupfs, ParseText),
      ScalarSetting({"rootfs", "DIR", "Where the host's root is mounted (default /)"}, roots.rootfs,
                    ParseText),
      ScalarSetting(kSlurmConfFlag, collect.slurm_conf, ParseText),
      ScalarSetting(
          {"kubelet-socket", "FILE",
           "The kubelet's pod-resources socket, used once it is there (default in /var/lib/kubelet)"},
          collect.kubelet.socket, ParseText),
      NamesSetting({"enable", "NAMES", "Switch these collectors on"}, collect.enabled),
      NamesSetting({"disable", "NAMES", "Switch these collectors off; 'all' leaves only those of --enable"},
                   collect.disabled),
      ScalarSetting({"textfile-dir", "DIR", "Pass on the *.prom files of this folder"},
                    collect.textfile_folder, ParseText),
      ListSetting({"exporter", "URL", "Pass on the metrics of this exporter on the node; may be repeated"},
                  collect.exporters, ParseExporterUrl),
      ListSetting({"allow", "PATTERN", "Export only series like this, as in 'node_cpu_.*'; may be repeated"},
                  agent.filter.allow, SeriesPattern::Parse),
      ListSetting({"deny", "PATTERN",
                   "Do not export series like this, as in '{device=~\"veth.*\"}'; may be repeated"},
                  agent.filter.deny, SeriesPattern::Parse),
      ListSetting({"label", "NAME=VALUE", "Add this label to every series; may be repeated"}, agent.labels,
                  ParseLabel),
      ScalarSetting({"nvidia-driver-root", "DIR", "Look for NVML in the library folders below this first"},
                    config.nvidia_driver_root, ParseText),
      ScalarSetting({"nvidia-counters", "FILE", "A counters CSV of dcgm-exporter's"},
                    collect.nvidia.counters_file, ParseText),
      ScalarSetting({"hpc-job-labels", "", "Repeat each GPU series for each job on it, with hpc_job"},
                    collect.nvidia.hpc_job_labels, ParseSwitch),
      ScalarSetting({"kernel-log", "FILE", "Where Xids are read (default /dev/kmsg)"},
                    collect.nvidia.kernel_log, ParseText),
      ScalarSetting(
          {"neuron-input", "FILE", "Read neuron-monitor's reports from here, or - for standard input"},
          collect.neuron.input, ParseText),
      ScalarSetting(
          {"neuron-config", "FILE", "A config file of neuron-monitor's, which selects what is exported"},
          collect.neuron.config_file, ParseText),
      ScalarSetting(
          {"neuron-monitor", "FILE", "The program to run (default the PATH's, or /opt/aws/neuron/bin's)"},
          collect.neuron.monitor, ParseText),
      ScalarSetting(kAwsRegionFlag, config.agent_aws.region, ParseText),
      ScalarSetting(kAwsProfileFlag, config.agent_aws.profile, ParseText),
  };
  std::ranges::move(CloudWatchSettings(agent.cloudwatch), std::back_inserter(settings));
  return settings;
}

// As flags. Where the server and the agent have one of the same name, it sets both.
std::vector<Setting> SettingsOf(Program program, Config& config) {
  if (program == Program::kAgent) return AgentSettings(config);
  std::vector<Setting> settings = ServerSettings(config.server);
  if (program == Program::kServer) return settings;
  for (Setting& setting : AgentSettings(config)) {
    if (setting.flag.name == "listen") {
      setting.flag = {"agent-listen", "ADDR", "The address of the agent's /metrics (default 127.0.0.1:9470)"};
    }
    settings.push_back(std::move(setting));
  }
  return settings;
}

Status AssignToken(Config& config) {
  std::vector<PushTarget>& targets = config.agent.push;
  if (config.token_file.empty()) return {};
  if (targets.size() == 1) {
    targets.front().remote.token_file = config.token_file;
    return {};
  }
  if (targets.empty()) return Invalid("--token-file is for the URL of --push, and there is none");
  return Invalid(
      "--token-file would send one token to {} URLs; give each its own token_file under 'push:' in --config",
      targets.size());
}

// The `remote_write` blocks of a file.
struct WriteBlocks {
  std::vector<PushTarget> server;
  std::vector<PushTarget> agent;
  std::vector<PushTarget> top;
  bool has_server_section = false;
};

// The block of a program that does not run is passed over: it may name files that only another machine has.
Setting ProgramSection(std::string name, std::vector<Setting> settings, std::vector<PushTarget>& targets,
                       bool runs) {
  settings.push_back(RemoteWriteSetting(targets));
  if (!runs) settings.back().set = [](const YamlNode&) { return Status(); };
  return Section(std::move(name), std::move(settings));
}

Status ApplyConfigFile(Program program, const std::string& path, Config& config, WriteBlocks& blocks) {
  Setting server =
      ProgramSection("server", ServerSettings(config.server), blocks.server, program != Program::kAgent);
  server.set = [&blocks, set = server.set](const YamlNode& map) {
    blocks.has_server_section = true;
    return set(map);
  };
  const std::vector<Setting> sections = {
      server, ProgramSection("agent", AgentSettings(config), blocks.agent, program != Program::kServer),
      ScalingSection(config.server.scaling), Section("findings", FindingSettings(config.server.findings)),
      RemoteWriteSetting(blocks.top)};
  RETURN_IF_ERROR(ApplyFile(sections, path));
  if (const Status rules = CheckRunRules(config.server.findings.runs); !rules)
    return Wrap(path, rules.error());
  return {};
}

// --token-file and --ca-file are for --push alone, so the blocks join it only after those.
Status GatherTargets(Program program, WriteBlocks blocks, Config& config) {
  std::vector<PushTarget>& of_agent = config.agent.push;
  std::vector<PushTarget>& of_server = config.server.outputs.remote_write;
  if (program != Program::kServer) RETURN_IF_ERROR(AssignToken(config));
  for (PushTarget& target : of_agent) {
    if (target.remote.ca_file.empty()) target.remote.ca_file = config.ca_file;
  }
  if (program == Program::kAgent && !blocks.top.empty() && blocks.has_server_section && !of_agent.empty()) {
    return Invalid(
        "both the server and the agent would take the remote_write at the top of the config, and each sample "
        "would arrive twice; indent it under 'server:' or under 'agent:'");
  }
  of_server = std::move(blocks.server);
  std::ranges::move(blocks.agent, std::back_inserter(of_agent));
  std::ranges::move(blocks.top, std::back_inserter(program == Program::kAgent ? of_agent : of_server));
  return {};
}

bool IsOwnAddress(const Url& url, const ListenAddress& listen) {
  const bool on_loopback = IsLoopback(url.host) && IsLoopback(LocallyReachable(listen).host);
  const bool by_name = Cut(url.host, ".").first == ShortHostName() && !IsLoopback(listen.host);
  return url.port == std::to_string(listen.port) && (on_loopback || by_name || url.host == listen.host);
}

Status CheckForwarding(Program program, Config& config) {
  ServerOptions& server = config.server;
  std::vector<PushTarget>& targets = server.outputs.remote_write;
  RETURN_IF_ERROR(CheckTargets(targets));
  for (const PushTarget& target : targets) {
    ASSIGN_OR_RETURN(const Url url, ParseUrl(target.remote.url));
    if (IsOwnAddress(url, server.listen))
      return Invalid("remote_write: {} is this server itself; remove that target", WithoutQuery(url.display));
    const auto is_same = [&](const PushTarget& other) {
      return other.remote.url == target.remote.url && other.name == target.name;
    };
    if (program == Program::kBoth && std::ranges::any_of(config.agent.push, is_same)) {
      return Invalid(
          "both the agent and the server would send each sample to {}; keep the server's target alone",
          WithoutQuery(url.display));
    }
  }

  const Remote& source = server.prometheus.remote;
  if (source.url.empty()) return {};
  if (const Status fits = CheckRemote(source); !fits) return Wrap("prometheus", fits.error());
  ASSIGN_OR_RETURN(const Url queried, ParseUrl(source.url));
  std::ranges::stable_partition(targets, [&](const PushTarget& target) {
    return ParseUrl(target.remote.url).value_or(Url{}).display.starts_with(WithoutQuery(queried.display));
  });
  server.outputs.first_is_store = true;
  return {};
}

void SpreadAwsDefaults(Program program, Config& config) {
  ServerOptions& server = config.server;
  InheritAws(server.prometheus.remote, server.cloud.aws);
  InheritAws(server.outputs.cloudwatch.aws, server.cloud.aws);
  InheritAws(server.backups.aws, server.cloud.aws);
  if (!server.backups.folder.empty())
    server.backups.aws.fallback_region = aws::LocalRegion(aws::ResourceConfigPath());
  for (PushTarget& target : server.outputs.remote_write) InheritAws(target.remote, server.cloud.aws);

  config.agent_aws.environment = server.cloud.aws.environment;
  if (program == Program::kBoth) InheritAws(config.agent_aws, server.cloud.aws);
  InheritAws(config.agent.cloudwatch.aws, config.agent_aws);
  for (PushTarget& target : config.agent.push) InheritAws(target.remote, config.agent_aws);

  for (cloudwatch::Options* output : {&server.outputs.cloudwatch, &config.agent.cloudwatch}) {
    if (output->enabled()) output->aws.fallback_region = aws::LocalRegion(aws::ResourceConfigPath());
  }
}

// The collectors' options that follow from other settings.
void FitCollecting(Config& config) {
  CollectOptions& collect = config.agent.collect;
  collect.data_folder = config.once ? "" : config.agent.data_folder;
  collect.neuron.read_to_end = collect.kubelet.wait_for_answer = config.once;
  collect.kubelet.period = std::min(collect.kubelet.period, config.agent.interval);
  if (config.nvidia_driver_root.empty()) return;
  std::vector<std::string>& environment = collect.nvml_helper.environment;
  environment.insert(environment.begin(),
                     fmt::format("{}={}", kDriverRootVariable, config.nvidia_driver_root));
}

// A tree that is not there is a slip, and would otherwise look like a machine with nothing on it.
Status CheckRoots(const Roots& roots) {
  const Roots usual;
  for (const auto& [flag, root] : {std::pair{"--procfs", &Roots::procfs},
                                   {"--sysfs", &Roots::sysfs},
                                   {"--cgroupfs", &Roots::cgroupfs},
                                   {"--rootfs", &Roots::rootfs}}) {
    if (roots.*root != usual.*root && !ListFolder(roots.*root)) {
      return Invalid("{}: '{}' is not a folder that can be read", flag, roots.*root);
    }
  }
  return {};
}

}  // namespace

std::vector<Flag> FlagsOf(Program program) {
  std::vector<Flag> flags = {{"config", "FILE", "Read settings from this YAML file; flags override it"}};
  Config unused;
  for (const Setting& setting : SettingsOf(program, unused)) {
    if (setting.flag.help.empty()) continue;
    if (std::ranges::find(flags, setting.flag.name, &Flag::name) == flags.end())
      flags.push_back(setting.flag);
  }
  return flags;
}

std::vector<std::string> ProgramKeys() {
  std::vector<std::string> keys = {"server.remote_write", "agent.remote_write"};
  const auto add = [&](std::string_view section, const std::vector<Setting>& settings) {
    for (const Setting& setting : settings)
      keys.push_back(fmt::format("{}.{}", section, ReplaceAll(setting.flag.name, "-", "_")));
  };
  Config unused;
  add("server", ServerSettings(unused.server));
  add("agent", AgentSettings(unused));
  return keys;
}

Result<Config> LoadConfig(Program program, const Arguments& arguments) {
  Config config;
  config.server.data_folder = DefaultDataFolder();
  config.server.cloud.aws.environment = Environment();
  config.agent.collect.node = ShortHostName();
  config.agent.collect.nvml_helper = {OwnProgramWith(std::string(kNvmlHelperCommand)), Environment()};
  config.agent.collect.kubelet.socket = kube::kUsualKubeletSocket;
  if (program == Program::kBoth) config.agent.listen.host = "127.0.0.1";

  WriteBlocks blocks;
  if (arguments.Has("config"))
    RETURN_IF_ERROR(ApplyConfigFile(program, arguments.Value("config"), config, blocks));
  RETURN_IF_ERROR(ApplyFlags(SettingsOf(program, config), arguments));
  RETURN_IF_ERROR(GatherTargets(program, std::move(blocks), config));
  SpreadAwsDefaults(program, config);
  if (program != Program::kAgent) RETURN_IF_ERROR(CheckForwarding(program, config));
  if (program == Program::kServer) return config;

  if (program == Program::kBoth)
    cloudwatch::ShareCap(config.agent.cloudwatch, config.server.outputs.cloudwatch);
  if (config.agent.data_folder.empty()) {
    config.agent.data_folder = program == Program::kBoth ? config.server.data_folder : DefaultDataFolder();
  }
  FitCollecting(config);
  RETURN_IF_ERROR(CheckTargets(config.agent.push));
  RETURN_IF_ERROR(CheckRoots(config.agent.collect.roots));
  return config;
}

}  // namespace fleetlens
