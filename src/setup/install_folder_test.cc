#include "setup/install_folder.h"

#include "base/file.h"
#include "net/secrets.h"
#include "support/testing.h"

namespace fleetlens::setup {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kOldPackage = "fleetlens-1.0.0-linux-x86_64.tar.gz";
constexpr const char* kNewPackage = "fleetlens-1.1.0-linux-x86_64.tar.gz";
constexpr const char* kArmPackage = "fleetlens-1.0.0-linux-aarch64.tar.gz";

TEST(InstallScript, NeedsNoOtherFile) {
  EXPECT_THAT(InstallScript(), HasSubstr("\nstart_services() {\n"));
  EXPECT_THAT(InstallScript(), Not(HasSubstr("/lib/services.sh")));
}

TEST(WithInstallOption, TakesThePlaceOfTheNamesLines) {
  EXPECT_EQ(Must(WithInstallOption("# The port=1\n#port=1\nuser=a\nport = 2", "port=3")),
            "# The port=1\nport=3\nuser=a\n");
  EXPECT_EQ(Must(WithInstallOption("server=a", "agent.label=[a=b]")), "server=a\nagent.label=[a=b]\n");
  EXPECT_THAT(WithInstallOption("", "sever=a").error().message, HasSubstr("'server'"));
  for (const char* bad : {"port", "=1", "server.=1", "nodes.a=1", "port=1\nuser=root"})
    EXPECT_FALSE(WithInstallOption("", bad)) << bad;
}

TEST(CheckInstallOptions, RefusesWhatEveryNodeWould) {
  const auto problem = [](const char* options) {
    const Status valid = CheckInstallOptions(options, {"server.retention", "server.data"});
    return valid ? "" : valid.error().message;
  };
  EXPECT_EQ(problem("# a\r\n\n port = 1\r\nuser=\nserver=a,https://[::1]:2/b\nserver.retention=1d"), "");
  EXPECT_THAT(problem("data-size=25GB"), HasSubstr("like 25GiB"));
  EXPECT_THAT(problem("server=head:8470"), HasSubstr("the port is"));
  EXPECT_THAT(problem("allow-imds=true"), HasSubstr("yes or no"));
  EXPECT_THAT(problem("server.retension=1d"), HasSubstr("'server.retention'"));
  EXPECT_THAT(problem("client.cafile=/a"), HasSubstr("'client.ca_file'"));
  EXPECT_THAT(problem("server.data=/a"), HasSubstr("option 'data'"));
  EXPECT_THAT(problem("port 1"), HasSubstr("NAME=VALUE"));
}

TEST(WriteInstallFolder, AnUpgradeKeepsTokensOptionsAndOtherArchitectures) {
  const TempFolder folder(
      {{kOldPackage, "\x1f\x8b old"}, {kNewPackage, "\x1f\x8b new"}, {kArmPackage, "\x1f\x8b"}});
  const std::string out = folder.Path("out");
  const auto read = [&](const char* name) { return Must(ReadFile(JoinPath(out, name))); };
  const auto kept = [&] {
    return std::vector{read("nodes/agent.token"), read("controller/viewer.token"),
                       read("controller/admin.token"), read("nodes/options")};
  };
  Must(WriteInstallFolder(out, {{folder.Path(kOldPackage), folder.Path(kArmPackage)}, {"server=head"}}));
  const std::vector<std::string> first = kept();
  EXPECT_THAT(Must(WriteInstallFolder(out, {})), IsEmpty());

  EXPECT_THAT(WriteInstallFolder(out, {{folder.Path(kNewPackage)}}).error().message, HasSubstr("--force"));
  Must(WriteInstallFolder(out, {.packages = {folder.Path(kNewPackage)}, .force = true}));
  EXPECT_EQ(kept(), first);
  EXPECT_EQ(read("nodes/SHA256SUMS"), fmt::format("{}  {}\n{}  {}\n", Sha256Hex("\x1f\x8b"), kArmPackage,
                                                  Sha256Hex("\x1f\x8b new"), kNewPackage));
}

TEST(WriteInstallFolder, WritesNothingForBadInput) {
  const TempFolder folder(
      {{kOldPackage, "\x1f\x8b"}, {kNewPackage, "<html>"}, {"used/nodes/agent.token", ""}});
  const auto problem = [&](const char* out, const InstallChoices& choices) {
    const auto written = WriteInstallFolder(folder.Path(out), choices);
    return written ? "" : written.error().message;
  };
  const std::string good = folder.Path(kOldPackage);
  EXPECT_THAT(problem("out", {}), HasSubstr("--package"));
  EXPECT_THAT(problem("out", {{"fleetlens_1.0.0_amd64.deb"}}), HasSubstr("not named like"));
  EXPECT_THAT(problem("out", {{folder.Path(kArmPackage)}}), HasSubstr(kArmPackage));
  EXPECT_THAT(problem("out", {{folder.Path(kNewPackage)}}), HasSubstr("not a gzipped"));
  EXPECT_THAT(problem("out", {{good, good}}), HasSubstr("only one"));
  EXPECT_THAT(problem("out", {{good}, {"prot=1"}}), HasSubstr("'port'"));
  EXPECT_THAT(problem("out", {{good}, {"port=http"}}), HasSubstr("must be a port"));
  EXPECT_FALSE(PathExists(folder.Path("out")));
  EXPECT_THAT(problem("used", {{good}}), HasSubstr("holds no token"));
  EXPECT_FALSE(PathExists(folder.Path("used/nodes/install.sh")));
}

}  // namespace
}  // namespace fleetlens::setup
