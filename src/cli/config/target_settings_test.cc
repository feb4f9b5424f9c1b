#include "cli/config/config.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::HasSubstr;

Result<Config> LoadTargets(Program program, std::string_view yaml, Arguments arguments = {}) {
  const TempFolder folder = {{"config.yaml", yaml}};
  arguments.flags["config"] = {folder.Path("config.yaml")};
  return LoadConfig(program, arguments);
}

constexpr std::string_view kWorkspace =
    "remote_write:\n"
    "  -\n"
    "    url: https://aps-workspaces.us-west-2.amazonaws.com/workspaces/ws-1/api/v1/remote_write\n"
    "    queue_config: {max_samples_per_send: 1000, max_shards: 200, min_backoff: 10s, sample_age_limit: "
    "0s}\n";

TEST(TargetSettings, ABlockAtTheTopIsForTheProgramThatReadsIt) {
  const Config up = Must(LoadTargets(Program::kBoth, kWorkspace));
  EXPECT_EQ(up.server.outputs.remote_write.size(), 1);
  EXPECT_EQ(up.agent.push.size(), 0);

  const Config agent = Must(LoadTargets(
      Program::kAgent, kWorkspace,
      {.flags = {{"push", {"http://localhost/a"}}, {"token-file", {"t"}}, {"aws-region", {"eu-west-1"}}}}));
  EXPECT_EQ(agent.agent.push.at(0).remote.token_file, "t");
  const PushTarget& target = agent.agent.push.at(1);
  EXPECT_EQ(target.remote.token_file, "");
  EXPECT_EQ(target.remote.sigv4.value().region, "us-west-2");
  EXPECT_EQ(target.shaping.most_samples, 1000);
  EXPECT_EQ(target.shaping.age_limit, std::nullopt);
  EXPECT_EQ(target.shards, 8);
  EXPECT_EQ(target.max_backoff, 10s);
}

TEST(TargetSettings, TheBlockOfAnotherProgramMayNameFilesThatAreNotHere) {
  const std::string yaml = "server:\n  remote_write:\n  - {url: 'http://localhost/a', ca_file: /none}\n";
  EXPECT_TRUE(LoadTargets(Program::kAgent, yaml));
  EXPECT_THAT(ErrorOf(LoadTargets(Program::kServer, yaml)), HasSubstr("line 3: ca_file"));
}

TEST(TargetSettings, OneTargetMayMergeInAnother) {
  const Config config = Must(LoadTargets(Program::kAgent,
                                         "remote_write:\n- &a {url: 'http://localhost/a', remote_timeout: "
                                         "7s}\n- {<<: *a, url: 'http://localhost/b'}\n"));
  EXPECT_EQ(config.agent.push.at(1).remote.url, "http://localhost/b");
  EXPECT_EQ(config.agent.push.at(1).timeout, 7s);
}

TEST(TargetSettings, NoSampleIsSentTwiceOrInACircle) {
  const std::string block = "remote_write: [{url: 'http://localhost:9090/w'}]\n";
  EXPECT_THAT(ErrorOf(LoadTargets(Program::kAgent, block + "server:\nagent: {push: 'http://localhost/a'}")),
              HasSubstr("indent it under"));
  EXPECT_THAT(ErrorOf(LoadTargets(Program::kBoth, block + "agent: {push: 'http://localhost:9090/w'}")),
              HasSubstr("both the agent and the server"));
  EXPECT_THAT(ErrorOf(LoadTargets(Program::kServer, block + "server: {listen: ':9090'}")),
              HasSubstr("this server itself"));
  EXPECT_THAT(ErrorOf(LoadTargets(Program::kAgent, block + "agent: {push: 'http://localhost:9090/w'}")),
              HasSubstr("give each target a name"));
}

TEST(TargetSettings, EachMistakeHasItsLine) {
  const auto expect = [](std::string_view keys, const std::string& error) {
    const std::string yaml = fmt::format("remote_write:\n- url: http://localhost/a\n  {}\n", keys);
    const std::string message = ErrorOf(LoadTargets(Program::kServer, yaml));
    EXPECT_THAT(message, HasSubstr(error));
    EXPECT_THAT(message, testing::Not(HasSubstr("hush")));
  };
  expect("sigv4:\n  bearer_token: hush", "line 2: it has authorization and sigv4");
  expect("bearer_token: hush\n  authorization: {credentials: hush}",
         "line 4: credentials: a token is already set");
  expect("basic_auth: {password: hush}", "line 3: basic_auth: give one of username");
  expect("basic_auth: {username: a, password: <secret>}", "hides secrets");
  expect("headers: {Authorization: hush}", "line 3: Authorization: set this header with");
  expect(R"(headers: {X-A: "hush\r\nX-B: b"})", "line 3: X-A: it must be one line");
  expect("sigv4: {secret_key: hush}", "line 3: sigv4: give both");
  expect("sigv4: {}\n  headers: {X-A: a, X-A-B: b}", "cannot sign both the headers x-a and x-a-b");
  expect("protobuf_message: io.prometheus.write.v2.Request", "line 3: protobuf_message: only");
  expect("proxy_url: http://localhost:3128", "line 3: proxy_url: this is not supported");
  expect("write_relabel_configs:\n  - {target_label: a, replacement: b}", "line 4: the action 'replace'");
  expect("write_relabel_configs:\n  - action: drop\n    regex: (", "line 5: regex: '(' is not");
  expect("queue_config: {max_samples_per_send: 0}", "line 3: max_samples_per_send: '0' is not");
  expect("name: a\n- url: http://a:hush@localhost:99999/", "line 4: url: the URL with a password");
  expect("labels: {__name__: a}", "line 3: __name__: a label's name");
}

}  // namespace
}  // namespace fleetlens
