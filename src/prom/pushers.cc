#include "prom/pushers.h"

#include <map>

namespace fleetlens {
namespace {

constexpr Duration kFlushPatience = 5s;

// FNV-1a, because a queue must be found again by a later release, which std::hash does not promise.
uint64_t StableHash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<uint8_t>(c)) * 0x100000001b3;
  return hash;
}

}  // namespace

std::string QueueKey(const PushTarget& target) {
  const std::string url = ParseUrl(target.remote.url).value_or(Url{}).display;
  return fmt::format("{:016x}", StableHash(target.name.empty() ? url : "name " + target.name));
}

Result<Pushers> StartPushers(std::span<const PushTarget> targets, PushRole role,
                             const std::function<Result<DiskQueue>(const PushTarget&)>& open_queue) {
  Pushers pushers;
  std::map<std::string, int> seen;
  for (const PushTarget& target : targets) {
    ASSIGN_OR_RETURN(auto client, RemoteClient::Open(target.remote));
    ASSIGN_OR_RETURN(DiskQueue queue, open_queue(target));
    // The signal of a failing target goes by the URL alone, and two targets must not share its series.
    std::string url = client->name();
    if (const int place = ++seen[url]; place > 1) url += fmt::format("#{}", place);
    pushers.push_back(
        std::make_unique<Pusher>(target, std::move(url), role, std::move(client), std::move(queue)));
  }
  return pushers;
}

void FlushPushers(const Pushers& pushers) {
  const Time deadline = Now() + kFlushPatience;
  for (const auto& pusher : pushers) pusher->Hurry();
  for (const auto& pusher : pushers) pusher->AwaitEmpty(deadline);
}

}  // namespace fleetlens
