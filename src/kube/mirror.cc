#include "kube/mirror.h"

#include <algorithm>
#include <set>

#include "base/bytes.h"
#include "base/log.h"
#include "base/periodic.h"
#include "kube/json.h"

namespace fleetlens::kube {
namespace {

constexpr int kPageSize = 500;
constexpr int kGoneStatus = 410;
constexpr int64_t kLargestEvent = 16 * kMiB;

// The server ends a watch after the first of these. If it has not by the second, the connection is dead.
constexpr std::chrono::seconds kWatchLength = 2min;
constexpr Duration kWatchTimeout = kWatchLength + 15s;

// Bookmarks come every minute. Once etcd has been restored, a watch from a later version just stays silent.
constexpr Duration kLongestQuiet = 15min;

constexpr Duration kShortestPause = 250ms;
constexpr Duration kLongestPause = 8s;

Result<Json> ParseAnswer(JsonParser& parser, std::string_view text) {
  Result<Json> json = parser.Parse(text);
  if (json) return json;
  return Fail(ErrorCode::kUnavailable, "the answer is not Kubernetes' JSON; check the API server's URL");
}

}  // namespace

template <typename Object>
Status Mirror<Object>::Turn(const std::stop_token& stop) {
  JsonParser parser;
  const bool fresh = version_.empty() || now_() - last_contact_ > kLongestQuiet;
  Status done = fresh ? List(parser, stop) : Status();
  if (done) done = Watch(parser, stop);
  if (done) return {};

  const bool expired = done.error().code == ErrorCode::kInvalid;
  if (expired) version_.clear();
  if (expired && !fresh) {
    LogInfo("the watch of {} has expired, so they are listed again", resource_);
    SetState(false, "");
  } else {
    SetState(false, done.error().message);
  }
  return done;
}

template <typename Object>
void Mirror<Object>::Run(const std::stop_token& stop) {
  Duration pause = kShortestPause;
  do {
    const auto start = std::chrono::steady_clock::now();
    (void)Turn(stop);  // Take tells of a failure.
    const bool lasted = std::chrono::steady_clock::now() - start > kLongestPause;
    pause = lasted ? kShortestPause : std::min(pause * 3 / 2, kLongestPause);
  } while (SleepFor(pause, stop));
}

template <typename Object>
Status Mirror<Object>::List(JsonParser& parser, const std::stop_token& stop) {
  Objects listed;
  std::string version;
  std::string next;
  std::set<std::string> tokens;
  do {
    NameValuePairs query = {{"limit", std::to_string(kPageSize)}};
    if (!next.empty()) query.emplace_back("continue", next);
    ASSIGN_OR_RETURN(const std::string body,
                     api_.Get(fmt::format("/api/v1/{}?{}", resource_, FormatQuery(query)), stop));
    ASSIGN_OR_RETURN(const Json page, ParseAnswer(parser, body));
    version = page["metadata"]["resourceVersion"].Text();
    next = page["metadata"]["continue"].Text();
    // To take any other object for an empty list would end every run.
    if (version.empty())
      return Fail(ErrorCode::kUnavailable, "the answer is no list of {}; check the API server's URL",
                  resource_);
    if (!tokens.insert(next).second)
      return Fail(ErrorCode::kUnavailable, "the list of {} gave the same page token twice; check any proxy",
                  resource_);
    for (const Json& item : page["items"].Items()) {
      const auto object = std::make_shared<Object>();
      Parse(item, *object);
      listed[object->meta.uid] = object;
    }
  } while (!next.empty());

  const std::lock_guard lock(mutex_);
  for (const auto& [uid, object] : objects_) {
    if (!listed.contains(uid)) Bury(*object, last_contact_, /*unseen=*/true);
  }
  objects_ = std::move(listed);
  version_ = version;
  last_contact_ = now_();
  return {};
}

template <typename Object>
Status Mirror<Object>::Watch(JsonParser& parser, const std::stop_token& stop) {
  const NameValuePairs query = {{"watch", "true"},
                                {"resourceVersion", version_},
                                {"allowWatchBookmarks", "true"},
                                {"timeoutSeconds", std::to_string(kWatchLength.count())}};
  std::string pending;
  Status applied;
  const auto read = [&](std::string_view piece) {
    if (piece.empty()) SetState(true, "");
    for (size_t end = piece.find('\n'); applied && end != std::string_view::npos; end = piece.find('\n')) {
      pending += piece.substr(0, end);
      piece.remove_prefix(end + 1);
      const Result<Json> event = ParseAnswer(parser, pending);
      applied = event ? Apply(*event) : Invalid("{}", event.error().message);
      pending.clear();
    }
    pending += piece;
    if (std::ssize(pending) > kLargestEvent)
      applied = Invalid("an event is over {}", FormatBytes(kLargestEvent));
    return applied.has_value();
  };
  RETURN_IF_ERROR(
      api_.Stream(fmt::format("/api/v1/{}?{}", resource_, FormatQuery(query)), kWatchTimeout, read, stop));
  return applied;
}

template <typename Object>
Status Mirror<Object>::Apply(const Json& event) {
  const std::string type = event["type"].Text();
  const Json json = event["object"];
  if (type == "ERROR") {
    // Whatever it is, such as a version from before etcd was restored, a new list gets past it.
    if (json["code"].Integer() == kGoneStatus) return Invalid("the watch of {} has expired", resource_);
    return Invalid("the watch of {} failed: {}", resource_, json["message"].Text());
  }
  Object object;
  Parse(json, object);
  if (!object.meta.version.empty()) version_ = object.meta.version;
  last_contact_ = now_();
  const std::string uid = object.meta.uid;
  const std::lock_guard lock(mutex_);
  if (type == "DELETED") {
    objects_.erase(uid);
    Bury(std::move(object), last_contact_, /*unseen=*/false);
  } else if (type == "ADDED" || type == "MODIFIED") {
    objects_[uid] = std::make_shared<const Object>(std::move(object));
  }
  return {};
}

template <typename Object>
void Mirror<Object>::Bury(Object object, Time time, bool unseen) {
  object.meta.gone = time;
  object.meta.unseen_end = unseen;
  gone_.push_back(std::make_shared<const Object>(std::move(object)));
  if (++buried_ % kMostGone == 1 && gone_.size() > kMostGone)
    LogWarning("deleted {} are not being recorded, so the oldest are dropped", resource_);
  if (gone_.size() > kMostGone) gone_.pop_front();
}

template <typename Object>
void Mirror<Object>::SetState(bool current, std::string error) {
  const std::lock_guard lock(mutex_);
  current_ = current;
  error_ = std::move(error);
  changed_.notify_all();
}

template <typename Object>
Result<typename Mirror<Object>::Snapshot> Mirror<Object>::Take(Duration patience,
                                                               const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, stop, patience, [&] { return current_ || !error_.empty(); });
  if (!current_)
    return Fail(ErrorCode::kUnavailable, "{}",
                error_.empty() ? fmt::format("the {} are still being listed", resource_) : error_);
  Snapshot snapshot{.objects = {gone_.begin(), gone_.end()}, .gone_until = buried_};
  for (const auto& [uid, object] : objects_) snapshot.objects.push_back(object);
  return snapshot;
}

template <typename Object>
void Mirror<Object>::Forget(uint64_t gone_until) {
  const std::lock_guard lock(mutex_);
  while (gone_.size() > buried_ - gone_until) gone_.pop_front();
}

template class Mirror<PodObject>;
template class Mirror<NodeObject>;

}  // namespace fleetlens::kube
