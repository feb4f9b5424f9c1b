#include "store/ledger/node_table.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"

namespace fleetlens {
namespace {

constexpr std::string_view kAgentSource = "agent";
constexpr Duration kStockHostKept = 24h;

std::vector<std::string> SplitList(std::string_view text) {
  const std::vector<std::string_view> parts = Split(text, ",");
  return {parts.begin(), parts.end()};
}

NodeRecord ToRecord(SqlRow& row) {
  NodeRecord record;
  SchedulerNode& node = record.scheduler.emplace();
  row.Scan(node.name, node.hostname, node.address, node.state, node.reason, node.cpus, node.cpus_allocated,
           node.memory_bytes, node.memory_allocated_bytes, node.gpus, node.gpus_allocated, record.listed);
  node.flags = SplitList(row.Get<std::string>());
  node.partitions = SplitList(row.Get<std::string>());
  record.name = node.name;
  return record;
}

Observation<Instance> ToInstance(SqlRow& row) {
  Observation<Instance> seen;
  Instance& what = seen.what;
  row.Scan(seen.node, what.instance_id, what.instance_type, what.boot_id, what.addresses, seen.first_seen,
           seen.last_seen);
  return seen;
}

Observation<Device> ToDevice(SqlRow& row) {
  Observation<Device> seen;
  Device& what = seen.what;
  row.Scan(seen.node, what.id, what.index, what.minor, what.scheduler_index, what.model, seen.first_seen,
           seen.last_seen);
  return seen;
}

// All nodes, without instances. An agent that goes by an alias of a listed node is that node.
Result<std::vector<NodeRecord>> LoadBareNodes(Database& database) {
  ASSIGN_OR_RETURN(auto records, Select(database, "SELECT * FROM nodes", {}, ToRecord));
  ASSIGN_OR_RETURN(auto aliases, LoadAliases(database));
  std::set<std::string> taken;
  for (NodeRecord& record : records) {
    record.hosts = std::move(aliases[record.name]);
    record.hosts.insert(record.hosts.begin(), record.name);
    taken.insert(record.hosts.begin(), record.hosts.end());
  }
  // Stock exporters often go by addresses, of which a cloud has no end.
  ASSIGN_OR_RETURN(const auto seen, Select<std::string>(database, R"(
      SELECT DISTINCT node FROM instance_observations UNION
      SELECT host FROM stock_hosts WHERE last_sample > (SELECT max(last_sample) FROM stock_hosts) - ?)",
                                                        {kStockHostKept.count()}));
  for (const std::string& name : seen) {
    if (!taken.contains(name)) records.push_back({.name = name, .hosts = {name}});
  }
  return records;
}

// Where nothing tells of instances, a new device means a new machine. One that merely stops answering is
// still the node's, for a day.
Result<Time> GuessArrival(Database& database, std::string_view host) {
  std::optional<Time> arrival;
  RETURN_IF_ERROR(database.Query(
      "SELECT max(max(first_seen), max(last_seen) - ?) FROM device_observations WHERE node = ?",
      {kStockHostKept.count(), host}, [&](SqlRow& row) { row.Scan(arrival); }));
  return arrival.value_or(Time());
}

}  // namespace

Status SaveSchedulerNodes(Database& database, std::span<const SchedulerNode> nodes) {
  ASSIGN_OR_RETURN(auto records, Select(database, "SELECT * FROM nodes WHERE listed", {}, ToRecord));
  std::map<std::string, SchedulerNode> before;
  for (NodeRecord& record : records) before.emplace(record.name, *std::move(record.scheduler));
  for (SchedulerNode node : nodes) {
    node.instance_id.clear();
    node.instance_type.clear();
    if (const auto entry = before.extract(node.name); entry && entry.mapped() == node) continue;
    RETURN_IF_ERROR(
        database.Execute("INSERT OR REPLACE INTO nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 1, ?, ?)",
                         {node.name, node.hostname, node.address, node.state, node.reason, node.cpus,
                          node.cpus_allocated, node.memory_bytes, node.memory_allocated_bytes, node.gpus,
                          node.gpus_allocated, Join(node.flags, ","), Join(node.partitions, ",")}));
  }
  for (const auto& [name, node] : before) {
    RETURN_IF_ERROR(database.Execute("UPDATE nodes SET listed = 0 WHERE name = ?", {name}));
  }
  return {};
}

Status SaveObservation(Database& database, const Observation<Instance>& observation) {
  const auto& [node, what, first_seen, last_seen] = observation;
  return database.Execute(
      "INSERT INTO instance_observations VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
      "first_seen = min(first_seen, excluded.first_seen), last_seen = max(last_seen, excluded.last_seen)",
      {node, kAgentSource, what.instance_id, what.instance_type, what.boot_id, what.addresses, first_seen,
       last_seen});
}

Status SaveObservation(Database& database, const Observation<Device>& observation) {
  const auto& [node, what, first_seen, last_seen] = observation;
  return database.Execute(
      "INSERT INTO device_observations VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
      "first_seen = min(first_seen, excluded.first_seen), last_seen = max(last_seen, excluded.last_seen)",
      {node, what.id, what.index, what.minor, what.scheduler_index, what.model, first_seen, last_seen});
}

Status SaveStockSample(Database& database, std::string_view host, Time time) {
  return database.Execute(
      "INSERT INTO stock_hosts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET last_sample = max(last_sample, ?2)",
      {host, time});
}

Status LoadInstances(Database& database, NodeRecord& record, int most) {
  record.instances.clear();
  for (const std::string& host : record.hosts) {
    ASSIGN_OR_RETURN(
        const auto seen,
        Select(database,
               "SELECT node, instance_id, instance_type, boot_id, addresses, first_seen, last_seen "
               "FROM instance_observations WHERE node = ? ORDER BY last_seen DESC LIMIT ?",
               {host, most}, ToInstance));
    record.instances.insert(record.instances.end(), seen.begin(), seen.end());
    if (!seen.empty()) record.last_report = std::max(record.last_report, {seen.front().last_seen});
    RETURN_IF_ERROR(database.Query(
        "SELECT last_sample FROM stock_hosts WHERE host = ?", {host},
        [&](SqlRow& row) { record.last_report = std::max(record.last_report, {row.Get<Time>()}); }));
  }
  ASSIGN_OR_RETURN(const auto told, Select(database, R"(
      SELECT node, instance_id, max(instance_type), '', max(address), min(time), max(until) FROM clues
      WHERE node = ? AND kind IN (1, 2)
        AND NOT EXISTS (SELECT 1 FROM instance_observations AS seen WHERE seen.instance_id = clues.instance_id)
      GROUP BY instance_id ORDER BY max(until) DESC LIMIT ?)",
                                           {record.name, most}, ToInstance));
  record.instances.insert(record.instances.end(), told.begin(), told.end());
  std::ranges::sort(record.instances, std::greater(), &Observation<Instance>::last_seen);
  if (std::ssize(record.instances) > most) record.instances.resize(static_cast<size_t>(most));
  return {};
}

Result<std::vector<NodeRecord>> LoadNodes(Database& database) {
  ASSIGN_OR_RETURN(auto records, LoadBareNodes(database));
  for (NodeRecord& record : records) RETURN_IF_ERROR(LoadInstances(database, record, 1));
  std::ranges::sort(records, NaturalLess, &NodeRecord::name);
  return records;
}

Result<NodeRecord> FindNode(Database& database, std::string_view key, int most_instances) {
  ASSIGN_OR_RETURN(auto records, LoadBareNodes(database));
  const auto find = [&](std::string_view host) {
    return std::ranges::find_if(records,
                                [&](const NodeRecord& r) { return std::ranges::count(r.hosts, host) > 0; });
  };
  auto found = find(key);
  if (found == records.end() && !key.empty()) {
    ASSIGN_OR_RETURN(const auto hosts, Select<std::string>(database, R"(
        SELECT node, last_seen FROM instance_observations
          WHERE instance_id = ?1 OR instr(',' || addresses || ',', ',' || ?1 || ',')
        UNION ALL SELECT node, last_seen FROM device_observations WHERE device_id = ?1
        UNION ALL SELECT node, until FROM clues WHERE (node = ?1 OR instance_id = ?1) AND kind IN (1, 2)
        ORDER BY last_seen DESC LIMIT 1)",
                                                           {key}));
    if (!hosts.empty()) found = find(hosts.front());
    // It is known only from logs.
    if (!hosts.empty() && found == records.end())
      found = records.insert(found, {.name = hosts.front(), .hosts = hosts});
  }
  if (found == records.end()) {
    return Fail(ErrorCode::kNotFound, "no node has had the name, address, instance id or GPU UUID '{}'", key);
  }
  RETURN_IF_ERROR(LoadInstances(database, *found, most_instances));
  return std::move(*found);
}

Result<std::map<std::string, std::vector<std::string>>> LoadAliases(Database& database) {
  ASSIGN_OR_RETURN(auto records, Select(database, "SELECT * FROM nodes WHERE listed", {}, ToRecord));
  std::vector<SchedulerNode> listed;
  listed.reserve(records.size());
  for (NodeRecord& record : records) listed.push_back(*std::move(record.scheduler));
  return UniqueAliases(listed);
}

Result<std::optional<SchedulerNode>> LoadSchedulerNode(Database& database, std::string_view name) {
  ASSIGN_OR_RETURN(auto records, Select(database, "SELECT * FROM nodes WHERE name = ?", {name}, ToRecord));
  return records.empty() ? std::nullopt : std::move(records.front().scheduler);
}

Result<std::vector<Observation<Device>>> LoadDeviceHistory(Database& database, std::string_view device_id) {
  return Select(database, "SELECT * FROM device_observations WHERE device_id = ? ORDER BY first_seen",
                {device_id}, ToDevice);
}

Result<std::vector<Observation<Device>>> LoadDevices(Database& database, const NodeRecord& node) {
  const Observation<Instance>* latest = node.instances.empty() ? nullptr : &node.instances.front();
  // A stock exporter may go by another name than whatever told of the instance.
  std::vector<std::string> hosts = node.hosts;
  if (latest != nullptr) hosts.insert(hosts.begin(), latest->node);
  for (const std::string& host : hosts) {
    ASSIGN_OR_RETURN(const Time since, latest != nullptr ? latest->first_seen : GuessArrival(database, host));
    // With max(), SQLite takes the other columns from the row that has it.
    ASSIGN_OR_RETURN(auto devices, Select(database, R"(
        SELECT node, device_id, driver_index, minor, scheduler_index, model, first_seen, max(last_seen)
        FROM device_observations WHERE node = ? AND last_seen >= ? GROUP BY device_id
        ORDER BY driver_index, length(device_id), device_id)",
                                          {host, since}, ToDevice));
    if (!devices.empty()) return devices;
  }
  return {};
}

}  // namespace fleetlens
