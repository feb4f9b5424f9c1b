#include "server/api/own_jobs.h"

#include <algorithm>

#include "alert/wording.h"
#include "base/text.h"
#include "store/ledger/run_table.h"

namespace fleetlens {
namespace {

// Runs `body` with the caller's runs, if the caller is limited to those.
Status WithOwnRuns(const Call& call, const std::function<void(const RunNames&)>& body) {
  if (call.only_user.empty()) return {};
  ASSIGN_OR_RETURN(const RunNames own, call.services.ledger.Read([&](Database& database) {
    return LoadRunNames(database, call.only_user);
  }));
  body(own);
  return {};
}

void KeepOwnClues(const RunNames& own, std::vector<Clue>& clues) {
  std::erase_if(clues,
                [&](const Clue& clue) { return !clue.job_id.empty() && !own.jobs.contains(clue.job_id); });
}

}  // namespace

bool MaySee(const Call& call, const Job& job) { return call.only_user.empty() || job.user == call.only_user; }

Result<std::vector<std::string>> UsersFilter(const Call& call) {
  std::vector<std::string> users = call.parameters.List("user");
  if (call.only_user.empty()) return users;
  if (std::ranges::count(users, call.only_user) < std::ssize(users))
    return Invalid("user: this server shows you only your own jobs, those of {}", call.only_user);
  return std::vector{call.only_user};
}

void KeepOwn(const Call& call, std::vector<Run>& runs) {
  std::erase_if(runs, [&](const Run& run) { return !MaySee(call, run.job); });
}

Status KeepOwn(const Call& call, std::vector<Finding>& findings) {
  return WithOwnRuns(call, [&](const RunNames& own) {
    std::erase_if(findings,
                  [&](const Finding& one) { return one.run_id != 0 && !own.runs.contains(one.run_id); });
  });
}

Status KeepOwn(const Call& call, std::vector<Alert>& alerts) {
  return WithOwnRuns(call, [&](const RunNames& own) {
    std::erase_if(alerts,
                  [&](const Alert& one) { return one.run_id != 0 && one.labels.user != call.only_user; });
    for (Alert& alert : alerts) {
      AlertLabels& labels = alert.labels;
      if (labels.user != call.only_user)
        labels = {labels.kind, labels.severity, labels.cluster, labels.node, labels.instance_id};
      std::vector<std::string> struck;
      for (const std::string_view id : Split(alert.jobs_struck, ",")) {
        if (own.jobs.contains(id)) struck.emplace_back(id);
      }
      alert.jobs_struck = Join(struck, ",");
    }
  });
}

Status KeepOwn(const Call& call, std::vector<Series>& series) {
  return WithOwnRuns(call, [&](const RunNames& own) {
    std::erase_if(series, [&](const Series& one) {
      if (one.signal == Signal::kDeviceJob) return !own.jobs.contains(one.details.at(0));
      if (one.signal == Signal::kDevicePod) return !own.jobs.contains(PodNameOf(one));
      return FindSignal(one.signal)->subject == Subject::kJob && !own.jobs.contains(one.subject);
    });
  });
}

Status KeepOwn(const Call& call, std::vector<Clue>& clues) {
  if (clues.empty()) return {};
  return WithOwnRuns(call, [&](const RunNames& own) { KeepOwnClues(own, clues); });
}

Status KeepOwn(const Call& call, Trace& trace) {
  return WithOwnRuns(call, [&](const RunNames& own) {
    if (trace.key.kind == KeyKind::kJob && !own.jobs.contains(trace.key.text))
      trace = {trace.key, trace.window};
    // A job that only logs tell of has no known owner.
    std::erase_if(trace.links,
                  [&](const Link& link) { return link.stay && !own.runs.contains(link.stay->run_id); });
    for (Link& link : trace.links) {
      if (link.instance) KeepOwnClues(own, link.instance->evidence);
    }
    KeepOwnClues(own, trace.launch_failures);
    KeepOwnClues(own, trace.mentions);
  });
}

Status KeepOwn(const Call& call, std::span<const Alert> firing, std::vector<Silence>& silences) {
  return WithOwnRuns(call, [&](const RunNames& own) {
    std::erase_if(silences, [&](const Silence& one) {
      if (one.scope == SilenceScope::kJob) return !own.jobs.contains(one.key);
      return one.scope == SilenceScope::kAlert &&
             std::ranges::none_of(firing, [&](const Alert& alert) { return PublicId(alert) == one.key; });
    });
    for (Silence& silence : silences) silence = {silence.scope, silence.key, silence.span};
  });
}

}  // namespace fleetlens
