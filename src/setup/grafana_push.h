// Brings a Grafana's data source, folder and dashboards up to date, for one that takes no provisioning files.
#pragma once

#include <string>
#include <vector>

#include "setup/grafana_api.h"
#include "setup/grafana_files.h"

namespace fleetlens::setup {

struct PushOptions {
  // Without a URL, an existing one of that name is used as it is. An empty type or auth type is chosen to
  // suit the Grafana.
  DataSource source;
  std::string folder;
  bool force = false;  // Whether to replace dashboards that someone has edited.
};

struct PushStep {
  std::string kind;  // "datasource", "folder" or "dashboard".
  std::string name;
  std::string uid;

  // The call that does it; no method if it is up to date.
  std::string method;
  std::string path;
  std::string body;
  bool exists = false;

  // "create", "update" or "keep".
  std::string_view action() const;
};

struct PushPlan {
  std::vector<PushStep> steps;  // In the order in which to take them.
  std::vector<std::string> notes;
};

// Only reads. It fails, before anything is changed, if it would have to replace what is not ours.
Result<PushPlan> PlanPush(const GrafanaApi& grafana, const PushOptions& options);

Status TakeStep(const GrafanaApi& grafana, const PushStep& step);

}  // namespace fleetlens::setup
