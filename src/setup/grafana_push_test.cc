// What depends on Managed Grafana's host name, which no test can listen on. The rest is in tests/e2e.
#include "setup/grafana_push.h"

#include "support/testing.h"

namespace fleetlens::setup {
namespace {

using testing::HasSubstr;

// An empty workspace of that release.
GrafanaApi ManagedGrafana(std::string_view version, bool has_plugin) {
  const auto answer = [=](const HttpRequest& request) -> Result<HttpResponse> {
    const std::string& url = request.target;
    if (url.ends_with("/api/org")) return HttpResponse{.body = R"({"id": 1, "name": "Main Org."})"};
    if (url.ends_with("/api/health"))
      return HttpResponse{.body = JsonObject().Add("version", version).Text()};
    if (url.ends_with("/api/datasources") || url.ends_with("/api/folders")) return HttpResponse{.body = "[]"};
    if (url.contains(kAmazonType) && has_plugin) return HttpResponse{.body = "{}"};
    return HttpResponse{.status = 404, .body = R"({"message": "Not found"})"};
  };
  return {Must(ParseBaseUrl("https://g-0123456789.grafana-workspace.us-east-1.amazonaws.com")), "token",
          answer};
}

const PushOptions kSignedPush{.source = {.name = "fleetlens",
                                         .uid = "fleetlens",
                                         .url = "https://workspace.invalid",
                                         .region = "us-east-1"},
                              .folder = "fleetlens"};

TEST(PlanPush, ManagedGrafanaSignsWithItsOwnRole) {
  const PushPlan plan = Must(PlanPush(ManagedGrafana("10.4.1", false), kSignedPush));
  const Document source = Must(Document::Parse(plan.steps.at(0).body));
  EXPECT_EQ(source.root()["type"].Text(), kCoreType);
  EXPECT_EQ(source.root()["jsonData.sigV4AuthType"].Text(), "ec2_iam_role");
  EXPECT_TRUE(plan.notes.empty());
}

TEST(PlanPush, ManagedGrafanaNeedsThePluginFromRelease12) {
  EXPECT_THAT(ErrorOf(PlanPush(ManagedGrafana("12.4.0", false), kSignedPush)), HasSubstr("install it"));
  const PushPlan plan = Must(PlanPush(ManagedGrafana("12.4.0", true), kSignedPush));
  EXPECT_EQ(Must(Document::Parse(plan.steps.at(0).body)).root()["type"].Text(), kAmazonType);
}

}  // namespace
}  // namespace fleetlens::setup
