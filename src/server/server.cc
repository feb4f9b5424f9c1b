#include "server/server.h"

#include <unistd.h>

#include <filesystem>

#include "alert/wording.h"
#include "backup/daily.h"
#include "base/periodic.h"
#include "base/process.h"
#include "base/text.h"
#include "server/api/admission.h"
#include "server/api/routes.h"
#include "server/kubernetes_poller.h"
#include "server/metrics/server_metrics.h"
#include "slurm/munge_socket.h"
#include "store/prometheus/prometheus_source.h"

namespace fleetlens {
namespace {

constexpr Duration kSyncPeriod = 500ms;
constexpr Duration kLongestBookkeepingPeriod = 5s;
constexpr int kPollsToAwsPoll = 4;
constexpr int kPollsToJudgement = 2;
constexpr int kReadingThreads = 6;  // More than cores, since some wait for CloudWatch.
constexpr int64_t kLargestBody = 16 * kMiB;

Duration FollowingPeriod(const ServerOptions& options) {
  return std::min(options.interval, PrometheusSource::kLongestPeriod);
}

// Left alone, alerts link to the root of plain HTTP.
AlertOptions WithLinksToServer(const ServerOptions& options) {
  AlertOptions alerts = options.alerts;
  if (alerts.external_url.empty() && (options.tls.enabled() || !options.access.base_path.empty())) {
    const std::string plain = PublicUrl("", options.listen, ShortHostName());
    alerts.external_url =
        fmt::format("{}://{}{}", options.tls.scheme(), Cut(plain, "://").second, options.access.base_path);
  }
  return alerts;
}

Status CheckScheduler(const ServerOptions& options) {
  const KubernetesOptions& kubernetes = options.kubernetes;
  if (!kubernetes.context.empty() && kubernetes.kubeconfig.empty())
    return Invalid("--kube-context chooses from a file; name that with --kubeconfig");
  if (!kubernetes.enabled()) return {};
  if (!options.slurm.client.conf_path.empty())
    return Invalid("a server follows Kubernetes or Slurm; run one for each, with its own --data");
  if (options.scaling.policy.mode != scale::Mode::kOff)
    return Invalid(
        "scaling is only for Slurm clusters; remove 'scaling:', and use Karpenter or the Cluster Autoscaler");
  return {};
}

// SQLite takes an empty file for a new database, and deletes its log. But a first start that was cut short
// leaves one too, with nothing beside it.
Status CheckNotEmptied(const std::string& folder) {
  const std::string ledger = JoinPath(folder, "ledger.db");
  const bool was_used = PathExists(JoinPath(folder, "series")) || FileSize(ledger + "-wal") > 0;
  if (FileSize(ledger) != 0 || !was_used) return {};
  return Fail(ErrorCode::kFailed,
              "{} is empty, though the folder has been in use; restore a backup, or move it away to start a "
              "new ledger",
              ledger);
}

}  // namespace

Server::Server(ServerOptions options) : options_(std::move(options)) {}

Status Server::OpenSeries(Time now) {
  if (!options_.prometheus.enabled()) {
    ASSIGN_OR_RETURN(store_, SeriesStore::Open(JoinPath(options_.data_folder, "series"), now));
    series_ = store_.get();
    return {};
  }
  ASSIGN_OR_RETURN(querier_, QueryClient::Open(options_.prometheus));
  ASSIGN_OR_RETURN(const auto noted_until, ledger_->Read(Bookkeeper::NotedUntil));
  prometheus_ = std::make_unique<PrometheusSource>(
      *querier_, PrometheusSource::Options{.period = FollowingPeriod(options_), .noted_until = noted_until});
  series_ = prometheus_.get();
  return {};
}

Status Server::OpenScheduler() {
  if (options_.make_scheduler) {
    scheduler_ = options_.make_scheduler(*ledger_);
  } else if (options_.kubernetes.enabled()) {
    ASSIGN_OR_RETURN(scheduler_, OpenKubernetes(options_.kubernetes, options_.slurm.cluster, *ledger_));
  } else {
    scheduler_ = std::make_unique<SlurmPoller>(options_.slurm, *ledger_);
  }
  return {};
}

Status Server::OpenDataFolder(Time now) {
  const std::string& folder = options_.data_folder;
  if (!options_.make_scheduler && PathExists(JoinPath(folder, kSimulatedMarker))) {
    return Invalid("{} holds the demo's simulated data; choose another folder with --data", folder);
  }
  if (const Status created = CreateFolders(folder); !created) {
    return Fail(created.error().code, "{}; choose another with --data", created.error().message);
  }
  auto lock = LockFile(JoinPath(folder, "server.lock"));
  if (!lock && lock.error().code == ErrorCode::kInUse) {
    return Fail(ErrorCode::kInUse, "another server is using {}; stop it, or give this one its own --data",
                folder);
  }
  if (!lock) return Fail(lock.error().code, "{}; choose another folder with --data", lock.error().message);
  lock_ = *std::move(lock);
  std::error_code unknown;
  absolute_folder_ = std::filesystem::absolute(folder, unknown);
  RETURN_IF_ERROR(CheckNotEmptied(folder));
  ASSIGN_OR_RETURN(ledger_, Ledger::Open(JoinPath(folder, "ledger.db")));
  ASSIGN_OR_RETURN(backups_, backup::Daily::Open(options_.backups, folder, *ledger_));
  RETURN_IF_ERROR(OpenSeries(now));
  ASSIGN_OR_RETURN(outputs_, Outputs::Open(options_.outputs, folder));
  const Site site{options_.listen, ShortHostName(), options_.access.host_names, options_.alerts.external_url};
  ASSIGN_OR_RETURN(access_, Access::Open(folder, options_.access, site));
  return {};
}

Result<std::unique_ptr<Server>> Server::Open(ServerOptions options, Time now) {
  RETURN_IF_ERROR(CheckScheduler(options));
  RETURN_IF_ERROR(CheckAccessOptions(options.access, options.listen.host));
  if (options.access.munge && options.access.munge_socket.empty())
    options.access.munge_socket = slurm::FindMungeSocket(options.slurm.client.conf_path);
  std::unique_ptr<Server> server(new Server(std::move(options)));
  const ServerOptions& chosen = server->options_;
  RETURN_IF_ERROR(server->OpenDataFolder(now));
  Ledger& ledger = *server->ledger_;
  SeriesFeed& series = *server->series_;
  ASSIGN_OR_RETURN(server->cloud_, Cloud::Open(chosen.cloud, chosen.data_folder, ledger, now));
  ASSIGN_OR_RETURN(server->alerter_, Alerter::Open(WithLinksToServer(chosen), ledger));
  RETURN_IF_ERROR(server->OpenScheduler());
  server->receiver_.emplace(server->store_.get());
  server->scaling_.emplace(chosen.scaling,
                           scale::SiteOptions{.cluster = chosen.cloud.hyperpod_cluster,
                                              .resource_config = chosen.cloud.hyperpod_config,
                                              .aws = chosen.cloud.aws,
                                              .slurm = chosen.slurm.client},
                           chosen.data_folder, ledger, series);

  Verdicts& verdicts = server->verdicts_.emplace(ledger, series, *server->scheduler_, *server->alerter_,
                                                 std::bind_front(&Outputs::status, server->outputs_.get()),
                                                 std::bind_front(&Receiver::clocks, &*server->receiver_),
                                                 chosen.findings, chosen.interval * kPollsToJudgement, now);
  WasteAccountant& accountant = server->accountant_.emplace(ledger, series, chosen.findings.runs);
  LoadHistorian& historian = server->historian_.emplace(ledger, series);
  std::vector<Duty> duties{{"judging runs and nodes", std::bind_front(&Verdicts::Judge, &verdicts)},
                           {"accounting for waste", std::bind_front(&WasteAccountant::Account, &accountant),
                            std::bind_front(&WasteAccountant::NoteChanges, &accountant)},
                           {"recording the cluster's load",
                            std::bind_front(&LoadHistorian::Record, &historian), LoadHistorian::NoteChanges}};
  if (server->store_) {
    server->bookkeeper_.emplace(ledger, *server->store_, chosen.retention, std::move(duties));
  } else {
    server->bookkeeper_.emplace(ledger, series, std::move(duties));
  }
  return server;
}

void Server::CatchUp(Time now) {
  while (!bookkeeper_->Tend(now)) {
  }
}

HttpResponse Server::Answer(const HttpRequest& request, Time now) { return Route(services(), request, now); }

Services Server::services() {
  return {.ledger = *ledger_,
          .series = *series_,
          .scheduler = *scheduler_,
          .receiver = *receiver_,
          .outputs = *outputs_,
          .access = *access_,
          .cloud = *cloud_,
          .alerter = *alerter_,
          .scaling = *scaling_,
          .bookkeeper = *bookkeeper_,
          .ledger_metrics = ledger_metrics_,
          .backups = *backups_,
          .data_folder = absolute_folder_};
}

Status Server::SyncAll() {
  const Status queues = outputs_->Sync();
  if (store_) RETURN_IF_ERROR(store_->Sync());
  return queues;
}

void Server::PublishMetrics(Time now) {
  MetricSet metrics;
  CollectServerMetrics(services(), now, metrics);
  outputs_->Publish(metrics, scheduler_->status().cluster, now);
}

Status Server::Serve() {
  // So that the first report has what was replayed. If this fails, so does the first round, which says why.
  (void)bookkeeper_->NoteNewSamples();
  receiver_->StartForwarding(*outputs_);
  // So that a flood of logins leaves the samples their threads.
  const int login_threads = options_.access.htpasswd.empty() ? 0 : Access::kMostPasswordChecks;
  const HttpServer::Options http{.address = options_.listen,
                                 .reading_threads = kReadingThreads,
                                 .writing_threads = 2 + login_threads,
                                 .largest_body = kLargestBody,
                                 .admission = ServerAdmission(*access_),
                                 .tls = options_.tls,
                                 .is_quick = std::bind_front(IsQuick, services())};
  ASSIGN_OR_RETURN(http_, HttpServer::Start(http, [services = services()](const HttpRequest& request) {
                     return Route(services, request, Now());
                   }));
  access_->SetPort(address().port);
  LogInfo("server listening on {}, with its data in {}", FormatListenAddress(address()),
          options_.data_folder);
  if (!IsLoopback(options_.listen.host) && !options_.tls.enabled() && !options_.access.htpasswd.empty())
    LogWarning(
        "passwords cross the network unencrypted, unless a proxy adds TLS; --tls-cert and --tls-key add it "
        "here");
  if (scheduler_->status().private_data && geteuid() != 0) {
    LogWarning(
        "Slurm has PrivateData, so only this user's jobs are seen unless it is SlurmUser or a Slurm "
        "operator");
  }
  StartThreads();
  return {};
}

void Server::StartThreads() {
  const auto every = [this](Duration period, auto task) {
    threads_.push_back(RunPeriodically(period, [task](const std::stop_token& stop) { task(Now(), stop); }));
  };
  const Duration interval = options_.interval;
  every(interval, std::bind_front(&Scheduler::Poll, scheduler_.get()));
  every(std::min(interval, kLongestBookkeepingPeriod), std::bind_front(&Bookkeeper::Tend, &*bookkeeper_));
  every(interval, std::bind_front(&Cloud::ReadLocalFiles, cloud_.get()));
  every(interval * kPollsToAwsPoll, std::bind_front(&Cloud::AskAws, cloud_.get()));
  threads_.push_back(RunPeriodically(
      kSyncPeriod, [this, log = OutcomeLog("syncing samples")](const std::stop_token&) mutable {
        log.Report(SyncAll());
      }));
  every(interval, [this](Time, const std::stop_token&) { scaling_->FollowJournals(); });
  every(options_.scaling.interval,
        [this](Time, const std::stop_token& stop) { scaling_->RunPolicy(*cloud_->prices(), stop); });
  if (!options_.cloud.fsx_ids.empty())
    every(options_.cloud.fsx_interval, std::bind_front(&Cloud::AskFsx, cloud_.get()));
  if (backups_->status().enabled)
    every(backups_->period(), std::bind_front(&backup::Daily::Tend, backups_.get()));
  if (prometheus_) {
    threads_.push_back(
        RunPeriodically(FollowingPeriod(options_),
                        [this, log = OutcomeLog("following series")](const std::stop_token& stop) mutable {
                          const Status polled = prometheus_->Poll(stop);
                          if (!stop.stop_requested()) log.Report(polled);
                        }));
  }
  if (outputs_->publishes())
    every(interval, [this](Time now, const std::stop_token&) { PublishMetrics(now); });
  alerter_->StartSending(address());
}

Server::~Server() {
  if (!http_) return;
  for (std::jthread& thread : threads_) thread.request_stop();
  if (querier_) querier_->Close();
  http_.reset();
  threads_.clear();
  if (const Status saved = bookkeeper_->Checkpoint(Now()); !saved) {
    LogWarning("{}; the newest samples stay in the log, and are read from there at the next start",
               saved.error().message);
  }
}

}  // namespace fleetlens
