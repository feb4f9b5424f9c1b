// Listings of runs: filtered, sorted and paged.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.h"
#include "model/job.h"
#include "model/usage.h"
#include "store/database.h"

namespace fleetlens {

// A run passes if it has one of the values of each list that is not empty.
struct RunSearch {
  std::vector<std::string> users;
  std::vector<std::string> accounts;
  std::vector<std::string> partitions;
  std::vector<std::string> states;
  std::vector<std::string> nodes;     // Names or aliases.
  std::string name;                   // A part of it, in either case.
  std::vector<FindingKind> findings;  // It has had one of these.
  std::optional<Time> since;          // It had not ended before this.
  std::optional<Time> until;          // It had started, or was submitted, before this.

  std::string sort = "start";  // One of RunSortKeys(). Runs without that figure come last.
  bool descending = true;
  int limit = 50;      // At least 1.
  std::string cursor;  // From the page before.
};

struct ListedRun {
  Run run;
  Headline headline;
};

struct RunPage {
  std::vector<ListedRun> items;
  std::string next_cursor;  // Empty on the last page.
};

std::vector<std::string_view> RunSortKeys();

// kInvalid for an unknown sort key or a cursor that is not ours.
Result<RunPage> SearchRuns(Database& database, const RunSearch& search, Time now);

// On all pages.
Result<int64_t> CountRuns(Database& database, const RunSearch& search, Time now);

}  // namespace fleetlens
