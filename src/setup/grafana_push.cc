#include "setup/grafana_push.h"

#include <algorithm>

#include "base/text.h"
#include "base/version.h"
#include "net/secrets.h"
#include "setup/grafana_json.h"

namespace fleetlens::setup {
namespace {

// Starts the message of each version that we save, which tells it from a person's.
constexpr std::string_view kSignature = "fleetlens grafana push";

bool SpeaksPromQl(std::string_view type) { return type == kCoreType || type == kAmazonType; }

// An empty Field if there is none.
Field FindItem(const GrafanaReply& list, std::string_view member, std::string_view text) {
  const std::vector<Field> items = list["items"].Items();
  const auto found = std::ranges::find(items, text, [&](Field item) { return item[member].Text(); });
  return found == items.end() ? Field() : *found;
}

Result<PushStep> UseDataSource(const GrafanaReply& list, DataSource& source) {
  Field found = FindItem(list, "name", source.name);
  if (!found) found = FindItem(list, "uid", source.uid);
  if (!SpeaksPromQl(found["type"].Text())) {
    std::vector<std::string> names;
    for (const Field item : list["items"].Items()) {
      if (SpeaksPromQl(item["type"].Text())) names.push_back(fmt::format("'{}'", item["name"].Text()));
    }
    return Invalid("Grafana has no Prometheus data source '{}'; create one with --prometheus URL{}",
                   source.name, names.empty() ? "" : ", or give --datasource one of " + Join(names, ", "));
  }
  source = {.name = found["name"].Text(), .uid = found["uid"].Text(), .type = found["type"].Text()};
  return PushStep{"datasource", source.name, source.uid};
}

Result<std::string_view> TypeThatSigns(const GrafanaApi& grafana) {
  ASSIGN_OR_RETURN(const GrafanaReply plugin,
                   grafana.Try("GET", fmt::format("/api/plugins/{}/settings", kAmazonType)));
  if (plugin.ok()) return kAmazonType;
  if (plugin.status != 404 && plugin.status != 403) return plugin.Refusal();
  // A Grafana may hide its version.
  ASSIGN_OR_RETURN(const GrafanaReply health, grafana.Try("GET", "/api/health"));
  const std::string version = health["version"].Text();
  if (ParseNumber<int>(Cut(version, ".").first).value_or(0) < (grafana.managed() ? 12 : 13)) return kCoreType;
  if (plugin.status == 403) return kAmazonType;
  return Fail(ErrorCode::kFailed,
              "Grafana {} signs for Managed Prometheus only with the plugin {}; install it, under "
              "Administration, Plugins",
              version, kAmazonType);
}

// Whatever else people have set on it stays, and so does a new name.
Result<PushStep> UpdateDataSource(const GrafanaApi& grafana, DataSource& source, JsonObject wanted) {
  const std::string path = "/api/datasources/uid/" + source.uid;
  ASSIGN_OR_RETURN(const GrafanaReply old, grafana.Call("GET", path));
  source.name = old["name"].Text();
  JsonObject settings = SettingsOf(source);
  if (source.region.empty() && old["jsonData.sigV4Auth"].IsTrue()) settings.Add("sigV4Auth", false);
  const std::string body = Patched(old.body, wanted.Add("jsonData", settings).Text());
  if (body == Patched(old.body, "{}")) return PushStep{"datasource", source.name, source.uid};
  if (old["readOnly"].IsTrue()) {
    return Fail(ErrorCode::kFailed,
                "the data source '{}' comes from a provisioning file; change that file, as with 'fleetlens "
                "generate grafana', or leave out --prometheus to use it as it is",
                source.name);
  }
  if (old["url"].Text() != source.url && !old["secureJsonFields"].Members().empty()) {
    return Fail(ErrorCode::kFailed,
                "the data source '{}' has credentials for another URL; change its URL in Grafana, or make "
                "another with --datasource NAME",
                source.name);
  }
  return PushStep{"datasource", source.name, source.uid, "PUT", path, body, true};
}

// Fills in what `source` leaves open.
Result<PushStep> PlanDataSource(const GrafanaApi& grafana, DataSource& source) {
  ASSIGN_OR_RETURN(const GrafanaReply list, grafana.Call("GET", "/api/datasources"));
  if (source.url.empty()) return UseDataSource(list, source);
  const Field ours = FindItem(list, "uid", source.uid);
  if (ours ? !SpeaksPromQl(ours["type"].Text()) : bool{FindItem(list, "name", source.name)}) {
    return Fail(
        ErrorCode::kFailed,
        "Grafana has a data source '{}' that fleetlens did not make; leave out --prometheus to use it as "
        "it is, or give --datasource another name",
        ours ? ours["name"].Text() : source.name);
  }
  if (source.type.empty() && source.region.empty()) source.type = kCoreType;
  if (source.type.empty() && ours["type"].Text() == kAmazonType) source.type = kAmazonType;
  if (source.type.empty()) {
    ASSIGN_OR_RETURN(source.type, TypeThatSigns(grafana));
  }
  if (source.auth_type.empty()) source.auth_type = ours["jsonData.sigV4AuthType"].Text();
  // Managed Grafana's word for its workspace's role, and the only one that it allows.
  if (source.auth_type.empty()) source.auth_type = grafana.managed() ? "ec2_iam_role" : "default";

  JsonObject wanted;
  wanted.Add("type", source.type).Add("url", source.url).Add("access", "proxy");
  if (ours) return UpdateDataSource(grafana, source, wanted);
  wanted.Add("name", source.name).Add("uid", source.uid).Add("jsonData", SettingsOf(source));
  return PushStep{"datasource", source.name, source.uid, "POST", "/api/datasources", wanted.Text()};
}

// Ours, under whatever title and wherever it is now; or else any of that title at the top.
Result<PushStep> PlanFolder(const GrafanaApi& grafana, const std::string& title) {
  const std::string uid = UidFor(title);
  ASSIGN_OR_RETURN(const GrafanaReply ours, grafana.Try("GET", "/api/folders/" + uid));
  if (ours.ok()) return PushStep{"folder", ours["title"].Text(), uid};
  if (ours.status != 404 && ours.status != 403) return ours.Refusal();
  ASSIGN_OR_RETURN(const GrafanaReply list, grafana.Call("GET", "/api/folders"));
  if (const Field same = FindItem(list, "title", title)) return PushStep{"folder", title, same["uid"].Text()};
  return PushStep{"folder", title,          uid,
                  "POST",   "/api/folders", JsonObject().Add("uid", uid).Add("title", title).Text()};
}

// Empty if the history cannot be read.
Result<std::string> LastMessage(const GrafanaApi& grafana, const std::string& path) {
  ASSIGN_OR_RETURN(const GrafanaReply history, grafana.Try("GET", path + "/versions?limit=1"));
  if (!history.ok() && history.status != 404) return history.Refusal();
  // Newer releases wrap the list.
  const std::vector<Field> versions = history[history["versions"] ? "versions" : "items"].Items();
  return versions.empty() ? "" : versions.front()["message"].Text();
}

struct Obstacles {
  std::vector<std::string> provisioned;
  std::vector<std::string> edited;
};

Result<PushStep> PlanDashboard(const GrafanaApi& grafana, const Dashboard& dashboard,
                               const std::string& folder_uid, Obstacles& obstacles) {
  const std::string path = "/api/dashboards/uid/" + dashboard.uid;
  ASSIGN_OR_RETURN(const GrafanaReply old, grafana.Try("GET", path));
  const bool exists = old.status != 404;
  if (exists && !(old.ok() && old["dashboard"])) return old.Refusal();
  // Grafana may bring what it stores up to its own schema, so the digest says best what we last saved.
  const std::string digest = Sha256Hex(dashboard.json).substr(0, 16);
  JsonObject numbers;
  if (exists) {
    ASSIGN_OR_RETURN(const std::string message, LastMessage(grafana, path));
    const bool signed_by_us = message.starts_with(kSignature);
    const bool same = (signed_by_us && message.ends_with(digest)) || HoldsDashboard(old.body, dashboard.json);
    const bool provisioned = old["meta.provisioned"].IsTrue();
    if (same && (provisioned || old["meta.folderUid"].Text() == folder_uid))
      return PushStep{"dashboard", dashboard.title, dashboard.uid};
    if (provisioned) obstacles.provisioned.push_back(dashboard.uid);
    if (!same && !signed_by_us) obstacles.edited.push_back(dashboard.uid);
    // With its version, and no "overwrite", neither a newer edit nor another dashboard of its title is lost.
    numbers.Add("version", old["dashboard.version"].Integer().value_or(0));
  }
  numbers.AddJson("id", old["dashboard.id"].Number() ? old["dashboard.id"].Text() : "null");
  JsonObject body;
  body.AddJson("dashboard", Patched(dashboard.json, numbers.Text())).Add("folderUid", folder_uid);
  body.Add("overwrite", false).Add("message", fmt::format("{} {}, {}", kSignature, Version(), digest));
  return PushStep{"dashboard",          dashboard.title, dashboard.uid, "POST",
                  "/api/dashboards/db", body.Text(),     exists};
}

std::unexpected<Error> ProvisionedDashboards(std::string_view uids) {
  return Fail(
      ErrorCode::kFailed,
      "Grafana takes {} from provisioning files; renew those with 'fleetlens generate grafana', or remove "
      "them and push again",
      uids);
}

}  // namespace

std::string_view PushStep::action() const {
  if (method.empty()) return "keep";
  return exists ? "update" : "create";
}

Result<PushPlan> PlanPush(const GrafanaApi& grafana, const PushOptions& options) {
  RETURN_IF_ERROR(grafana.Greet());
  PushPlan plan;
  DataSource source = options.source;
  ASSIGN_OR_RETURN(const PushStep source_step, PlanDataSource(grafana, source));
  ASSIGN_OR_RETURN(const PushStep folder_step, PlanFolder(grafana, options.folder));
  plan.steps = {source_step, folder_step};
  if (!source.region.empty() && !grafana.managed() && !source_step.method.empty())
    plan.notes.emplace_back(
        "Grafana signs only with sigv4_auth_enabled = true in the [auth] part of its config");

  Obstacles obstacles;
  for (const Dashboard& dashboard : Dashboards(source)) {
    ASSIGN_OR_RETURN(PushStep step, PlanDashboard(grafana, dashboard, folder_step.uid, obstacles));
    plan.steps.push_back(std::move(step));
  }
  if (!obstacles.provisioned.empty()) return ProvisionedDashboards(Join(obstacles.provisioned, ", "));
  if (!obstacles.edited.empty() && !options.force) {
    return Fail(
        ErrorCode::kFailed,
        "nothing was changed, since someone else last saved {}; keep those changes with 'Save as copy' in "
        "Grafana, and add --force",
        Join(obstacles.edited, ", "));
  }
  return plan;
}

Status TakeStep(const GrafanaApi& grafana, const PushStep& step) {
  if (step.method.empty()) return {};
  ASSIGN_OR_RETURN(const GrafanaReply reply, grafana.Try(step.method, step.path, step.body));
  if (reply.ok() && reply.document.root()) return {};
  if (reply["message"].Text().contains("provisioned dashboard")) return ProvisionedDashboards(step.uid);
  if (reply.status != 409 && reply.status != 412) return reply.Refusal();
  if (reply["status"].Text() == "version-mismatch" || (step.exists && reply.status == 409))
    return Fail(ErrorCode::kFailed, "someone has just changed the {} '{}'; push again", step.kind, step.name);
  return Fail(ErrorCode::kFailed, "Grafana has another {} named '{}'; rename that one, or choose another {}",
              step.kind, step.name, step.kind == "datasource" ? "--datasource" : "--folder");
}

}  // namespace fleetlens::setup
