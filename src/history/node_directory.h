#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/job.h"
#include "model/node.h"

namespace fleetlens {

// Adds to a job's record what only the scheduler's list of nodes can tell. The list must outlive it.
class NodeDirectory {
 public:
  explicit NodeDirectory(std::span<const SchedulerNode> nodes);

  // Fills in each share's aliases, whether it is the whole node, and how many GPUs it has.
  Job Complete(Job job) const;

 private:
  std::map<std::string_view, const SchedulerNode*> nodes_;
  std::map<std::string, std::vector<std::string>> aliases_;
};

}  // namespace fleetlens
