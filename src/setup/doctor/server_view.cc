#include "setup/doctor/server_view.h"

#include <algorithm>

#include "analysis/findings/nodes/outages.h"
#include "base/text.h"
#include "model/series_source.h"

namespace fleetlens::doctor {
namespace {

constexpr Topic kToken{"token"};
constexpr Topic kClock{"clock"};
constexpr Topic kNodeClocks{"node_clocks"};
constexpr Topic kNodes{"nodes"};

// Samples are matched with jobs by their time, so a skew gives one job's use to the next.
constexpr Duration kNoticeableSkew = 5s;
constexpr Duration kHarmfulSkew = 1min;
constexpr double kFarthestSkewSeconds = 9e15;  // What a Duration holds.
// A sample is stamped before it is collected and sent, so it always seems a little late.
constexpr Duration kUsualDelay = 30s;

constexpr std::string_view kSetClocks = "Keep time with chrony or systemd-timesyncd ('timedatectl' tells) on";

Diagnosis JudgeAbsence(const ServerFacts& facts) {
  const Error& error = facts.session.error();
  const std::string cause(CauseAndAdvice(error.message).first);
  if (error.code != ErrorCode::kUnavailable || error.message.contains("CA file"))
    return kServer.Failing(error.message,
                           "Check its address, base path and ca_file, in --server or client.yaml");
  return kServer.Failing(
      "No server answers: " + cause,
      facts.is_local ? "Start it with 'systemctl enable --now fleetlens-server'; 'journalctl -u "
                       "fleetlens-server' tells why it stopped"
                     : "Name it with --server or in /etc/fleetlens/client.yaml. Check that it runs, and that "
                       "a security group, firewall or port forward lets this machine reach its port");
}

Diagnosis JudgeToken(const ServerFacts& facts) {
  if (facts.status) return kToken.Ok("This user may read from the server");
  const Error& error = facts.status.error();
  if (error.code != ErrorCode::kDenied)
    return kToken.Unchecked("the server gave no status: " + error.message);
  if (facts.only_pushed) {
    return kToken.Skipped("this node has only the agent's token, which cannot read",
                          "Run it on the head node for what the server sees");
  }
  return kToken.Failing(
      "The server does not let this user read: " + error.message,
      "Give the server's viewer.token with --token-file. So that a cluster's users need none, run the server "
      "with 'munge: true', and munged on this machine");
}

Diagnosis JudgeClock(const ServerFacts& facts) {
  const std::optional<Time> theirs = facts.session->root()["time"].Moment();
  if (!theirs) return kClock.Unchecked("this release of the server does not tell its time", "Upgrade it");
  // The server read its clock at some moment between our two, so this is the least that they differ by.
  const Duration ahead =
      std::clamp(*theirs, facts.asked.from, std::max(facts.asked.from, facts.asked.to)) - *theirs;
  const Duration skew = std::chrono::abs(ahead);
  if (skew < kNoticeableSkew)
    return kClock.Ok(fmt::format("This machine is within {} of the server", FormatDuration(kNoticeableSkew)));
  std::string detail = fmt::format("This machine's clock is {} {} the server's", FormatDuration(skew),
                                   ahead > 0s ? "ahead of" : "behind");
  std::string fix = fmt::format("{} both machines", kSetClocks);
  return skew < kHarmfulSkew ? kClock.Warning(std::move(detail), std::move(fix))
                             : kClock.Failing(std::move(detail), std::move(fix));
}

Diagnosis JudgeNodeClocks(Field status) {
  if (!status["clocks"])
    return kNodeClocks.Unchecked("this release of the server does not tell", "Upgrade it");
  const std::vector<Field> clocks = status["clocks"].Items();
  if (clocks.empty()) return kNodeClocks.Skipped("no agent has pushed to the server lately");
  std::vector<std::string> early;
  std::vector<std::string> late;
  Duration most{};
  Duration least{};
  for (const Field clock : clocks) {
    // A stamp can be off by any amount, and the more it is, the more that must be told.
    const double seconds = clock["ahead_seconds"].Number().value_or(0);
    const Duration ahead = FromSeconds(std::clamp(seconds, -kFarthestSkewSeconds, kFarthestSkewSeconds));
    if (ahead >= kNoticeableSkew) early.push_back(clock["node"].Text());
    if (ahead <= -kUsualDelay) late.push_back(clock["node"].Text());
    most = std::max(most, ahead);
    least = std::min(least, ahead);
  }
  std::vector<std::string> parts;
  if (!early.empty()) {
    parts.push_back(
        fmt::format("Ahead of the server by up to {}: {}", FormatDuration(most), SomeNodes(early)));
    if (most > kEarliestSample)
      parts.push_back(
          fmt::format("Samples from over {} ahead are not stored", FormatDuration(kEarliestSample)));
  }
  if (!late.empty()) {
    parts.push_back(fmt::format("Behind it by up to {}, or still sending what they had queued: {}",
                                FormatDuration(-least), SomeNodes(late)));
  }
  if (parts.empty())
    return kNodeClocks.Ok(
        fmt::format("The samples of {} come on time", Counted(std::ssize(clocks), "agent")));
  std::string fix = fmt::format("{} those nodes and the server", kSetClocks);
  return most < kHarmfulSkew ? kNodeClocks.Warning(Join(parts, ". "), std::move(fix))
                             : kNodeClocks.Failing(Join(parts, ". "), std::move(fix));
}

bool ShouldReport(std::string_view full_state) {
  const std::vector<std::string_view> words = Split(full_state, "+");
  if (words.empty()) return false;  // The scheduler does not list it.
  const SchedulerNode node{.state = std::string(words.front()), .flags = {words.begin() + 1, words.end()}};
  return !IsOff(node) && !IsRebooting(node) && !IsUnresponsive(node);
}

Diagnosis JudgeNodes(const Result<Document>& nodes) {
  if (!nodes) return kNodes.Unchecked("the server gave no list: " + nodes.error().message);
  const Field scheduler = nodes->root()["scheduler"];
  if (!scheduler["found"].IsTrue()) return kNodes.Skipped("the server has no scheduler to list the nodes");
  if (!scheduler["current"].IsTrue()) return kNodes.Unchecked("the server cannot read its scheduler");
  int up = 0;
  bool misses_devices = false;
  std::vector<std::string> without;
  for (const Field node : nodes->root()["items"].Items()) {
    if (!ShouldReport(node["state"].Text())) continue;
    if (!node["reporting"]) return kNodes.Unchecked("the server cannot read its Prometheus");
    ++up;
    if (!node["reporting"].IsFalse()) continue;
    without.push_back(node["name"].Text());
    misses_devices |= node["accelerators.count"].Number() > 0;
  }
  if (up == 0) return kNodes.Skipped("no node is up");
  if (without.empty()) return kNodes.Ok(fmt::format("Samples come from each node that is up: {}", up));
  std::string detail = fmt::format("No samples come from {} of the {} that are up: {}", without.size(),
                                   Counted(up, "node"), SomeNodes(without));
  if (scheduler["kind"].Text() != "kubernetes") {
    return kNodes.Failing(std::move(detail),
                          "Run 'fleetlens doctor' on one of them. Install or start the agent there, under "
                          "the name that Slurm has for the node");
  }
  // Some nodes, like Fargate's, cannot have an agent.
  const std::string fix =
      "If they should have an agent, check the DaemonSet's affinity and tolerations, and the log of its pod "
      "there";
  return misses_devices ? kNodes.Failing(std::move(detail), fix) : kNodes.Warning(std::move(detail), fix);
}

// Nothing for a feature that is not set up.
std::optional<Diagnosis> FromServerCheck(Field check) {
  const std::string id = "server_" + check["role"].Text();
  const std::string name = check["name"].Text();
  const std::string state = check["state"].Text();
  const std::string advice = check["advice"].Text();
  const Topic topic{id, name};
  if (state == "off") return std::nullopt;
  if (state == "ok") return topic.Ok(check["detail"].Text());
  if (state == "failing")
    return topic.Failing(check["detail"].Text(), advice.empty() ? "Look in the server's log" : advice);
  if (state != "waiting")
    return topic.Unchecked(fmt::format("this release does not know the state '{}'", state));
  if (!advice.empty()) return topic.Warning(check["detail"].Text(), advice);
  return topic.Skipped("the server has not yet had to try it");
}

void AddServerChecks(const ServerFacts& facts, Diagnoses& diagnoses) {
  const Field status = facts.status->root();
  if (!status["scheduler.found"].IsTrue()) {
    const Topic topic{"server_source", "Scheduler"};
    std::string fix =
        "Run the server where its user can read slurm.conf, or name that with 'slurm_conf:'. On Kubernetes, "
        "start it with --kubernetes";
    diagnoses.push_back(
        facts.slurm_here
            ? topic.Failing("This machine has Slurm, and the server has found none", std::move(fix))
            : topic.Warning("The server has neither Slurm nor Kubernetes, and so no jobs", std::move(fix)));
  }
  for (const Field check : status["checks"].Items()) {
    if (auto diagnosis = FromServerCheck(check))
      diagnoses.emplace_back(*std::move(diagnosis)).last_success = check["last_success"].Moment();
  }
}

}  // namespace

Diagnoses JudgeServer(const ServerFacts& facts) {
  Diagnoses diagnoses;
  if (!facts.session) {
    diagnoses = {JudgeAbsence(facts)};
    for (const Topic topic : {kToken, kClock, kNodeClocks, kNodes})
      diagnoses.push_back(topic.Unchecked("the server does not answer"));
  } else if (!facts.status) {
    diagnoses = {kServer.Ok("It answers"), JudgeToken(facts), JudgeClock(facts)};
    const bool expected = diagnoses[1].state == State::kSkipped;
    const std::string_view reason = "the server's status cannot be read from here";
    for (const Topic topic : {kNodeClocks, kNodes})
      diagnoses.push_back(expected ? topic.Skipped(reason) : topic.Unchecked(reason));
  } else {
    const Field status = facts.status->root();
    diagnoses = {kServer.Ok(fmt::format("Release {} answers", status["version"].Text())), JudgeToken(facts),
                 JudgeClock(facts), JudgeNodeClocks(status), JudgeNodes(facts.nodes)};
    AddServerChecks(facts, diagnoses);
  }
  diagnoses.front().subject = facts.url;
  return diagnoses;
}

}  // namespace fleetlens::doctor
