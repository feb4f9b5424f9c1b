#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "aws/put_metrics.h"

namespace fleetlens::cloudwatch {

// Of data, since the start.
struct Outcomes {
  int64_t sent = 0;
  int64_t rejected = 0;  // CloudWatch would not take them.
  int64_t dropped = 0;   // They waited too long, or too many did.
};

// The data that CloudWatch has yet to take, in memory. SendAll is for one thread; the rest is thread-safe.
class Outbox {
 public:
  using Put = std::function<aws::Answer<void>(std::span<const aws::Datum>)>;

  // Beyond `capacity`, the oldest are dropped.
  explicit Outbox(size_t capacity) : capacity_(capacity) {}

  void Add(std::vector<aws::Datum> data);

  // Sends the oldest first, until none is left or a call fails; what was not taken stays. A call that is
  // refused for its data is split until the bad ones are found. Their metrics are then not tried for an hour,
  // and the error lasts as long.
  Status SendAll(const Put& put, Time now);

  size_t waiting() const;
  Outcomes outcomes() const;

 private:
  struct Rejection {
    Time until;
    std::string message;
  };

  std::vector<aws::Datum> TakeSome(Time now);
  void PutBack(std::span<const aws::Datum> data);
  void DropExcess();

  // Removes from the front of `data` what is settled, for good or ill.
  Status Send(const Put& put, std::span<const aws::Datum>& data, size_t count, Time now);

  const size_t capacity_;
  std::map<std::string, Rejection> rejections_;  // By key.

  mutable std::mutex mutex_;  // Guards all below. It is not held during a call.
  std::deque<aws::Datum> data_;
  Outcomes outcomes_;
};

}  // namespace fleetlens::cloudwatch
