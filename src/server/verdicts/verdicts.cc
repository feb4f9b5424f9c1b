#include "server/verdicts/verdicts.h"

#include "server/run_usage.h"
#include "server/verdicts/run_judge.h"

namespace fleetlens {

Verdicts::Verdicts(Ledger& ledger, const SeriesSource& series, const Scheduler& scheduler, Alerter& alerter,
                   OutputLister outputs, ClockLister clocks, FindingOptions options, Duration period,
                   Time now)
    : ledger_(ledger),
      series_(series),
      scheduler_(scheduler),
      alerter_(alerter),
      outputs_(std::move(outputs)),
      clocks_(std::move(clocks)),
      options_(std::move(options)),
      period_(period),
      nodes_(ledger, series, options_.nodes, options_.policy, now) {}

Result<bool> Verdicts::Judge(Time now, const std::stop_token& stop) {
  // The clock may have been set back.
  const bool due = now >= round_due_ || now < round_due_ - period_;
  if (due || backlog_) {
    const Result<bool> runs =
        JudgeRuns({ledger_, series_, options_.runs, options_.policy, StartRound(series_)},
                  due ? Which::kAll : Which::kEnded, now, stop);
    backlog_ = runs == false;
    last_round_ = runs ? Status() : std::unexpected(runs.error());
  }
  if (due) {
    // A little early, since the bookkeeper's own rounds come at about this period's multiples.
    round_due_ = now + period_ * 9 / 10;
    std::vector<SourceStatus> outputs;
    for (TargetStatus& target : alerter_.targets())
      outputs.push_back({std::move(target.name), target.last_success, std::move(target.error)});
    for (OutputStatus& output : outputs_())
      outputs.push_back({std::move(output.name), output.last_success, std::move(output.error)});
    const SchedulerStatus scheduler = scheduler_.status();
    // Trouble with one part must not keep the others' alerts from going out.
    for (const Status& part : {nodes_.Judge(scheduler, outputs, clocks_(now), now, stop),
                               alerter_.Evaluate(scheduler.cluster, now)}) {
      if (!part) last_round_ = part;
    }
  }
  RETURN_IF_ERROR(last_round_);
  return !backlog_;
}

}  // namespace fleetlens
