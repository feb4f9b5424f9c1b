// The edits to Grafana's JSON. Each takes text that is a JSON object.
#pragma once

#include <string>
#include <string_view>

#include "setup/grafana_files.h"

namespace fleetlens::setup {

// The dashboard with the type of `source` in its data source variable and in every use of that. If `source`
// has a uid, it is the variable's first value.
std::string BindDashboard(std::string_view dashboard, const DataSource& source);

// Whether `answer`, of GET /api/dashboards/uid/UID, holds that dashboard, but for what Grafana numbers.
bool HoldsDashboard(std::string_view answer, std::string_view dashboard);

// `original` with the members of `patch`. Objects are merged, and null removes a member.
std::string Patched(std::string_view original, std::string_view patch);

}  // namespace fleetlens::setup
