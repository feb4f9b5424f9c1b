// A copy of all the cluster's pods, or nodes, that a list and then a watch keep up to date.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "kube/api.h"
#include "kube/objects.h"

namespace fleetlens::kube {

class JsonParser;

// For PodObject and NodeObject.
template <typename Object>
class Mirror {
 public:
  // What has gone is kept for a reader that has not got to it yet, up to this many.
  static constexpr size_t kMostGone = 100'000;

  struct Snapshot {
    // Those that have gone and have not been forgotten come first, each as it last was.
    std::vector<std::shared_ptr<const Object>> objects;
    uint64_t gone_until = 0;  // For Forget.
  };

  // `resource` is like "pods".
  Mirror(std::string resource, Api& api, std::function<Time()> now = Now)
      : resource_(std::move(resource)), api_(api), now_(std::move(now)) {}

  // Each is for one thread. A turn lists if need be, and watches until that ends. Run takes turns until it is
  // stopped, with pauses after failures.
  Status Turn(const std::stop_token& stop);
  void Run(const std::stop_token& stop);

  // The rest is thread-safe.

  // Fails while the copy may be out of date. If that is only because a list is under way, it waits for up to
  // `patience`.
  Result<Snapshot> Take(Duration patience, const std::stop_token& stop);

  // Drops what had gone by that snapshot.
  void Forget(uint64_t gone_until);

 private:
  using Objects = std::map<std::string, std::shared_ptr<const Object>>;  // By UID.

  Status List(JsonParser& parser, const std::stop_token& stop);
  Status Watch(JsonParser& parser, const std::stop_token& stop);
  Status Apply(const Json& event);
  void Bury(Object object, Time time, bool unseen);  // With the lock held.
  void SetState(bool current, std::string error);

  const std::string resource_;
  Api& api_;
  const std::function<Time()> now_;
  std::string version_;  // From which to watch. Empty if a list is needed.
  Time last_contact_;    // The copy was right until then.

  std::mutex mutex_;  // Guards all below.
  std::condition_variable_any changed_;
  bool current_ = false;
  std::string error_;
  Objects objects_;
  std::deque<std::shared_ptr<const Object>> gone_;
  uint64_t buried_ = 0;
};

}  // namespace fleetlens::kube
