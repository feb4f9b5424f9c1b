#include "setup/prometheus_config.h"

#include <algorithm>

#include "base/text.h"
#include "base/yaml.h"
#include "model/signal_table.h"
#include "support/testing.h"

namespace fleetlens::setup {
namespace {

using testing::HasSubstr;

constexpr std::string_view kSomeWorkspace = "https://aps-workspaces.us-east-1.amazonaws.com/workspaces/ws-1";

PrometheusOptions Scraping(std::initializer_list<std::string_view> exporters) {
  PrometheusOptions options{.cluster = "lab", .server = Must(ParseBaseUrl("http://127.0.0.1:8470"))};
  for (const std::string_view exporter : exporters)
    options.exporters.push_back(Must(ParseExporter(exporter)));
  options.own.server_port = 8470;
  return options;
}

const YamlNode& Entry(const YamlNode& map, std::string_view key) {
  return map.children.at(std::ranges::find(map.children, key, &YamlNode::key) - map.children.begin());
}

std::string KeptNames(PrometheusOptions options) {
  options.write_token_file = "agent.token";
  const YamlNode config = Must(ParseYaml(Must(PrometheusConfig(options))));
  return Entry(Entry(Entry(config, "remote_write").children.at(0), "write_relabel_configs").children.back(),
               "regex")
      .text;
}

TEST(PrometheusConfig, KeepsWhatTheServerKeeps) {
  const std::string stock = KeptNames(Scraping({"node"}));
  const std::string ours = KeptNames(Scraping({"agent"}));
  for (const SignalRow& row : SignalTable()) {
    EXPECT_EQ(std::ranges::count(Split(stock, "|"), row.metric), 1) << row.metric;
    EXPECT_EQ(std::ranges::count(Split(ours, "|"), row.metric) == 1, IsAgentSignal(row.metric)) << row.metric;
  }
}

TEST(PrometheusConfig, RefusesToScrapeAnythingTwice) {
  EXPECT_THAT(ErrorOf(PrometheusConfig(Scraping({"agent", "dcgm"}))), HasSubstr("twice"));
  EXPECT_THAT(ErrorOf(PrometheusConfig(Scraping({"node", "efa=9100"}))), HasSubstr("port 9100 twice"));
  EXPECT_THAT(ErrorOf(PrometheusConfig(Scraping({"node", "node=9101"}))), HasSubstr("node twice"));
}

TEST(PrometheusConfig, RefusesToSendWhatFleetlensSends) {
  PrometheusOptions feeding = Scraping({"agent"});
  feeding.write_token_file = "agent.token";
  feeding.own.agent_targets = {"http://head:8470/api/v1/write"};
  EXPECT_THAT(ErrorOf(PrometheusConfig(feeding)), HasSubstr("leave out --feed-server"));

  PrometheusOptions managed = Scraping({"agent"});
  managed.workspace = Must(ParsePrometheusUrl(kSomeWorkspace));
  managed.own.agent_targets = {fmt::format("{}2/api/v1/remote_write", kSomeWorkspace)};
  EXPECT_TRUE(PrometheusConfig(managed));
  managed.own.agent_targets = {fmt::format("{}/api/v1/remote_write", kSomeWorkspace)};
  EXPECT_THAT(ErrorOf(PrometheusConfig(managed)), HasSubstr("--scrape none"));
  std::swap(managed.own.agent_targets, managed.own.server_targets);
  EXPECT_THAT(ErrorOf(PrometheusConfig(managed)), HasSubstr("the server sends"));
  managed.scrape_server = false;
  EXPECT_TRUE(PrometheusConfig(managed));
}

TEST(PrometheusConfig, WarnsOfATargetThatMayBeItself) {
  PrometheusOptions options = Scraping({"agent"});
  options.own.agent_targets = {"http://head:8470/api/v1/write",
                               "http://ana:secret@metrics:9090/api/v1/write"};
  EXPECT_THAT(WarningsOfRoutes(options), testing::ElementsAre(HasSubstr("push to http://metrics:9090/")));
  options.exporters.clear();
  EXPECT_THAT(WarningsOfRoutes(options), testing::IsEmpty());
}

TEST(PrometheusConfig, AgentModeNeedsSomewhereToSendAndHasNoRules) {
  PrometheusOptions options = Scraping({"agent"});
  options.agent_mode = true;
  EXPECT_THAT(ErrorOf(PrometheusConfig(options)), HasSubstr("keeps nothing"));
  options.rule_files = {"rules.yml"};
  EXPECT_THAT(ErrorOf(PrometheusConfig(options)), HasSubstr("runs no rules"));
}

TEST(ParseExporter, KnowsTheUsualPorts) {
  EXPECT_EQ(Must(ParseExporter("DCGM")).port, 9400);
  EXPECT_EQ(Must(ParseExporter("lustre=9169")).port, 9169);
  EXPECT_THAT(ErrorOf(ParseExporter("dcmg")), HasSubstr("dcgm"));
  for (const std::string_view bad : {"", "node=", "node=0", "node=65536", "a: b=1", "slurm=8080"})
    EXPECT_FALSE(ParseExporter(bad)) << bad;
}

}  // namespace
}  // namespace fleetlens::setup
