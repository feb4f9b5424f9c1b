// The program on the head node: it receives samples, follows the scheduler, keeps the ledger, and answers
// questions.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "alert/alerter.h"
#include "backup/options.h"
#include "net/http_server.h"
#include "prom/query_client.h"
#include "server/access/access.h"
#include "server/bookkeeper.h"
#include "server/cloud/cloud.h"
#include "server/kubernetes_options.h"
#include "server/load_historian.h"
#include "server/metrics/ledger_metrics.h"
#include "server/outputs.h"
#include "server/receiver.h"
#include "server/scaling/scaling.h"
#include "server/slurm_poller.h"
#include "server/verdicts/verdicts.h"
#include "server/waste_accountant.h"

namespace fleetlens {

// A file of this name marks the demo's data folder, which the next demo erases and no real server may use.
constexpr std::string_view kSimulatedMarker = "SIMULATED";

namespace backup {
class Daily;
}
class PrometheusSource;
struct Services;

struct ServerOptions {
  ListenAddress listen{"127.0.0.1", 8470};
  std::string data_folder;
  Duration interval = 15s;
  Retention retention;
  backup::DailyOptions backups;
  QueryOptions prometheus;
  OutputOptions outputs;
  SlurmPoller::Options slurm;
  KubernetesOptions kubernetes;  // If enabled, in place of Slurm. The cluster's name is still `slurm`'s.
  CloudOptions cloud;
  FindingOptions findings;
  AlertOptions alerts;
  ScalingOptions scaling;
  AccessOptions access;
  TlsFiles tls;

  // If set, it is used in place of Slurm.
  std::function<std::unique_ptr<Scheduler>(Ledger&)> make_scheduler;
};

class Server {
 public:
  // Nothing runs yet. A data folder is for one server at a time.
  static Result<std::unique_ptr<Server>> Open(ServerOptions options, Time now);
  ~Server();

  // Listens, and works by the real clock until it is destroyed.
  Status Serve();
  ListenAddress address() const { return http_->address(); }

  // Before Serve, these drive it by another clock.
  Receiver& receiver() { return *receiver_; }
  Scheduler& scheduler() { return *scheduler_; }
  void CatchUp(Time now);  // Does all the bookkeeping and judging that is due.
  HttpResponse Answer(const HttpRequest& request, Time now);

 private:
  explicit Server(ServerOptions options);

  Status OpenDataFolder(Time now);
  Status OpenSeries(Time now);
  Status OpenScheduler();
  Services services();
  void StartThreads();
  Status SyncAll();
  void PublishMetrics(Time now);

  const ServerOptions options_;
  UniqueFd lock_;
  std::string absolute_folder_;
  std::unique_ptr<Ledger> ledger_;
  std::unique_ptr<backup::Daily> backups_;
  std::unique_ptr<SeriesStore> store_;  // Either this, or the next two.
  std::unique_ptr<QueryClient> querier_;
  std::unique_ptr<PrometheusSource> prometheus_;
  SeriesFeed* series_ = nullptr;
  std::unique_ptr<Outputs> outputs_;
  std::unique_ptr<Access> access_;
  std::unique_ptr<Cloud> cloud_;
  std::unique_ptr<Scheduler> scheduler_;
  std::unique_ptr<Alerter> alerter_;
  std::optional<Scaling> scaling_;
  std::optional<Receiver> receiver_;
  std::optional<Verdicts> verdicts_;
  std::optional<WasteAccountant> accountant_;
  std::optional<LoadHistorian> historian_;
  std::optional<Bookkeeper> bookkeeper_;
  LedgerMetrics ledger_metrics_;
  std::unique_ptr<HttpServer> http_;
  std::vector<std::jthread> threads_;
};

}  // namespace fleetlens
