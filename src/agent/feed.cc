#include "agent/feed.h"

#include <algorithm>

#include "model/signal_table.h"

namespace fleetlens {
namespace {

// Of a metric that is a signal, a fleetlens server may keep only some series, like those of real file
// systems.
bool PassesSignalFilter(std::string_view metric, std::span<const Label> labels) {
  const LabelFilter& filter = FindSignalRow(metric)->filter;
  if (filter.accepts == nullptr) return true;
  const auto label = std::ranges::find(labels, filter.label, &Label::name);
  return label != labels.end() && filter.accepts(label->value);
}

// Those that CollectorSet::TakeEndedJobs gives.
bool IsOfJobCgroup(std::string_view metric) {
  return metric == "fleetlens_job_cpu_seconds_total" || metric == "fleetlens_job_memory_bytes" ||
         metric == "fleetlens_job_memory_peak_bytes" || metric == "fleetlens_job_oom_kills_total";
}

}  // namespace

Feed::Feed(const Pushers& pushers, const SeriesFilter& filter)
    : pushers_(pushers),
      filter_(filter),
      signals_(StaleTracker(IsOfJobCgroup)),
      exported_(StaleTracker(IsOfJobCgroup)) {}

// Without a filter, the signals are among the exported series.
bool Feed::TakesSignals(Appetite appetite) const {
  if (appetite == Appetite::kBoth) return !filter_.allow.empty() || !filter_.deny.empty();
  return appetite != Appetite::kExported;
}

void Feed::Begin() {
  appetites_.clear();
  signals_.wanted = signals_.marked = exported_.wanted = false;
  for (const auto& pusher : pushers_) {
    const Appetite appetite = appetites_.emplace_back(pusher->appetite());
    signals_.wanted |= TakesSignals(appetite);
    signals_.marked |= TakesSignals(appetite) && appetite != Appetite::kSignals;
    exported_.wanted |= appetite != Appetite::kSignals;
  }
  exported_.marked = exported_.wanted;
}

void Feed::Add(MetricSet& metrics, std::span<const Label> labels, Time time) {
  if (signals_.wanted) signals_.builder.Add(metrics, labels, time, IsAgentSignal, PassesSignalFilter);
  if (!exported_.wanted) return;
  filter_.Apply(metrics);
  exported_.builder.Add(metrics, labels, time);
}

void Feed::AddLastReadings(MetricSet& metrics, std::span<const Label> labels, Time time) {
  Add(metrics, labels, time);
  for (Form* form : {&signals_, &exported_}) form->last_readings_size = form->builder.message().size();
}

void Feed::Push(MetricSet& metrics, std::span<const Label> labels, Time time) {
  Add(metrics, labels, time);
  Distribute({signals_.Finish(time), exported_.Finish(time)});
}

void Feed::End(Time time) { Distribute({signals_.tracker.End(time), exported_.tracker.End(time)}); }

void Feed::Distribute(PushBodies bodies) {
  for (size_t i = 0; i < appetites_.size(); ++i) {
    pushers_[i]->Push({TakesSignals(appetites_[i]) ? bodies.signals : std::string_view(),
                       appetites_[i] == Appetite::kSignals ? std::string_view() : bodies.exported});
  }
}

std::string Feed::Form::Finish(Time time) {
  const size_t older = std::exchange(last_readings_size, 0);
  if (!marked) {
    tracker.Forget();
    return wanted ? builder.Finish() : "";
  }
  const std::string_view message = builder.message();
  std::string body = tracker.Follow(message.substr(0, older), message.substr(older), time);
  builder.Clear();
  return body;
}

}  // namespace fleetlens
