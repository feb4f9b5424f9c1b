// Nodes in the ledger: as the scheduler lists them, and as their agents describe them.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/node.h"
#include "store/database.h"

namespace fleetlens {

struct NodeRecord {
  std::string name;
  std::optional<SchedulerNode> scheduler;        // As it was last listed, if it ever was.
  bool listed = false;                           // Whether the scheduler still lists it.
  std::vector<std::string> hosts;                // The names under which its samples may come.
  std::vector<Observation<Instance>> instances;  // Latest first. Those that no agent saw have no boot id.
  std::optional<Time> last_report;               // From an agent or a stock exporter.
};

// `nodes` is the scheduler's whole list.
Status SaveSchedulerNodes(Database& database, std::span<const SchedulerNode> nodes);

// Each widens the time of an equal observation, if there is one.
Status SaveObservation(Database& database, const Observation<Instance>& observation);
Status SaveObservation(Database& database, const Observation<Device>& observation);

// Samples have come under that name, and no agent has said what is behind it.
Status SaveStockSample(Database& database, std::string_view host, Time time);

// Every node that the scheduler or an agent has told of, or a stock exporter in the last day that any did, in
// natural order, each with its latest instance.
Result<std::vector<NodeRecord>> LoadNodes(Database& database);

// Gives the record its `most` latest instances, in place of those that it has.
Status LoadInstances(Database& database, NodeRecord& record, int most);

// The node with that name, alias, address, instance id or device id, with up to `most_instances`
// instances. Where several have had it, the latest. kNotFound if none has.
Result<NodeRecord> FindNode(Database& database, std::string_view key, int most_instances);

// By node name, the other names under which the samples of the listed nodes may come.
Result<std::map<std::string, std::vector<std::string>>> LoadAliases(Database& database);

// As the scheduler last listed it, if it ever did.
Result<std::optional<SchedulerNode>> LoadSchedulerNode(Database& database, std::string_view name);

// Wherever the device with this id has been seen, oldest first.
Result<std::vector<Observation<Device>>> LoadDeviceHistory(Database& database, std::string_view device_id);

// The devices of the node's latest instance, or if none is known, those that it was last seen with.
Result<std::vector<Observation<Device>>> LoadDevices(Database& database, const NodeRecord& node);

}  // namespace fleetlens
