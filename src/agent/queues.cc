#include "agent/queues.h"

#include "base/file.h"
#include "base/log.h"
#include "net/http_client.h"

namespace fleetlens {
namespace {

// FNV-1a, because a queue must be found again by a later release, which std::hash does not promise.
uint64_t StableHash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<uint8_t>(c)) * 0x100000001b3;
  return hash;
}

}  // namespace

Result<DiskQueue> OpenQueue(const std::string& data_folder, const std::string& node, const std::string& url,
                            DiskQueue::Limits limits) {
  ASSIGN_OR_RETURN(const Url parsed, ParseUrl(url));
  const std::string name = fmt::format("queues/{}-{:016x}", PercentEncode(node), StableHash(parsed.display));
  auto queue = DiskQueue::Open(JoinPath(data_folder, name), limits);
  if (queue || queue.error().code == ErrorCode::kInvalid) return queue;
  if (queue.error().code == ErrorCode::kInUse) {
    return Fail(ErrorCode::kInUse,
                "an agent of node {} already pushes to {} from {}; stop it, or give this one its own --node",
                node, parsed.display, data_folder);
  }
  LogWarning("{}; samples for {} will wait in memory only; give --data a folder that can be written",
             queue.error().message, parsed.display);
  return DiskQueue::InMemory(limits);
}

}  // namespace fleetlens
