#include "cli/scale/session.h"

#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/hostlist.h"
#include "base/process.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "cli/config/scaling_settings.h"
#include "cli/installed_server.h"
#include "scale/live_site.h"
#include "scale/old_drains.h"
#include "scale/refusals.h"

namespace fleetlens {
namespace {

Status CheckCombination(const Arguments& arguments) {
  if (arguments.Has("show-request") && arguments.Has("apply"))
    return Invalid("--show-request changes nothing; leave out --apply");
  if (arguments.Has("yes") && !arguments.Has("apply"))
    return Invalid("--yes only answers the question of --apply; add that too");
  if (arguments.Has("server") && arguments.Has("no-server"))
    return Invalid("choose one of --server and --no-server");
  if (arguments.Has("apply") && !arguments.Has("yes") && isatty(STDIN_FILENO) == 0)
    return Invalid("--apply asks for a confirmation, and there is no terminal to ask on; add --yes");
  if (arguments.Has("apply") && !arguments.Has("yes") && arguments.Has("json"))
    return Invalid("with --json there is no plan to read before confirming; add --yes, or leave out --json");
  if (const std::string path = arguments.Value("resource-config"); !path.empty() && !PathExists(path))
    return Invalid("--resource-config: there is no {}", path);
  return {};
}

Result<scale::Pace> PaceOf(const Arguments& arguments) {
  scale::Pace pace;
  if (arguments.Has("wait")) pace.timeout.reset();  // Jobs take as long as they take.
  ASSIGN_OR_RETURN(pace.poll, FlagValue(arguments, "poll", ParseDuration, pace.poll));
  ASSIGN_OR_RETURN(pace.timeout, FlagValue(arguments, "timeout", ParseDuration, pace.timeout));
  if (pace.poll < 10ms) return Invalid("--poll: that is too short; try 5s");
  return pace;
}

}  // namespace

Result<std::string> RequiredFlag(const Arguments& arguments, std::string_view flag,
                                 std::string_view example) {
  std::string value(Trim(arguments.Value(flag)));
  if (value.empty()) return Invalid("this needs --{0}, like --{0} {1}", flag, example);
  return value;
}

Result<std::vector<std::string>> NamedNodes(const Arguments& arguments) {
  std::vector<std::string> nodes;
  for (const std::string& value : arguments.Values("nodes")) {
    // A list that a shell has put together may have spaces or newlines in it.
    for (std::string_view rest = value; !Trim(rest).empty();) {
      std::string_view word = TakeWord(rest);
      if (word.ends_with(',')) word.remove_suffix(1);
      const auto names = ExpandHostlist(word);
      if (!names) return Invalid("--nodes: {}", names.error().message);
      nodes.insert(nodes.end(), names->begin(), names->end());
    }
  }
  if (nodes.empty()) return Invalid("this needs --nodes, like --nodes 'ip-10-1-5-[52-53]' or an instance id");
  return nodes;
}

std::string ScaleDataFolder(const Arguments& arguments) {
  return arguments.Has("data") ? arguments.Value("data") : UsualDataFolder();
}

std::string CurrentActor() {
  const std::string behind_sudo = geteuid() == 0 ? GetEnv("SUDO_USER") : "";
  if (behind_sudo.empty()) return fmt::format("{}@{}", CurrentUserName(), ShortHostName());
  return fmt::format("{}@{} (as root)", behind_sudo, ShortHostName());
}

Result<std::unique_ptr<ScaleSession>> ScaleSession::Open(const Arguments& arguments) {
  RETURN_IF_ERROR(CheckCombination(arguments));
  std::unique_ptr<ScaleSession> session(new ScaleSession(arguments));
  ASSIGN_OR_RETURN(session->pace_, PaceOf(arguments));
  scale::SiteOptions site{.cluster = std::string(Trim(arguments.Value("cluster"))),
                          .resource_config = arguments.Value("resource-config"),
                          .aws = {.region = arguments.Value("aws-region"),
                                  .profile = arguments.Value("aws-profile"),
                                  .environment = Environment()},
                          .sudo = arguments.Has("sudo"),
                          .stop = session->stop_.get_token()};
  if (!arguments.Has("no-server")) {
    ASSIGN_OR_RETURN(ApiClient server, ApiClient::For(arguments));
    if (server.named()) {
      session->server_ = std::move(server);
      site.read_activities = std::bind_front(&ScaleSession::AskServer, session.get());
    }
  }
  session->site_ = scale::ConnectSite(std::move(site));
  return session;
}

Result<scale::Activities> ScaleSession::AskServer() {
  ASSIGN_OR_RETURN(const Document listing, server_->Get("scaling/activity"));
  if (!listing.root()["items"]) return Fail(ErrorCode::kFailed, "its answer lists no nodes; check --server");
  scale::Activities activities;
  for (const Field item : listing.root()["items"].Items()) {
    activities[item["node"].Text()] = {.utilization = item["utilization"].Number(),
                                       .peak_utilization = item["peak_utilization"].Number(),
                                       .instance_id = item["instance_id"].Text(),
                                       .stray_process = item["stray_process"].IsTrue(),
                                       .silent = item["silent"].IsTrue(),
                                       .faulty = item["faulty"].IsTrue()};
  }
  return activities;
}

Result<scale::Fleet> ScaleSession::LookToPlan() {
  Result<scale::Fleet> fleet = scale::Look(*site_);
  if (!fleet) {
    // There, HyperPod's "no such cluster" would only puzzle.
    if (fleet.error().code == ErrorCode::kInvalid)
      RETURN_IF_ERROR(scale::CheckNotParallelCluster(site_->ReadLocalFiles(), site_->ReadSlurm()));
    return fleet;
  }
  const aws::HyperPodCluster& cluster = fleet->survey.cluster;
  if (!applying()) {
    ASSIGN_OR_RETURN(const scale::JournalContent journal,
                     scale::ReadJournal(ScaleDataFolder(arguments_), cluster.arn));
    RETURN_IF_ERROR(CheckNoUnfinishedBusiness(*fleet, journal.operations));
    return fleet;
  }
  RETURN_IF_ERROR(Lock(cluster.arn, cluster.name));
  RETURN_IF_ERROR(CheckNoUnfinishedBusiness(*fleet, journal_->operations()));
  const Result<bool> cleared = ClearOldDrains(*work_, *fleet);
  if (!cleared) PrintNote("cannot lift our old drains: " + cleared.error().message);
  return cleared.value_or(false) ? scale::Look(*site_) : fleet;
}

Status ScaleSession::Lock(std::string_view cluster_arn, std::string_view cluster_name) {
  Result<scale::Journal> journal =
      scale::Journal::Open(ScaleDataFolder(arguments_), cluster_arn, cluster_name);
  if (!journal && journal.error().code == ErrorCode::kInUse) return Invalid("{}", journal.error().message);
  ASSIGN_OR_RETURN(journal_, std::move(journal));
  work_.emplace(*site_, *journal_, CurrentActor(), pace_, PrintNote);
  return {};
}

Status ScaleSession::Confirm(std::string_view question) const {
  if (arguments_.Has("yes")) return {};
  RETURN_IF_ERROR(WriteAll(STDERR_FILENO, fmt::format("\n{} Type yes: ", question), "standard error"));
  std::string answer;
  while (!answer.contains('\n') && ReadSome(STDIN_FILENO, answer)) {
  }
  if (ToLower(Trim(answer)) == "yes") return {};
  return Fail(ErrorCode::kFailed, "that was not 'yes', so nothing was changed");
}

void ScaleSession::CatchInterrupts() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup, a hang-up is not meant for us.
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // A pager that has been quit must not end us between a drain and its undoing.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::thread([signals, stop = stop_]() mutable {
    int signal = 0;
    sigwait(&signals, &signal);
    PrintNote("stopping safely; interrupt again to stop at once, and then run 'fleetlens scale abort'");
    stop.request_stop();
    sigwait(&signals, &signal);
    _exit(1);
  }).detach();
}

Result<PriceList> ScaleSession::Prices() {
  if (arguments_.Has("prices")) {
    const Result<std::string> text = ReadFile(arguments_.Value("prices"));
    Result<PriceList> list = text ? ParsePriceList(*text) : std::unexpected(text.error());
    if (!list) return Invalid("--prices: {}", list.error().message);
    return list;
  }
  PriceList list;
  // A server that cannot answer has its say through the guards.
  const Result<Document> listing = server_ ? server_->Get("prices") : Document();
  if (!listing) return list;
  list.currency = listing->root()["currency"].Text();
  for (const Field item : listing->root()["items"].Items())
    list.types.push_back({item["instance_type"].Text(), item["hourly_price"].Number()});
  return list;
}

Status ScaleSession::ShowRequests(const scale::Fleet& fleet,
                                  std::span<const aws::HyperPodRequest> requests) const {
  if (requests.empty()) PrintNote("there is nothing to send");
  const auto arn = Split(fleet.survey.cluster.arn, ":");
  for (const aws::HyperPodRequest& request : requests) {
    ASSIGN_OR_RETURN(const Document body, Document::Parse(request.body));
    PrintNote(
        fmt::format("aws sagemaker {}{}{} --cli-input-json file://request.json", aws::CliCommand(request),
                    arn.size() > 3 ? fmt::format(" --region {}", arn[3]) : "",
                    arguments_.Has("aws-profile") ? " --profile " + arguments_.Value("aws-profile") : ""));
    if (request.operation == "UpdateCluster")
      PrintNote(
          "it holds every group's count as of now; sent later, it could lower one, and AWS would choose the "
          "victims");
    RETURN_IF_ERROR(Print(body.Pretty()));
  }
  return {};
}

}  // namespace fleetlens
