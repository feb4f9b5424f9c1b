// Makes the requests for one target out of what was queued for it.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "base/time.h"
#include "net/http.h"
#include "prom/relabel.h"
#include "prom/remote_write.h"

namespace fleetlens {

// What a target gets of the samples, and in which portions.
struct Shaping {
  NameValuePairs labels;           // For the series that lack them.
  std::vector<RelabelRule> rules;  // A series, with those labels, must pass them all.
  bool exemplars = false;
  bool histograms = false;  // Native ones.

  std::optional<int64_t> most_samples;  // In a request.
  int64_t most_bytes = 4 * kMiB;        // In a request, before compression.
  std::optional<Duration> age_limit;
  std::optional<int64_t> most_labels;  // Of a series.
  std::optional<int64_t> most_label_bytes;

  // Whether a request of the agent's can go as it is.
  bool IsPlain() const;
};

// The same, but within the limits of Amazon Managed Prometheus.
Shaping ForManagedPrometheus(Shaping shaping);

// Samples that were not sent, since the target would refuse them.
struct Withheld {
  int64_t too_old = 0;
  int64_t too_large = 0;
};

// The requests that must be sent one after another. Not thread-safe.
//
// Each message is cut into pieces by itself, and a request joins whole pieces. Prometheus refuses all of a
// request for one sample that it has passed, as after a crash. Such a request is taken apart again, and
// since a message is always cut alike, no piece holds both samples that were sent and others that were not.
class Shard {
 public:
  // `shaping` must outlive it.
  explicit Shard(const Shaping& shaping) : shaping_(&shaping) {}

  // Deals out the series of a message, such that all of one `instance` go to the same shard.
  static Status Deal(std::string_view message, std::span<Shard> shards);

  // Adds a request body that needs no shaping. No other kind may wait beside it.
  void AddBody(std::string body);

  bool empty() const { return pieces_.empty(); }

  // The body of the next request, if any is left.
  std::optional<std::string> Front(Time now);

  // Removes what Front gave.
  void Pop();

  // Has Front give the pieces of its last request one by one. False if that was a single one.
  bool TakeApart();

  // Since the last call.
  Withheld TakeWithheld() { return std::exchange(withheld_, {}); }

 private:
  struct Piece {
    std::string bytes;
    bool compressed = false;
    int64_t samples = 0;
    Time oldest = Time::max();
    bool alone = false;
  };

  void Add(const WrittenSeries& series);
  void DropOlderThan(Time cutoff, Piece& piece);
  bool Fits(int64_t samples, size_t bytes) const;

  const Shaping* shaping_;
  std::deque<Piece> pieces_;
  bool last_is_open_ = false;  // To more series of the message that is being dealt.
  size_t given_ = 0;
  Withheld withheld_;
};

}  // namespace fleetlens
