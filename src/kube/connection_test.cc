#include "kube/connection.h"

#include "base/text.h"
#include "support/testing.h"

namespace fleetlens::kube {
namespace {

using testing::HasSubstr;

constexpr std::string_view kEksConfig = R"(current-context: eks
clusters:
- name: one
  cluster: {server: "https://one.example/", certificate-authority-data: LS0tLS1CRUdJTg==}
contexts:
- {name: eks, context: {cluster: one, user: aws}}
- {name: plain, context: {cluster: one, user: file}}
users:
- name: file
  user: {tokenFile: token}
- name: aws
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: aws
      args: [eks, get-token, "a b; c"]
      env: null
)";

TEST(KubeconfigTest, GivesTheContextsClusterAndUser) {
  const Connection eks = Must(ParseKubeconfig(kEksConfig, "", "/home"));
  EXPECT_EQ(eks.url, "https://one.example");
  EXPECT_EQ(eks.transport.ca_pem, "-----BEGIN");
  EXPECT_EQ(eks.exec->command, "aws");
  EXPECT_THAT(eks.exec->arguments, testing::ElementsAre("eks", "get-token", "a b; c"));
  EXPECT_EQ(Must(ParseKubeconfig(kEksConfig, "plain", "/home")).token_file, "/home/token");
}

TEST(KubeconfigTest, NamesWhatIsWrong) {
  const auto error = [](std::string_view from, std::string_view to) {
    return ErrorOf(ParseKubeconfig(ReplaceAll(std::string(kEksConfig), from, to), "", ""));
  };
  EXPECT_THAT(error("current-context: eks", ""), HasSubstr("--kube-context"));
  EXPECT_THAT(error("user: aws", "user: awz"), HasSubstr("did you mean 'aws'"));
  EXPECT_THAT(error("LS0tLS1CRUdJTg==", "x"), HasSubstr("line 4: certificate-authority-data is not a PEM"));
  EXPECT_THAT(error("https:", "http:"), HasSubstr("unencrypted"));
  EXPECT_THAT(error("    exec:", "    auth-provider:"),
              HasSubstr("line 13: 'auth-provider' is not supported"));
  EXPECT_THAT(error("env: null", "interactiveMode: Always"), HasSubstr("no terminal"));
  EXPECT_THAT(ErrorOf(ParseKubeconfig("", "", "")), HasSubstr("it has no contexts"));
}

TEST(InClusterTest, BracketsAnIpv6Address) {
  const TempFolder folder{{"token", "t"}, {"ca.crt", ""}};
  EXPECT_EQ(Must(InClusterConnection("fd00::1", "443", folder.path())).url, "https://[fd00::1]:443");
  folder.Remove("token");
  EXPECT_THAT(ErrorOf(InClusterConnection("fd00::1", "443", folder.path())), HasSubstr("automount"));
}

}  // namespace
}  // namespace fleetlens::kube
