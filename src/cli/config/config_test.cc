#include "cli/config/config.h"

#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::HasSubstr;

Result<Config> Load(std::string_view yaml, Arguments arguments = {}, Program program = Program::kBoth) {
  const TempFolder folder = {{"config.yaml", yaml}};
  arguments.flags["config"] = {folder.Path("config.yaml")};
  return LoadConfig(program, arguments);
}

TEST(Config, FlagsOverrideTheFileAndInUpSetBothParts) {
  const Config config =
      Must(Load("server:\n  interval: 1m\n  retention: 90d\n  data: /d\nagent:\n  push: http://localhost/a\n",
                {.flags = {{"interval", {"2s"}}, {"push", {"http://localhost/b"}}, {"listen", {":1"}}}}));
  EXPECT_EQ(config.server.interval, 2s);
  EXPECT_EQ(config.agent.interval, 2s);
  EXPECT_EQ(config.server.retention.age, 24h * 90);
  EXPECT_EQ(config.agent.data_folder, "/d");
  EXPECT_EQ(FormatListenAddress(config.agent.listen), "127.0.0.1:9470");
  ASSERT_EQ(config.agent.push.size(), 1);
  EXPECT_EQ(config.agent.push[0].remote.url, "http://localhost/b");
}

TEST(Config, EachTargetHasItsOwnToken) {
  const Config config =
      Must(Load("agent:\n  push:\n  - {url: 'http://localhost/a', token_file: t}\n  - http://localhost/b\n"));
  EXPECT_EQ(config.agent.push.at(0).remote.token_file, "t");
  EXPECT_EQ(config.agent.push.at(1).remote.token_file, "");
}

TEST(Config, ReadsFilesAsTheyAreSaved) {
  EXPECT_EQ(Must(Load("\xEF\xBB\xBF---\r\n# note\r\nagent:\r\n\xC2\xA0 node: \"n1\"  \r\nserver:\r\n"))
                .agent.collect.node,
            "n1");
  EXPECT_EQ(Must(Load("")).server.interval, 15s);
}

TEST(Config, EachMistakeHasItsLineAndAWayOut) {
  const auto expect = [](std::string_view yaml, const std::string& error) {
    EXPECT_THAT(ErrorOf(Load(yaml, {}, Program::kAgent)), HasSubstr("config.yaml: " + error));
  };
  expect("server:\n\n  retension: 1d\n", "line 3: unknown key 'retension'; did you mean 'retention'?");
  expect("agent:\n  token-file: t\n", "line 2: unknown key 'token-file'; did you mean 'token_file'?");
  expect("agent:\n  push:\n  - ulr: x\n", "line 3: unknown key 'ulr'; did you mean 'url'?");
  expect("agnet:\n", "line 1: unknown key 'agnet'; did you mean 'agent'? Settings go, indented, under");
  expect("agent:\n  interval: 15\n", "line 2: interval: '15' is not a duration");
  expect("agent:\n  node:\n", "line 2: node: it has no value");
  expect("agent:\n  node: [a, b]\n", "line 2: node: it takes one value");
  expect("agent:\n  node: a\n  node: b\n", "line 3: 'node' is already set on line 2");
  expect("agent:\n  node:a\n", "line 1: expected lines like 'key: value'");
  expect("server:\n  retention_size: 20\n", "line 2: retention_size: '20' is less than 1MiB; give a unit");
  EXPECT_THAT(ErrorOf(Load("agent:\n\tnode: a\n")), HasSubstr("line 2"));
  EXPECT_THAT(ErrorOf(Load("agent: &a\n  push: *a\n")), HasSubstr("nests or repeats too much"));
}

}  // namespace
}  // namespace fleetlens
