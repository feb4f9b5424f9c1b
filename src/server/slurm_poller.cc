#include "server/slurm_poller.h"

#include "history/recorder.h"
#include "server/slurm_metrics.h"

namespace fleetlens {
namespace {

constexpr std::string_view kAccountingTimeFact = "accounting_time";
constexpr std::string_view kPrivateDataFact = "private_data";

constexpr Duration kSettingsPeriod = 5min;
constexpr Duration kAccountingPeriod = 5min;

// After a run was ended by estimate, accounting is asked at every poll for this long, since it lags.
constexpr Duration kAccountingEagerness = 1min;

// Each query reaches this far back before the last, for records that were still on their way.
constexpr Duration kAccountingOverlap = 15min;

// Catching up goes by this much a poll, to spare slurmdbd and to keep polling the queue meanwhile.
constexpr Duration kLongestAccountingQuery = 24h;

// An sdiag that does not answer is left alone for this long, since the queue would wait for it.
constexpr Duration kDiagnosticsPause = 1min;

template <typename T>
Status OutcomeOf(const Result<T>& result) {
  return result ? Status() : std::unexpected(result.error());
}

}  // namespace

SlurmPoller::SlurmPoller(Options options, Ledger& ledger) : options_(std::move(options)), ledger_(ledger) {
  status_.cluster = options_.cluster;
  status_.last_success = ledger_.Read(LastQueueTime).value_or(std::nullopt);
  // The ledger holds the jobs even while Slurm cannot be asked whether they are private.
  status_.private_data =
      ledger_.Read([](Database& db) { return GetFact(db, kPrivateDataFact); }).value_or(1) == 1;
  if (!Discover().value_or(true))
    LogInfo("no slurm.conf found; jobs will appear once there is one, or set --slurm-conf");
}

Result<bool> SlurmPoller::Discover() {
  if (client_) return true;
  slurm::Client::Options client = options_.client;
  const auto conf = slurm::FindConf(client.conf_path);
  if (!conf && client.conf_path.empty()) return false;
  {
    const std::lock_guard lock(status_mutex_);
    status_.found = true;
  }
  if (!conf) return Fail(ErrorCode::kNotFound, "{} does not exist; check --slurm-conf", client.conf_path);

  client.conf_path = *conf;
  client_.emplace(std::move(client));
  LogInfo("using the Slurm of {}", *conf);
  if (auto settings = slurm::ReadConf(*conf)) {
    settings->private_data |= status().private_data;
    Adopt(*std::move(settings));
  }
  return true;
}

void SlurmPoller::Adopt(slurm::ClusterSettings settings) {
  settings_ = std::move(settings);
  if (!options_.cluster.empty()) settings_.name = options_.cluster;
  const std::lock_guard lock(status_mutex_);
  status_.cluster = settings_.name;
  status_.private_data = settings_.private_data;
  status_.accounting = settings_.accounting;
}

void SlurmPoller::Poll(Time now, const std::stop_token& stop) {
  const Result<bool> found = Discover();
  if (found == false) return;
  const Result<std::vector<Job>> jobs = found ? PollQueue(now, stop) : std::unexpected(found.error());
  if (stop.stop_requested()) return;
  queue_log_.Report(OutcomeOf(jobs));
  auto series = jobs ? SlurmQueueSeries(*jobs, nodes_) : nullptr;
  {
    const std::lock_guard lock(status_mutex_);
    status_.current = jobs.has_value();
    status_.error = jobs ? "" : jobs.error().message;
    status_.queue_series = std::move(series);
    if (jobs) {
      status_.last_success = now;
    } else {
      status_.scheduler_series = nullptr;
    }
  }
  if (!jobs) {
    // Slurm may come back reconfigured, and having forgotten jobs.
    settings_due_ = diagnostics_due_ = accounting_due_ = now;
    return;
  }
  if (now >= diagnostics_due_) PollDiagnostics(now, stop);
  if (settings_.accounting && (now >= accounting_due_ || now < accounting_eager_until_)) {
    const Status caught_up = CatchUp(now, stop);
    if (stop.stop_requested()) return;
    accounting_log_.Report(caught_up);
    const std::lock_guard lock(status_mutex_);
    status_.accounting_error = caught_up ? "" : caught_up.error().message;
    if (caught_up) status_.accounting_last_success = now;
  }
}

Status SlurmPoller::RefreshSettings(Time now, const std::stop_token& stop) {
  if (now < settings_due_) return {};
  ASSIGN_OR_RETURN(slurm::ClusterSettings settings, client_->ReadSettings(stop));
  Adopt(std::move(settings));
  settings_due_ = now + kSettingsPeriod;
  return {};
}

Result<std::vector<Job>> SlurmPoller::PollQueue(Time now, const std::stop_token& stop) {
  RETURN_IF_ERROR(RefreshSettings(now, stop));
  ASSIGN_OR_RETURN(nodes_, client_->ListNodes(stop));
  ASSIGN_OR_RETURN(std::vector<Job> jobs, client_->ListJobs(stop));
  for (Job& job : jobs) job.cluster = settings_.name;
  RETURN_IF_ERROR(ledger_.Write([&](Database& database) -> Status {
    ASSIGN_OR_RETURN(const bool estimated, RecordQueue(database, jobs, nodes_, now, settled_));
    RETURN_IF_ERROR(instances_.Record(database, SightingsOf(nodes_, now), now));
    RETURN_IF_ERROR(SaveQueueFigures(database, now, QueueFigures(jobs, nodes_)));
    if (estimated) accounting_eager_until_ = now + kAccountingEagerness;
    // Accounting is read from the first poll on, even if slurmdbd is down at that time.
    ASSIGN_OR_RETURN(const auto accounted, GetFact(database, kAccountingTimeFact));
    if (!accounted || !settings_.accounting)
      RETURN_IF_ERROR(SetFact(database, kAccountingTimeFact, UnixMillis(now)));
    return SetFact(database, kPrivateDataFact, settings_.private_data ? 1 : 0);
  }));
  return jobs;
}

void SlurmPoller::PollDiagnostics(Time now, const std::stop_token& stop) {
  const Result<slurm::Diagnostics> diagnostics = client_->ReadDiagnostics(stop);
  if (stop.stop_requested()) return;
  diagnostics_log_.Report(OutcomeOf(diagnostics));
  if (!diagnostics && diagnostics.error().code == ErrorCode::kUnavailable) {
    diagnostics_due_ = now + kDiagnosticsPause;
  }
  auto series = diagnostics ? SlurmSchedulerSeries(*diagnostics) : nullptr;
  const std::lock_guard lock(status_mutex_);
  status_.scheduler_series = std::move(series);
}

Status SlurmPoller::CatchUp(Time now, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const auto millis,
                   ledger_.Read([](Database& db) { return GetFact(db, kAccountingTimeFact); }));
  const Time accounted = std::min(millis ? FromUnixMillis(*millis) : now, now);
  const TimeSpan span{accounted - kAccountingOverlap, std::min(now, accounted + kLongestAccountingQuery)};
  // A slurmdbd that does not answer is not asked at every poll, since the queue would wait for it.
  accounting_due_ = now + kAccountingEagerness;
  auto jobs = client_->ListFinishedJobs(span, Now(), stop);
  if (!jobs) {
    accounting_eager_until_ = now;
    accounting_failed_ = true;
    return std::unexpected(jobs.error());
  }
  for (Job& job : *jobs) job.cluster = settings_.name;
  // A slurmdbd that has just come back is still being sent what it missed, so that time is read twice.
  const bool read_again = std::exchange(accounting_failed_, false);
  RETURN_IF_ERROR(ledger_.Write([&](Database& database) -> Status {
    RETURN_IF_ERROR(RecordAccounting(database, *jobs, nodes_, settled_));
    return read_again ? Status() : SetFact(database, kAccountingTimeFact, UnixMillis(span.to));
  }));
  if (!read_again) accounting_due_ = span.to < now ? now : now + kAccountingPeriod;
  return {};
}

SchedulerStatus SlurmPoller::status() const {
  const std::lock_guard lock(status_mutex_);
  return status_;
}

}  // namespace fleetlens
