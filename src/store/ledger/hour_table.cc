#include "store/ledger/hour_table.h"

#include <cmath>
#include <unordered_map>
#include <utility>

#include "base/varint.h"

namespace fleetlens {
namespace {

using waste::Machine;
using waste::Slice;

// Amounts are stored in these parts of a unit. Every number up to 16 divides it.
constexpr int64_t kParts = 720'720;
constexpr Duration kWholeTime = 5min;
constexpr uint64_t kLargestCode = (uint64_t{1} << 40U) - 1;  // So that damage cannot overflow.

int64_t NumberOf(Time hour) { return hour.time_since_epoch() / 1h; }
Time HourNumbered(int64_t number) { return Time() + number * 1h; }

// Most times are whole steps and most amounts whole units, and those take one byte. `value` is not negative.
void PutMostlyWhole(std::string& bytes, int64_t value, int64_t whole) {
  PutUnsigned(bytes, static_cast<uint64_t>(value % whole == 0 ? value / whole * 2 : value * 2 + 1));
}

int64_t ReadMostlyWhole(VarintReader& reader, int64_t whole) {
  const auto code = static_cast<int64_t>(reader.Unsigned() & kLargestCode);
  return code % 2 == 0 ? code / 2 * whole : code / 2;
}

std::string Encode(std::span<const Slice> slices, Time hour) {
  std::string bytes;
  int64_t last_run_id = 0;
  for (const Slice& slice : slices) {
    PutMostlyWhole(bytes, (slice.span.from - hour).count(), kWholeTime.count());
    PutMostlyWhole(bytes, (slice.span.to - hour).count(), kWholeTime.count());
    PutMostlyWhole(bytes, std::llround(slice.amount * kParts), kParts);
    const bool held = slice.run_id != 0;
    PutUnsigned(bytes, std::to_underlying(slice.use) * 2U + (held ? 1U : 0U));
    if (held) PutSigned(bytes, slice.run_id - std::exchange(last_run_id, slice.run_id));
  }
  return bytes;
}

bool Decode(std::string_view bytes, Time hour, std::vector<Slice>& slices) {
  slices.clear();
  VarintReader reader(bytes);
  int64_t last_run_id = 0;
  while (!reader.empty()) {
    Slice& slice = slices.emplace_back();
    slice.span.from = hour + Duration(ReadMostlyWhole(reader, kWholeTime.count()));
    slice.span.to = hour + Duration(ReadMostlyWhole(reader, kWholeTime.count()));
    slice.amount = static_cast<double>(ReadMostlyWhole(reader, kParts)) / kParts;
    const uint64_t code = reader.Unsigned();
    if (code / 2 >= waste::kUses.size()) reader.Reject();
    slice.use = static_cast<waste::Use>(code / 2);
    if (code % 2 == 0) continue;
    if (__builtin_add_overflow(last_run_id, reader.Signed(), &last_run_id)) reader.Reject();
    slice.run_id = last_run_id;
  }
  return reader.ok();
}

Result<int64_t> IdOf(Database& database, const Machine& machine) {
  const std::vector<SqlValue> fields = {
      machine.node, machine.instance_type, machine.spot, machine.partitions, std::to_underlying(machine.unit),
      machine.size};
  ASSIGN_OR_RETURN(const auto ids,
                   Select<int64_t>(database,
                                   "SELECT id FROM machines WHERE (node, instance_type, spot, "
                                   "partitions, unit, size) = (?, ?, ?, ?, ?, ?)",
                                   fields));
  if (!ids.empty()) return ids.front();
  RETURN_IF_ERROR(database.Execute("INSERT INTO machines VALUES (NULL, ?, ?, ?, ?, ?, ?)", fields));
  return database.last_inserted_id();
}

Machine ToMachine(SqlRow& row) {
  Machine machine{.unit = static_cast<waste::Unit>(row.Get<int>())};
  row.Scan(machine.node, machine.instance_type, machine.spot, machine.partitions, machine.size);
  return machine;
}

}  // namespace

Status SaveNodeHour(Database& database, std::string_view node, const waste::NodeHour& hour,
                    bool may_have_expired) {
  const int64_t number = NumberOf(hour.start);
  ASSIGN_OR_RETURN(const auto samples,
                   Select<int64_t>(database,
                                   "SELECT samples FROM machines CROSS JOIN machine_hours "
                                   "ON hour = ? AND machine_id = id WHERE node = ? LIMIT 1",
                                   {number, node}));
  if (!samples.empty()) {
    if (may_have_expired && samples.front() > hour.samples) return {};
    RETURN_IF_ERROR(database.Execute(
        "DELETE FROM machine_hours WHERE hour = ? AND machine_id IN (SELECT id FROM machines WHERE node = ?)",
        {number, node}));
  }
  for (const auto& [machine, slices] : hour.uses) {
    ASSIGN_OR_RETURN(const int64_t id, IdOf(database, machine));
    RETURN_IF_ERROR(database.Execute("INSERT INTO machine_hours VALUES (?, ?, ?, ?)",
                                     {number, id, hour.samples, Blob{Encode(slices, hour.start)}}));
  }
  return {};
}

Result<TimeSpan> RemoveNodeHours(Database& database, std::string_view node) {
  ASSIGN_OR_RETURN(const auto ids,
                   Select<int64_t>(database, "SELECT id FROM machines WHERE node = ?", {node}));
  TimeSpan span{Time::max(), Time()};
  for (const int64_t id : ids) {
    RETURN_IF_ERROR(database.Query("DELETE FROM machine_hours WHERE machine_id = ? RETURNING hour", {id},
                                   [&](SqlRow& row) {
                                     const Time hour = HourNumbered(row.Get<int64_t>());
                                     span = {std::min(span.from, hour), std::max<Time>(span.to, hour + 1h)};
                                   }));
    RETURN_IF_ERROR(database.Execute("DELETE FROM machines WHERE id = ?", {id}));
  }
  return span;
}

Result<std::optional<Time>> FirstAccountedTime(Database& database) {
  ASSIGN_OR_RETURN(const auto numbers,
                   Select<int64_t>(database, "SELECT hour FROM machine_hours ORDER BY hour LIMIT 1", {}));
  if (numbers.empty()) return std::nullopt;
  const Time hour = HourNumbered(numbers.front());
  Time first = hour + 1h;
  RETURN_IF_ERROR(
      LoadMachineHours(database, {hour, hour + 1h}, [&](const Machine&, std::span<const Slice> slices) {
        for (const Slice& slice : slices) first = std::min(first, slice.span.from);
      }));
  return first;
}

Status LoadMachineHours(Database& database, TimeSpan span,
                        const std::function<void(const Machine&, std::span<const Slice>)>& receive) {
  std::unordered_map<int64_t, Machine> machines;
  std::vector<Slice> slices;
  const auto hand_over = [&](SqlRow& row) -> Status {
    const Time hour = HourNumbered(row.Get<int64_t>());
    const auto id = row.Get<int64_t>();
    if (!machines.contains(id)) {
      RETURN_IF_ERROR(database.Query(
          "SELECT unit, node, instance_type, spot, partitions, size FROM machines WHERE id = ?", {id},
          [&](SqlRow& found) { machines[id] = ToMachine(found); }));
    }
    if (!machines.contains(id) || !Decode(row.Get<std::string>(), hour, slices)) {
      return Fail(ErrorCode::kFailed,
                  "the ledger's hour from {} is damaged; restore a backup, or leave that hour out",
                  FormatRfc3339(hour));
    }
    receive(machines[id], slices);
    return {};
  };
  Status status;
  RETURN_IF_ERROR(
      database.Query("SELECT hour, machine_id, slices FROM machine_hours WHERE hour >= ? AND hour < ?",
                     {NumberOf(span.from + 1h - 1ms), NumberOf(span.to + 1h - 1ms)}, [&](SqlRow& row) {
                       if (status) status = hand_over(row);
                     }));
  return status;
}

}  // namespace fleetlens
