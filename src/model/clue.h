// A clue is one thing that one source says about nodes, instances and jobs. Spans and links are worked out
// from clues whenever they are asked for, so clues may come in any order and more than once.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace fleetlens {

// The numbers of these three enums are stored in the ledger: never change or reuse one.

// Where sources disagree, the one with the lower number is believed.
enum class Witness : uint8_t {
  kAgent = 1,
  kHyperPodApi = 2,
  kHyperPodConfig = 3,
  kSlurm = 4,
  kLogFile = 5,
  kLogStream = 6,
  kCloudTrail = 7,
  kScaleJournal = 8,
  kKubernetes = 9,
};

// Each says which fields it has; those in brackets may be empty.
enum class ClueKind : uint8_t {
  kBound = 1,       // node, instance_id, [address, instance_type, market]: the name became that instance's.
  kSeen = 2,        // node, instance_id, [until, address, instance_type, zone, market, text: its
                    // HyperPod group]: it was so then.
  kDescribed = 3,   // instance_id, [address, instance_type, zone, market]: it was launched.
  kTerminated = 4,  // instance_id, [text: why]: its end was asked for.
  kTerminationFailed = 5,  // instance_id.
  kSuspended = 6,          // node: Slurm powered it down, or its instance shut itself down.
  kResumed = 7,            // node: Slurm asked for an instance, so it had none.
  kLaunchFailed = 8,       // [node, job_id], text: an instance was wanted and not had.
  kJobWoke = 9,      // node, job_id: ParallelCluster was told that the job has it. It may be up already.
  kJobStarted = 10,  // node, job_id, [display_id]: Slurm allocated it to the job.
  kJobEnded = 11,    // job_id, [text: how]: this attempt let go of all its nodes.
  kJobSeen = 12,     // node, job_id, [until, instance_id]: slurmd spoke of it. With an instance_id, `node`
                     // is the instance's host name, which may not be its name in Slurm.
};

enum class Market : uint8_t { kUnknown = 0, kOnDemand = 1, kSpot = 2 };

struct Clue {
  ClueKind kind{};
  Time time;
  Time until;  // The last moment at which it was still so. Never before `time`.

  std::string node;
  std::string instance_id;
  std::string job_id;      // The raw id.
  std::string display_id;  // Like "4_1", where that differs.
  std::string address;     // Several are separated by commas.
  std::string instance_type;
  std::string zone;
  Market market = Market::kUnknown;
  std::string text;

  Witness witness{};
  std::string place;  // The file, the log stream or the API call.
  int64_t line = 0;   // From 1; 0 where there are no lines.

  // What was taken off a log's local time to give `time`. A clue is known by the time as it was written,
  // so reading a log again with the right zone corrects its clues and does not double them.
  Duration utc_offset{};
  bool zone_assumed = false;  // Neither the user nor the logs said which zone it was.

  bool operator==(const Clue&) const = default;
};

// Takes clues as they are found.
using ClueSink = std::function<void(Clue)>;

// Clues by what they are about. Each call gives them in no particular order.
class ClueSource {
 public:
  virtual ~ClueSource() = default;

  virtual Result<std::vector<Clue>> OfNode(std::string_view node) const = 0;
  virtual Result<std::vector<Clue>> OfInstance(std::string_view instance_id) const = 0;
  virtual Result<std::vector<Clue>> OfAddress(std::string_view address) const = 0;
  // Those whose job_id or display_id is `id`, or whose display_id starts with it and then '_' or '+'.
  virtual Result<std::vector<Clue>> OfJob(std::string_view id) const = 0;
};

// The names in the API, like "log_file", "job_started" and "spot". Market::kUnknown's is empty.
std::string_view NameOf(Witness witness);
std::string_view NameOf(ClueKind kind);
std::string_view NameOf(Market market);

// "i-" and 8 or 17 hexadecimal digits.
bool IsInstanceId(std::string_view text);

}  // namespace fleetlens
