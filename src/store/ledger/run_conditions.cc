#include "store/ledger/run_conditions.h"

#include <cstdint>
#include <utility>

#include "base/text.h"

namespace fleetlens {
namespace {

// A list as one parameter, for json_each, so that the statement does not depend on its length.
std::string JsonArray(const std::vector<std::string>& values) {
  std::string json;
  for (const std::string& value : values) {
    json += json.empty() ? "[\"" : ",\"";
    for (const char c : value) {
      const bool plain = static_cast<uint8_t>(c) >= ' ' && c != '"' && c != '\\';
      json += plain ? std::string(1, c) : fmt::format("\\u{:04x}", static_cast<int>(c));
    }
    json += '"';
  }
  return json + "]";
}

}  // namespace

RunConditions::RunConditions(const RunSearch& search, Time now) : parameters_{now} {
  if (!search.users.empty()) Add("user " + OneOf(search.users));
  if (!search.accounts.empty()) Add("account " + OneOf(search.accounts));
  if (!search.states.empty()) Add("state " + OneOf(search.states));
  if (!search.partitions.empty()) {
    // A waiting job may name several. Looking among them takes ten times as long as the comparison.
    Add(
        fmt::format("iif(instr(partition, ','), EXISTS (SELECT 1 FROM json_each({0}) "
                    "WHERE instr(',' || partition || ',', ',' || value || ',')), "
                    "partition IN (SELECT value FROM json_each({0})))",
                    BindCopy(JsonArray(search.partitions))));
  }
  if (!search.nodes.empty())
    Add(fmt::format("id IN (SELECT run_id FROM run_hosts WHERE host {})", OneOf(search.nodes)));
  if (!search.name.empty())
    Add(fmt::format(R"(name LIKE {} ESCAPE '\')", BindCopy("%" + EscapeForLike(search.name) + "%")));
  if (!search.findings.empty()) {
    uint64_t kinds = 0;
    for (const FindingKind kind : search.findings) kinds |= uint64_t{1} << std::to_underlying(kind);
    Add(fmt::format("id IN (SELECT run_id FROM findings WHERE (1 << kind) & {})", Bind(kinds)));
  }
  // As the index has it.
  if (search.since) Add("coalesce(end_time, 9223372036854775807) >= " + Bind(*search.since));
  if (search.until) Add("listed_time < " + Bind(*search.until));
}

std::string RunConditions::Bind(SqlValue value) {
  parameters_.push_back(value);
  return fmt::format("?{}", parameters_.size());
}

void RunConditions::Add(std::string_view condition) { sql_ += fmt::format(" AND ({})", condition); }

std::string RunConditions::OneOf(const std::vector<std::string>& values) {
  if (values.size() == 1) return "= " + Bind(values.front());
  return fmt::format("IN (SELECT value FROM json_each({}))", BindCopy(JsonArray(values)));
}

}  // namespace fleetlens
