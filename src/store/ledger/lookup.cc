#include "store/ledger/lookup.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace fleetlens {
namespace {

// Each gives a `text` and a `detail`, the better first. ?1 is what was typed, ?2 a LIKE pattern for what
// starts with it, and ?3 the only user.
struct Finder {
  MatchKind kind;
  std::string_view sql;
};

constexpr auto kFinders = std::to_array<Finder>({
    // Indexes find ids, but names have to be read one by one, so only those of the latest runs are.
    {MatchKind::kJob, R"(
        SELECT iif(?1 IN (job_id, group_id) AND (kind = '' OR ?1 = group_id), ?1, iif(instr(display_id, '['), group_id, display_id)) AS text,
               iif(kind = '', name, kind) || ' of ' || user || ', ' || lower(state) AS detail, max(listed_time) AS time
        FROM runs WHERE ?3 IN ('', user) AND id IN (
          SELECT id FROM runs WHERE job_id = ?1
          UNION SELECT id FROM runs
            WHERE group_id = CAST(CAST(?1 AS INTEGER) AS TEXT) AND ?1 IN (group_id, display_id)
          UNION SELECT id FROM runs WHERE kind != '' AND display_id = ?1
          UNION SELECT id FROM runs WHERE kind != '' AND name = ?1
          UNION SELECT run_id FROM run_pods WHERE uid = ?1 OR name = ?1
          UNION SELECT id FROM runs WHERE id > (SELECT max(id) FROM runs) - 20000
            AND (display_id LIKE ?2 ESCAPE '\' OR name LIKE '%' || ?2 ESCAPE '\'))
        GROUP BY text ORDER BY text = ?1 DESC, time DESC)"},
    // It hops along the index from each user to the next.
    {MatchKind::kUser, R"(
        WITH RECURSIVE users (name) AS (
          SELECT min(user) FROM runs
          UNION ALL SELECT (SELECT min(user) FROM runs WHERE user > users.name) FROM users WHERE name NOT NULL)
        SELECT name, '' FROM users WHERE name LIKE ?2 ESCAPE '\' AND ?3 IN ('', name) ORDER BY length(name), name)"},
    {MatchKind::kNode, R"(
        SELECT name, max(detail) FROM (
          SELECT name, iif(listed, lower(state || iif(flags = '', '', ',' || flags)), '') AS detail FROM nodes
          UNION SELECT node, '' FROM instance_observations
          UNION SELECT node, '' FROM clues WHERE kind IN (1, 2))
        WHERE name LIKE ?2 ESCAPE '\' GROUP BY name ORDER BY length(name), name)"},
    {MatchKind::kInstance, R"(
        SELECT instance_id, node || iif(instance_type = '', '', ', ' || instance_type), max(time) FROM (
          SELECT instance_id, node, instance_type, last_seen AS time FROM instance_observations
          UNION ALL SELECT instance_id, node, instance_type, until FROM clues WHERE kind IN (1, 2))
        WHERE instance_id LIKE ?2 ESCAPE '\' GROUP BY instance_id ORDER BY length(instance_id), max(time) DESC)"},
    // Each list is cut down to the one address that is the text, or else the first that starts with it.
    {MatchKind::kAddress, R"(
        SELECT substr(rest, 1, instr(rest, ',') - 1) AS text, node, max(time) FROM (
          SELECT node, time, substr(list, 1 + coalesce(nullif(instr(list, ',' || ?1 || ','), 0),
                                                       instr(list, ',' || ?1))) AS rest FROM (
            SELECT node, last_seen AS time, ',' || addresses || ',' AS list FROM instance_observations
            UNION ALL SELECT node, until, ',' || address || ',' FROM clues WHERE kind IN (1, 2)
            UNION ALL SELECT name, 1e18, ',' || iif(address = name, '', address) || ',' ||
                             iif(hostname = name, '', hostname) || ',' FROM nodes WHERE listed)
          WHERE instr(list, ',' || ?1))
        WHERE text LIKE ?2 ESCAPE '\' GROUP BY text ORDER BY length(text), text)"},
    // Every node has NeuronCores of the same names.
    {MatchKind::kDevice, R"(
        SELECT device_id, node || coalesce(', accelerator ' || driver_index, ''), max(last_seen)
        FROM device_observations
        WHERE (device_id LIKE ?2 ESCAPE '\' OR (length(?1) >= 8 AND device_id LIKE 'GPU-' || ?2 ESCAPE '\'))
          AND device_id NOT LIKE 'neuroncore%'
        GROUP BY device_id ORDER BY length(device_id), device_id)"},
});

}  // namespace

Result<std::vector<Match>> LookUp(Database& database, std::string_view text, std::string_view only_user,
                                  int most) {
  const std::string pattern = EscapeForLike(text) + "%";
  std::vector<Match> matches;
  for (const Finder& finder : kFinders) {
    RETURN_IF_ERROR(database.Query(fmt::format("{} LIMIT ?4", finder.sql), {text, pattern, only_user, most},
                                   [&](SqlRow& row) {
                                     Match& match = matches.emplace_back(Match{.kind = finder.kind});
                                     row.Scan(match.text, match.detail);
                                     match.exact = ToLower(match.text) == ToLower(text);
                                   }));
  }
  std::ranges::stable_partition(matches, &Match::exact);
  return matches;
}

}  // namespace fleetlens
