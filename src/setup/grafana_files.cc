#include "setup/grafana_files.h"

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "net/secrets.h"
#include "setup/deploy_files.h"
#include "setup/grafana_json.h"

namespace fleetlens::setup {
namespace {

constexpr std::string_view kProvisioningHead = "# From 'fleetlens generate grafana'.\napiVersion: 1\n";

// Grafana fills in environment variables in these files.
std::string Provisioned(std::string_view text) {
  return YamlString(ReplaceAll(std::string(text), "$", "$$"));
}

}  // namespace

std::string UidFor(std::string_view name) {
  return name == kGrafanaName ? std::string(name) : fmt::format("{}-{:.10}", kGrafanaName, Sha256Hex(name));
}

JsonObject SettingsOf(const DataSource& source) {
  JsonObject settings;
  settings.Add("httpMethod", "POST");
  settings.Add("timeInterval",
               fmt::format("{}s", std::chrono::ceil<std::chrono::seconds>(source.interval).count()));
  if (!source.region.empty())
    settings.Add("sigV4Auth", true).Add("sigV4AuthType", source.auth_type).Add("sigV4Region", source.region);
  return settings;
}

std::vector<Dashboard> Dashboards(const DataSource& source) {
  std::vector<Dashboard> dashboards;
  for (const DeployFile& file : DeployFiles()) {
    if (!file.name.starts_with("grafana/dashboards/")) continue;
    const Document model = Document::Parse(file.content).value_or(Document());
    const bool as_it_is = source.type == kCoreType && source.uid.empty();
    dashboards.push_back({std::string(BaseName(file.name)), model.root()["uid"].Text(),
                          model.root()["title"].Text(),
                          as_it_is ? std::string(file.content) : BindDashboard(file.content, source)});
  }
  return dashboards;
}

std::vector<File> ProvisioningFiles(const DataSource& source, std::string_view folder,
                                    std::string_view dashboards_path) {
  std::vector<File> files = {
      {"provisioning/datasources/fleetlens.yaml",
       fmt::format("{}datasources:\n"
                   "  - name: {}\n"
                   "    uid: {}\n"
                   "    type: {}\n"
                   "    access: proxy\n"
                   "    url: {}\n"
                   "    jsonData: {}\n",
                   kProvisioningHead, Provisioned(source.name), source.uid, source.type,
                   Provisioned(source.url), SettingsOf(source).Text())},
      {"provisioning/dashboards/fleetlens.yaml",
       fmt::format("{}providers:\n"
                   "  - name: fleetlens\n"
                   "    type: file\n"
                   "    folder: {}\n"
                   "    options:\n"
                   "      path: {}\n",
                   kProvisioningHead, Provisioned(folder), Provisioned(dashboards_path))}};
  for (Dashboard& dashboard : Dashboards(source))
    files.push_back({JoinPath(kDashboardsFolder, dashboard.file_name), std::move(dashboard.json)});
  return files;
}

}  // namespace fleetlens::setup
