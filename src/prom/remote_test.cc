#include "prom/remote.h"

#include "prom/pushers.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

TEST(Remote, AWorkspaceNamesItsRegion) {
  EXPECT_EQ(WorkspaceRegion("https://aps-workspaces.eu-west-1.amazonaws.com/workspaces/ws-1"), "eu-west-1");
  EXPECT_EQ(WorkspaceRegion("https://vpce-1.aps-workspaces.us-east-2.vpce.amazonaws.com/"), "us-east-2");
  EXPECT_EQ(WorkspaceRegion("https://aps-workspaces.eu-west-1.amazonaws.com.example.org/"), "");
  EXPECT_EQ(WorkspaceRegion("http://localhost/aps-workspaces.eu-west-1.amazonaws.com"), "");
}

TEST(Remote, AMissingPasswordFileIsRefusedAtOnce) {
  const Remote remote{.url = "http://localhost/",
                      .basic = BasicAuth{.username = "a", .password_file = "/none"}};
  EXPECT_THAT(ErrorOf(RemoteClient::Open(remote)), testing::HasSubstr("/none"));
}

TEST(Remote, RetryAfterIsSecondsOrADate) {
  const auto wait = [](const std::string& value) {
    return RetryAfter({.headers = {{"retry-after", value}}}, FromUnixSeconds(60));
  };
  EXPECT_EQ(wait("7"), 7s);
  EXPECT_EQ(wait("Thu, 01 Jan 1970 00:01:30 GMT"), 30s);
  EXPECT_EQ(wait("Thu, 01 Jan 1970 00:00:30 GMT"), 0s);
  EXPECT_EQ(wait("soon"), 0s);
}

// Queues on users' disks are found by it.
TEST(Remote, TheKeyOfAQueueNeverChanges) {
  EXPECT_EQ(QueueKey({.remote = {.url = "http://user:password@head:8470/api/v1/write"}}), "7302eab8cc75b8db");
}

}  // namespace
}  // namespace fleetlens
