#include "demo/demo.h"

#include <algorithm>
#include <utility>

#include "base/periodic.h"
#include "demo/history.h"
#include "demo/simulated_fsx.h"
#include "demo/simulated_hyperpod.h"
#include "server/api/reply.h"

namespace fleetlens::demo {
namespace {

constexpr Duration kLiveInterval = 15s;

// It finds a taken port before the loading rather than after, and tells early callers to wait.
Result<std::unique_ptr<HttpServer>> HoldPort(const ListenAddress& address) {
  return HttpServer::Start({.address = address}, [](const HttpRequest&) {
    return ErrorReply(503, "the demo is still loading its simulated history; try again in a few seconds");
  });
}

}  // namespace

Demo::Demo(std::unique_ptr<DemoFolder> folder, uint64_t seed, Time history_end)
    : folder_(std::move(folder)), cluster_(seed, history_end) {}

Result<std::unique_ptr<Demo>> Demo::Start(const DemoOptions& options,
                                          const std::function<bool()>& interrupted) {
  ASSIGN_OR_RETURN(auto placeholder, HoldPort(options.listen));
  ASSIGN_OR_RETURN(auto folder, DemoFolder::Open(options.data_folder));
  const Time history_end = AlignDown(Now() - kHeadStart, kCoarseInterval);
  std::unique_ptr<Demo> demo(new Demo(std::move(folder), options.seed, history_end));
  RETURN_IF_ERROR(demo->OpenServer(placeholder->address(), options));
  RETURN_IF_ERROR(LoadHistory(demo->cluster_, *demo->server_, *demo->scheduler_, interrupted));
  if (interrupted()) return nullptr;

  placeholder.reset();
  RETURN_IF_ERROR(demo->Serve(!options.push.remote.url.empty()));
  demo->thread_ = RunPeriodically(kLiveInterval / 3, std::bind_front(&Demo::GoOn, demo.get()));
  return demo;
}

Status Demo::OpenServer(const ListenAddress& listen, const DemoOptions& chosen) {
  ServerOptions options{.listen = listen, .data_folder = folder_->path(), .interval = kLiveInterval};
  options.cloud.follow_logs = options.cloud.cloudwatch = options.cloud.look_around = false;
  options.cloud.prices_file = JoinPath(folder_->path(), "made-up-prices.csv");
  SimulateFsx(options.cloud);
  if (!chosen.push.remote.url.empty()) options.outputs.remote_write = {chosen.push};
  options.outputs.labels = {{"instance", "demo-head"}, {"simulated", "true"}};
  options.access = chosen.access;
  options.alerts.external_url = chosen.external_url;
  options.alerts.simulated = true;
  options.scaling = SimulatedScaling();
  options.make_scheduler = [this](Ledger& ledger) {
    auto scheduler = std::make_unique<SimulatedScheduler>(ledger);
    scheduler_ = scheduler.get();
    return scheduler;
  };
  RETURN_IF_ERROR(WriteFileAtomically(options.cloud.prices_file, PriceListText(), 0644));
  ASSIGN_OR_RETURN(server_, Server::Open(std::move(options), cluster_.now()));
  return {};
}

Status Demo::Serve(bool pushes) {
  cluster_.AdvanceTo(Now(), kLiveInterval);
  scheduler_->Show(cluster_.List());
  scheduler_->Poll(cluster_.now(), {});  // Or the server's first push would lack Slurm's series.
  const std::string samples = cluster_.TakeSamples();
  // The server needs them before it judges the present, and forwards only what comes while it serves.
  RETURN_IF_ERROR(Deliver(*server_, samples, cluster_.now()));
  RETURN_IF_ERROR(server_->Serve());
  return pushes ? Deliver(*server_, samples, cluster_.now()) : Status();
}

// In pieces, since the machine may have been asleep for days.
void Demo::GoOn(const std::stop_token& stop) {
  const Time now = Now();
  while (cluster_.now() < now && !stop.stop_requested()) {
    const Time last = cluster_.now();
    cluster_.AdvanceTo(std::min(last + kCoarseInterval, now),
                       now - last > 1h ? kCoarseInterval : kLiveInterval);
    scheduler_->Show(cluster_.List());
    if (AlignDown(cluster_.now(), kLiveInterval) <= last) continue;
    log_.Report(Deliver(*server_, cluster_.TakeSamples(), cluster_.now()));
  }
}

}  // namespace fleetlens::demo
