#include "setup/urls.h"

#include "support/testing.h"

namespace fleetlens::setup {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(BaseUrl, HasOneSpelling) {
  EXPECT_EQ(Must(ParseBaseUrl(" HTTPS://Head:443/grafana// ")).text(), "https://head/grafana");
  EXPECT_EQ(Must(ParseBaseUrl("http://head")).address(), "head:80");
  EXPECT_EQ(Must(ParseBaseUrl("http://[::1]:8470/")).text(), "http://[::1]:8470");
}

TEST(BaseUrl, RefusesSecretsWithoutRepeatingThem) {
  for (const std::string_view url :
       {"http://ana:secret@head", "ana:secret@head", "http://head/?key=secret"}) {
    EXPECT_FALSE(ParseBaseUrl(url));
    EXPECT_THAT(ErrorOf(ParseBaseUrl(url)), Not(HasSubstr("secret")));
  }
}

TEST(PrometheusUrl, TakesAWorkspaceAsTheConsoleShowsIt) {
  const std::string workspace = "https://aps-workspaces.eu-west-1.amazonaws.com/workspaces/ws-1a";
  for (const char* end :
       {"", "/", "/api/v1/", "/api/v1/remote_write", "/api/v1/query", "/api/v1/query_range"})
    EXPECT_EQ(Must(ParsePrometheusUrl(workspace + end)).text(), workspace);
  EXPECT_EQ(WorkspaceId(workspace + "/api/v1/query"), "ws-1a");
  EXPECT_EQ(WorkspaceId(workspace + "*"), "");
  EXPECT_THAT(ErrorOf(ParsePrometheusUrl("https://aps-workspaces.eu-west-1.amazonaws.com")),
              HasSubstr("no workspace"));

  const BaseUrl url = Must(ParsePrometheusUrl(workspace));
  EXPECT_EQ(Must(SigningRegion(url, "")), "eu-west-1");
  EXPECT_THAT(ErrorOf(SigningRegion(url, "us-east-1")), HasSubstr("is in eu-west-1"));
  EXPECT_EQ(Must(SigningRegion(Must(ParseBaseUrl("http://head:9090")), "")), "");
}

}  // namespace
}  // namespace fleetlens::setup
