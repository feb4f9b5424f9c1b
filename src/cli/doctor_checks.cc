#include "cli/doctor_checks.h"

#include <algorithm>

#include "aws/local_cluster.h"
#include "base/file.h"
#include "cli/api_client.h"
#include "cli/generate/aws_use.h"
#include "setup/doctor/cgroups.h"
#include "setup/doctor/devices.h"
#include "setup/doctor/disk.h"
#include "setup/doctor/examination.h"
#include "setup/doctor/outputs.h"
#include "setup/doctor/permissions.h"
#include "setup/doctor/server_view.h"
#include "setup/doctor/slurm_access.h"

namespace fleetlens {
namespace {

using doctor::Diagnoses;
using doctor::Examination;
using doctor::Topic;

// A check whose call has timed out needs a moment more to end its child, and to say so itself.
constexpr Duration kTimeToTell = 3s;
constexpr std::string_view kWriteRoute = "/api/v1/write";
constexpr std::string_view kNoAgentHere =
    "no agent is set up on this machine; --for agent says that one should be";
constexpr std::string_view kNoConfig = "the config cannot be used";

bool LacksConfig(const Survey& survey) {
  return (survey.place.server && !survey.server) || (survey.place.agent && !survey.agent);
}

bool IsCollectorOn(const CollectOptions& options, std::string_view collector) {
  for (const std::string_view name : {collector, std::string_view("all")}) {
    if (std::ranges::count(options.enabled, name) > 0) return true;
    if (std::ranges::count(options.disabled, name) > 0) return false;
  }
  return true;
}

void StartCollectorChecks(const Survey& survey, Duration timeout, Examination& examination) {
  const CollectOptions& collect = survey.collect;
  const auto start = [&](Topic topic, std::string_view collector, const auto& examine) {
    if (!survey.place.agent) return examination.Add(topic.Skipped("no agent is set up on this machine"));
    if (!IsCollectorOn(collect, collector))
      return examination.Add(topic.Skipped(fmt::format("the collector {} is switched off", collector)));
    examination.Start(topic, [examine](const std::stop_token&) { return Diagnoses{examine()}; });
  };
  start(doctor::kNvidia, "nvidia",
        [=] { return doctor::JudgeNvidia(doctor::GatherNvidia(collect, timeout)); });
  start(doctor::kNeuron, "neuron",
        [=] { return doctor::JudgeNeuron(doctor::GatherNeuron(collect, timeout)); });
  start(doctor::kKubelet, "pods",
        [=] { return doctor::JudgeKubelet(doctor::GatherKubelet(collect.kubelet.socket, timeout)); });
  start(doctor::kCgroups, "jobs", [=] { return doctor::JudgeCgroups(doctor::GatherCgroups(collect)); });
}

void StartSlurmChecks(const Survey& survey, const DoctorOptions& options, Examination& examination) {
  if (!survey.slurm_files) return examination.Add(doctor::kSlurm.Skipped("this machine has no slurm.conf"));
  if (!*survey.slurm_files) {
    return examination.Add(
        doctor::kSlurm.Failing(survey.slurm_files->error(),
                               "Name a slurm.conf that can be read, with --slurm-conf or 'slurm_conf:'"));
  }
  const doctor::SlurmFiles& files = **survey.slurm_files;
  examination.Start(
      doctor::kSlurmPlugins,
      [files, here = survey.place.compute, cgroupfs = survey.collect.roots.cgroupfs](const std::stop_token&) {
        return Diagnoses{doctor::JudgeSlurmPlugins(
            files, here ? std::optional(doctor::GatherMounts(cgroupfs)) : std::nullopt)};
      });
  if (survey.place.compute && !options.ask_slurm) {
    return examination.Add(
        doctor::kSlurm.Skipped("this may be a compute node, from which only --ask-slurm sends it anything"));
  }
  slurm::Client::Options client = survey.slurm;
  client.timeout = options.timeout;
  const std::string data = survey.server ? survey.server->data_folder : "";
  examination.Start(doctor::kSlurm, [=](const std::stop_token& stop) {
    return doctor::JudgeSlurm(doctor::GatherSlurm(client, files, doctor::OwnerOf(data), stop));
  });
}

aws::ClientOptions WithoutPatience(aws::ClientOptions options, Duration timeout) {
  options.timeout = timeout;
  options.attempts = 1;
  return options;
}

void StartTargetCheck(std::string_view check, Remote remote, Duration timeout, Examination& examination) {
  if (remote.sigv4) remote.sigv4 = WithoutPatience(*remote.sigv4, timeout);
  const std::string url = doctor::ShownUrl(remote);
  examination.Start({check, url}, [=](const std::stop_token& stop) {
    const bool writes = check == doctor::kPush;
    return Diagnoses{
        doctor::JudgeTarget({check, url}, remote, writes ? "aps:RemoteWrite" : "aps:QueryMetrics",
                            (writes ? doctor::TryWrite : doctor::TryQuery)(remote, timeout, stop))};
  });
}

void StartTargetChecks(const Survey& survey, Duration timeout, Examination& examination) {
  if (survey.agent) {
    for (const PushTarget& target : survey.agent->push)
      StartTargetCheck(doctor::kPush, target.remote, timeout, examination);
  }
  if (!survey.server) return;
  for (const PushTarget& target : survey.server->outputs.remote_write)
    StartTargetCheck(doctor::kPush, target.remote, timeout, examination);
  if (survey.server->prometheus.enabled())
    StartTargetCheck(doctor::kQuery, survey.server->prometheus.remote, timeout, examination);
}

doctor::ServerFacts AskServer(ApiClient client, doctor::ServerFacts facts, Duration timeout) {
  client.set_timeout(timeout);
  facts.url = client.shown_url();
  facts.asked.from = Now();
  facts.session = client.Get("session");
  facts.asked.to = Now();
  if (facts.session) facts.status = client.Get("status");
  if (facts.session && facts.status) facts.nodes = client.Get("nodes");
  return facts;
}

Result<ApiClient> ClientAt(Arguments arguments, const std::string& url, const std::string& ca_file) {
  arguments.flags["server"] = {url};
  if (!ca_file.empty() && !arguments.Has("ca-file")) arguments.flags["ca-file"] = {ca_file};
  return ApiClient::For(arguments);
}

// A node may know of its server only as a place to push to. Prometheus has the same route.
Diagnoses ExaminePushedServer(const std::vector<PushTarget>& targets, const Arguments& arguments,
                              doctor::ServerFacts facts, Duration timeout, const std::stop_token& stop) {
  for (const PushTarget& target : targets) {
    const std::string& url = target.remote.url;
    if (!url.ends_with(kWriteRoute) || target.remote.sigv4) continue;
    if (!doctor::TryWrite(target.remote, timeout, stop).value_or(doctor::TargetAnswer()).is_fleetlens)
      continue;
    auto client = ClientAt(arguments, url.substr(0, url.size() - kWriteRoute.size()), target.remote.ca_file);
    if (!client) return {doctor::kServer.Unchecked(client.error().message)};
    facts.only_pushed = !client->has_token();
    return doctor::JudgeServer(AskServer(*std::move(client), std::move(facts), timeout));
  }
  return {
      doctor::kServer.Skipped("none is named, and none takes this node's samples", "Name it with --server")};
}

Status StartServerChecks(const Survey& survey, const Arguments& arguments, Duration timeout,
                         Examination& examination) {
  const doctor::ServerFacts facts{.is_local = survey.place.server,
                                  .slurm_here = survey.slurm_files && *survey.slurm_files};
  Result<ApiClient> client = ApiClient::For(arguments);
  if (!client) {
    if (arguments.Has("server") || arguments.Has("token-file") || arguments.Has("ca-file"))
      return std::unexpected(client.error());
    examination.Add(Topic{"client"}.Failing(client.error().message,
                                            "Correct client.yaml, and let all users read it and its files"));
    examination.Add(doctor::kServer.Unchecked("the client's settings cannot be used"));
    return {};
  }
  if (!client->named() && survey.server && !survey.server->tls.enabled()) {
    const std::string address = FormatListenAddress(LocallyReachable(survey.server->listen));
    ASSIGN_OR_RETURN(client, ClientAt(arguments, "http://" + address + survey.server->access.base_path, ""));
  } else if (!client->named() && survey.agent && !survey.place.server) {
    examination.Start(doctor::kServer, [=, targets = survey.agent->push](const std::stop_token& stop) {
      return ExaminePushedServer(targets, arguments, facts, timeout, stop);
    });
    return {};
  } else if (!client->named() && (survey.server || LacksConfig(survey))) {
    examination.Add(doctor::kServer.Unchecked(
        survey.server ? "it speaks TLS, and the name in its certificate is not known" : kNoConfig,
        "Name it with --server, or in /etc/fleetlens/client.yaml"));
    return {};
  }
  examination.Start(
      doctor::kServer,
      [facts, timeout, chosen = std::make_shared<ApiClient>(*std::move(client))](const std::stop_token&) {
        return doctor::JudgeServer(AskServer(std::move(*chosen), facts, timeout));
      });
  return {};
}

void StartAwsChecks(const Survey& survey, Duration timeout, Examination& examination) {
  bool any = false;
  const auto start_output = [&](const cloudwatch::Options& output) {
    if (!output.enabled()) return;
    any = true;
    const setup::AwsUse use{.metric_outputs = {{output.name_space, output.aws.region}}};
    examination.Start(doctor::kAws, [use, aws = WithoutPatience(output.aws, timeout)](const auto& stop) {
      return doctor::JudgeAws(doctor::GatherAws(use, false, aws, stop));
    });
  };
  if (survey.agent) start_output(survey.agent->cloudwatch);
  if (!survey.server) {
    if (!any) examination.Add(doctor::kAws.Skipped("no config of this machine turns on what uses AWS"));
    return;
  }
  start_output(survey.server->outputs.cloudwatch);
  examination.Start(doctor::kAws, [server = *survey.server, timeout, any](const std::stop_token& stop) {
    const CloudOptions& cloud = server.cloud;
    setup::AwsUse use = AwsUseOfServer(server);
    use.metric_outputs.clear();  // They have settings of their own.
    aws::ClientOptions aws = WithoutPatience(cloud.aws, timeout);
    aws.fallback_region =
        aws::LocalRegion(cloud.hyperpod_config.empty() ? aws::ResourceConfigPath() : cloud.hyperpod_config);
    const doctor::AwsFacts facts = doctor::GatherAws(use, !cloud.fsx_ids.empty(), aws, stop);
    if (any || !facts.origin || !facts.trials.empty()) return doctor::JudgeAws(facts);
    return Diagnoses{doctor::kAws.Skipped("nothing that is turned on calls AWS's APIs")};
  });
}

void StartDiskChecks(const Survey& survey, Examination& examination) {
  std::vector<doctor::DiskNeed> needs;
  if (const auto& server = survey.server) {
    const int64_t queues = std::ssize(server->outputs.remote_write) * server->outputs.queue.disk_bytes;
    const bool stores = !server->prometheus.enabled();
    needs.push_back({server->data_folder, queues + (stores ? server->retention.bytes : 0),
                     stores ? "the server's retention_size" : "the server's queue_size"});
  }
  if (const auto& agent = survey.agent) {
    const int64_t queues = std::ssize(agent->push) * agent->queue.disk_bytes;
    if (!needs.empty() && needs.front().folder == agent->data_folder) {
      needs.front().most_bytes += queues;
    } else {
      needs.push_back({agent->data_folder, queues, "the agent's queue_size"});
    }
  }
  if (needs.empty()) examination.Add(Topic{doctor::kDisk}.Skipped("no data folder is known on this machine"));
  for (const doctor::DiskNeed& need : needs) {
    examination.Start({doctor::kDisk, need.folder}, [need](const std::stop_token&) {
      return Diagnoses{doctor::JudgeDisk(need, doctor::GatherDisk(need.folder))};
    });
  }
  if (!survey.server) return;
  const std::string ledger = JoinPath(survey.server->data_folder, "ledger.db");
  examination.Start({doctor::kDisk, ledger}, [ledger, rootfs = survey.rootfs](const std::stop_token&) {
    const std::optional<int64_t> limit = doctor::ServersFileLimit(rootfs);
    return limit ? Diagnoses{doctor::JudgeLedger(ledger, FileSize(ledger), *limit)} : Diagnoses();
  });
}

// It comes after the devices, to tell whether the agent sees what doctor does.
Diagnoses ExamineAgent(const Survey& survey, const Diagnoses& devices, Duration timeout) {
  if (!survey.place.agent) return {doctor::kAgent.Skipped(kNoAgentHere)};
  if (!survey.agent) return {doctor::kAgent.Unchecked(kNoConfig)};
  std::vector<std::string> expected;
  for (const doctor::Diagnosis& device : devices) {
    if (device.state == doctor::State::kOk && device.check != doctor::kCgroups.check)
      expected.push_back(device.check == doctor::kKubelet.check ? "pods" : device.check);
  }
  const std::string url = fmt::format("{}://{}/metrics", survey.agent->tls.scheme(),
                                      FormatListenAddress(LocallyReachable(survey.agent->listen)));
  return doctor::JudgeAgent(doctor::GatherAgent(url, timeout, {}), expected);
}

}  // namespace

Result<Diagnoses> RunDoctorChecks(const Survey& survey, const Arguments& arguments,
                                  const DoctorOptions& options) {
  const Duration timeout = options.timeout;
  // Its checks are listed last, and started first so that a mistake in the flags leaves none running.
  Examination far(2 * timeout + kTimeToTell);
  RETURN_IF_ERROR(StartServerChecks(survey, arguments, timeout, far));
  StartSlurmChecks(survey, options, far);
  Examination targets(2 * timeout + kTimeToTell);
  if (LacksConfig(survey)) {
    for (const std::string_view check : {doctor::kPush, doctor::kAws.check, doctor::kDisk})
      far.Add(Topic{check}.Unchecked(kNoConfig));
  } else {
    StartAwsChecks(survey, timeout, far);
    StartDiskChecks(survey, far);
    StartTargetChecks(survey, timeout, targets);
  }
  Examination collectors(timeout + kTimeToTell);
  StartCollectorChecks(survey, timeout, collectors);

  Diagnoses all = {survey.config};
  const auto append = [&](Diagnoses more) { std::ranges::move(more, std::back_inserter(all)); };
  const Diagnoses devices = std::move(collectors).Finish();
  append(devices);
  append(ExamineAgent(survey, devices, timeout));
  append(std::move(targets).Finish());
  append(std::move(far).Finish());
  return all;
}

}  // namespace fleetlens
