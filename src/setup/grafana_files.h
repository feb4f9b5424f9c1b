// Our data source and dashboards, as Grafana's files and its API take them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json_object.h"
#include "base/time.h"
#include "setup/files.h"

namespace fleetlens::setup {

// Of the data source and of the folder, unless others are chosen.
constexpr std::string_view kGrafanaName = "fleetlens";

constexpr std::string_view kCoreType = "prometheus";
// The plugin that took over SigV4 in Grafana 13, and in Managed Grafana 12.
constexpr std::string_view kAmazonType = "grafana-amazonprometheus-datasource";

struct DataSource {
  std::string name;
  std::string uid;
  std::string type;
  std::string url;
  Duration interval = 15s;  // Between samples.
  std::string region;       // To sign for; empty for no signature.
  std::string auth_type;    // Grafana's word for where its AWS credentials come from.
};

// The uid of our data source or folder of that name.
std::string UidFor(std::string_view name);

// Its "jsonData".
JsonObject SettingsOf(const DataSource& source);

struct Dashboard {
  std::string file_name;
  std::string uid;
  std::string title;
  std::string json;
};

// Ours, for data sources of the type of `source`. If that has a uid, they open with it.
std::vector<Dashboard> Dashboards(const DataSource& source);

// Where ProvisioningFiles puts the dashboards.
constexpr std::string_view kDashboardsFolder = "dashboards/fleetlens";

// With paths as below /etc/grafana. `dashboards_path` is where Grafana will see kDashboardsFolder.
std::vector<File> ProvisioningFiles(const DataSource& source, std::string_view folder,
                                    std::string_view dashboards_path);

}  // namespace fleetlens::setup
