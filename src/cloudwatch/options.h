#pragma once

#include <memory>
#include <string>
#include <vector>

#include "aws/client.h"
#include "base/time.h"
#include "cloudwatch/choice.h"

namespace fleetlens::cloudwatch {

class Cap;

struct Options {
  std::vector<Choice> metrics;
  std::string name_space = "fleetlens";
  Duration period = 1min;
  int max_metrics = 100;
  aws::ClientOptions aws;
  bool dry_run = false;
  std::shared_ptr<Cap> shared_cap;  // Set by ShareCap.

  bool enabled() const { return !metrics.empty(); }
};

// For an agent and a server in one process, once their settings are read: together they then send no more
// metrics than the larger of their caps, and never the same one.
void ShareCap(Options& agent, Options& server);

}  // namespace fleetlens::cloudwatch
