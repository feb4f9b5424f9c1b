#include "demo/history.h"

#include <algorithm>
#include <future>
#include <set>
#include <utility>
#include <vector>

#include "base/log.h"
#include "store/ledger/standing_table.h"

namespace fleetlens::demo {
namespace {

constexpr Duration kDetailedHistory = 2h;
constexpr Duration kDetailedInterval = 30s;

constexpr Duration kPollPeriod = 5min;
static_assert(kPollPeriod <= kLongestPollGap, "the time between polls would count as unmeasured");

// A round of bookkeeping rereads the hours before it, so the history gets few.
constexpr Duration kLongestRound = 6h;

// What the server is told between two rounds.
struct Stretch {
  std::vector<std::pair<Time, Listing>> polls;
  std::string samples;
  Time end;
};

// Most findings come from the samples afterwards, but what the scheduler says is seen only by the rounds
// that are held while it says so.
std::set<Time> RoundsOfHistory(Time end) {
  std::set<Time> rounds;
  for (Duration age = 0h; age < kHistory; age += kLongestRound) rounds.insert(end - age);
  const auto witness = [&](Duration from, Duration to) {
    for (const Duration when : {from + kPollPeriod, to - kPollPeriod}) {
      rounds.insert(AlignDown(std::min(end + when, end), kPollPeriod));
    }
  };
  for (const Incident& incident : Incidents()) {
    if (incident.mishap == Mishap::kDrained) witness(incident.from, incident.to);
  }
  witness(kSchedulerOutageFrom, kSchedulerOutageTo);
  return rounds;
}

// Runs are summarised by the hour, each with one sampling interval, so a change of it in mid-hour would look
// like lost samples. Just after the hour, it outvotes neither the hour before nor the rest of this one.
Time DetailBegins(Time end) {
  return AlignDown(end - kDetailedHistory - kCoarseInterval, 1h) + kCoarseInterval;
}

Stretch Simulate(Cluster& cluster, Time round) {
  // The last goes on to where the live samples start.
  Stretch stretch{.end = round < cluster.history_end() ? round : std::max(Now() - kHeadStart, round)};
  while (cluster.now() < stretch.end) {
    const bool detailed = cluster.now() >= DetailBegins(cluster.history_end());
    cluster.AdvanceTo(std::min(cluster.now() + kPollPeriod, stretch.end),
                      detailed ? kDetailedInterval : kCoarseInterval);
    stretch.polls.emplace_back(cluster.now(), cluster.List());
  }
  stretch.samples = cluster.TakeSamples();
  return stretch;
}

}  // namespace

Status LoadHistory(Cluster& cluster, Server& server, SimulatedScheduler& scheduler,
                   const std::function<bool()>& interrupted) {
  LogInfo("simulating {} days of a cluster of {} nodes", kHistory / 24h, Slots().size());
  const std::set<Time> rounds = RoundsOfHistory(cluster.history_end());
  // Each stretch is simulated while the server works on the one before.
  auto round = rounds.begin();
  const auto simulate_next = [&] {
    return round == rounds.end() ? std::future<Stretch>()
                                 : std::async(std::launch::async, Simulate, std::ref(cluster), *round++);
  };
  for (std::future<Stretch> next = simulate_next(); next.valid() && !interrupted();) {
    Stretch stretch = next.get();
    next = simulate_next();
    for (auto& [time, listing] : stretch.polls) scheduler.PollInPast(std::move(listing), time);
    RETURN_IF_ERROR(Deliver(server, std::move(stretch.samples), stretch.end));
    if (!interrupted()) server.CatchUp(stretch.end);
  }
  return {};
}

Status Deliver(Server& server, std::string samples, Time now) {
  const HttpResponse response =
      server.receiver().Receive({.method = "POST", .body = std::move(samples)}, now);
  if (response.status / 100 == 2) return {};
  return Fail(ErrorCode::kFailed, "the server refused the simulated samples: {}", response.body);
}

}  // namespace fleetlens::demo
