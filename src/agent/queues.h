#pragma once

#include <string>

#include "base/result.h"
#include "net/disk_queue.h"
#include "prom/push_target.h"

namespace fleetlens {

// The queue of one node for one target, below the data folder. Where that cannot be written, a queue in
// memory and a warning: samples that may be lost are better than none.
Result<DiskQueue> OpenQueue(const std::string& data_folder, const std::string& node, const PushTarget& target,
                            DiskQueue::Limits limits);

}  // namespace fleetlens
