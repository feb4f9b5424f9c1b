#include "agent/queues.h"

#include "base/file.h"
#include "base/log.h"
#include "prom/pushers.h"

namespace fleetlens {

Result<DiskQueue> OpenQueue(const std::string& data_folder, const std::string& node, const PushTarget& target,
                            DiskQueue::Limits limits) {
  ASSIGN_OR_RETURN(const Url parsed, ParseUrl(target.remote.url));
  const std::string name = fmt::format("queues/{}-{}", PercentEncode(node), QueueKey(target));
  const std::string folder = JoinPath(data_folder, name);
  auto queue = DiskQueue::Open(folder, limits);
  if (queue || queue.error().code == ErrorCode::kInvalid) return queue;
  if (queue.error().code == ErrorCode::kInUse) {
    return Fail(ErrorCode::kInUse,
                "an agent of node {} already pushes to {} from {}; stop it, or give this one its own --node",
                node, WithoutQuery(parsed.display), data_folder);
  }
  if (queue.error().code == ErrorCode::kUnavailable) {
    LogWarning("{}; samples for {} will wait in memory until space is freed", queue.error().message,
               WithoutQuery(parsed.display));
    return DiskQueue::Deferred(folder, limits);
  }
  LogWarning("{}; samples for {} will wait in memory only; give --data a folder that can be written",
             queue.error().message, WithoutQuery(parsed.display));
  return DiskQueue::InMemory(limits);
}

}  // namespace fleetlens
