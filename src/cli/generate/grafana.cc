#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/commands.h"
#include "cli/config/access_settings.h"
#include "cli/generate/generators.h"
#include "cli/generate/output.h"
#include "cli/view/table.h"
#include "net/http_client.h"
#include "net/token_file.h"
#include "setup/grafana_push.h"

namespace fleetlens {
namespace {

constexpr Duration kGrafanaTimeout = 1min;
constexpr size_t kLongestGrafanaName = 189;
constexpr auto kAuthTypes = std::to_array<std::string_view>({"default", "ec2_iam_role", "credentials"});

struct GrafanaChoices {
  setup::DataSource source{.name = std::string(setup::kGrafanaName)};
  std::optional<setup::BaseUrl> prometheus;
  std::string folder{setup::kGrafanaName};
};

Result<std::string> ParseGrafanaName(std::string_view text) {
  text = Trim(text);
  if (text.empty() || text.size() > kLongestGrafanaName || !IsValidUtf8(text))
    return Invalid("a name is from 1 to {} bytes of UTF-8", kLongestGrafanaName);
  return std::string(text);
}

Result<std::string> ParseSourceType(std::string_view text) {
  if (ToLower(text) == setup::kCoreType) return std::string(setup::kCoreType);
  if (ToLower(text) == "amazon" || text == setup::kAmazonType) return std::string(setup::kAmazonType);
  return Invalid("'{}' is no type; choose prometheus, or amazon for the plugin for Managed Prometheus", text);
}

Result<std::string> ParseAuthType(std::string_view text) {
  if (std::ranges::count(kAuthTypes, text) == 0)
    return Invalid("there is no '{}'; {}", text, Suggest(text, kAuthTypes));
  return std::string(text);
}

Setting SourceTypeSetting(GrafanaChoices& choices) {
  return ScalarSetting(
      {"datasource-type", "TYPE", "prometheus, or amazon for Grafana's plugin for Managed Prometheus"},
      choices.source.type, ParseSourceType);
}

std::vector<Setting> GrafanaSettings(GrafanaChoices& choices) {
  setup::DataSource& source = choices.source;
  return {
      ScalarSetting({"prometheus", "URL", "Where Grafana reaches Prometheus, or a workspace's URL"},
                    choices.prometheus, setup::ParsePrometheusUrl),
      ScalarSetting({"datasource", "NAME", "The data source's name (default fleetlens)"}, source.name,
                    ParseGrafanaName),
      SourceTypeSetting(choices),
      ScalarSetting({"interval", "TIME", "The time between samples (default 15s)"}, source.interval,
                    ParseDuration),
      ScalarSetting(
          {"aws-region", "REGION", "Sign with SigV4 for this region (default that of a workspace's URL)"},
          source.region, ParseText),
      ScalarSetting({"sigv4-auth", "TYPE", "Grafana's AWS credentials: default, ec2_iam_role or credentials"},
                    source.auth_type, ParseAuthType),
      ScalarSetting({"folder", "NAME", "The dashboards' folder in Grafana (default fleetlens)"},
                    choices.folder, ParseGrafanaName),
  };
}

std::vector<Flag> WithGrafanaFlags(const std::vector<Flag>& others) {
  std::vector<Flag> flags;
  GrafanaChoices unused;
  for (const Setting& setting : GrafanaSettings(unused)) flags.push_back(setting.flag);
  flags.insert(flags.end(), others.begin(), others.end());
  return flags;
}

Result<GrafanaChoices> ReadGrafanaChoices(const Arguments& arguments) {
  GrafanaChoices choices;
  RETURN_IF_ERROR(ApplyFlags(GrafanaSettings(choices), arguments));
  setup::DataSource& source = choices.source;
  source.uid = setup::UidFor(source.name);
  if (!choices.prometheus) {
    for (const std::string_view flag : {"datasource-type", "interval", "aws-region", "sigv4-auth"}) {
      if (arguments.Has(flag))
        return Invalid("--{} is for the data source of --prometheus, and there is none", flag);
    }
    return choices;
  }
  if (source.interval <= 0s) return Invalid("--interval must be more than 0");
  source.url = choices.prometheus->text();
  ASSIGN_OR_RETURN(source.region, setup::SigningRegion(*choices.prometheus, source.region));
  if (source.region.empty() && (!source.auth_type.empty() || source.type == setup::kAmazonType))
    return Invalid("'{}' is not a workspace's own URL; if it leads to one, add --aws-region", source.url);
  return choices;
}

Result<std::string> AbsolutePathOf(std::string path) {
  if (path.starts_with('/')) return path;
  std::array<char, PATH_MAX> folder{};
  if (getcwd(folder.data(), folder.size()) == nullptr) return SystemError("find", "the current folder");
  return JoinPath(folder.data(), path);
}

Status RunGenerateGrafana(const Arguments& arguments) {
  ASSIGN_OR_RETURN(GrafanaChoices choices, ReadGrafanaChoices(arguments));
  if (!choices.prometheus)
    return Invalid("say where Grafana reaches Prometheus, as in --prometheus http://head:9090");
  ASSIGN_OR_RETURN(const std::string output, OutputFolder(arguments));
  std::string dashboards = arguments.Value("dashboards-path");
  if (dashboards.empty()) {
    ASSIGN_OR_RETURN(dashboards, AbsolutePathOf(JoinPath(output, setup::kDashboardsFolder)));
  }
  setup::DataSource& source = choices.source;
  if (source.type.empty()) source.type = source.region.empty() ? setup::kCoreType : setup::kAmazonType;
  if (source.auth_type.empty()) source.auth_type = "default";
  RETURN_IF_ERROR(EmitFiles(arguments, setup::ProvisioningFiles(source, choices.folder, dashboards)));
  if (!source.region.empty()) {
    PrintNote(fmt::format("Grafana needs sigv4_auth_enabled = true in the [auth] part of its config{}",
                          source.type == setup::kAmazonType ? ", and the plugin " + source.type : ""));
  }
  return {};
}

Status RunGenerateDashboards(const Arguments& arguments) {
  GrafanaChoices choices{.source = {.type = std::string(setup::kCoreType)}};
  RETURN_IF_ERROR(ApplyFlags(std::array{SourceTypeSetting(choices)}, arguments));
  std::vector<setup::File> files;
  for (setup::Dashboard& dashboard : setup::Dashboards(choices.source))
    files.push_back({std::move(dashboard.file_name), std::move(dashboard.json)});
  return EmitFiles(arguments, std::move(files));
}

// Never $FLEETLENS_TOKEN_FILE: that token is the server's.
Result<std::string> GrafanaToken(const Arguments& arguments) {
  if (arguments.Has("token-file")) {
    const auto tokens = ReadTokenFile(arguments.Value("token-file"));
    if (!tokens) return Invalid("--token-file: {}", tokens.error().message);
    return tokens->front();
  }
  std::string token(Trim(GetEnv("GRAFANA_TOKEN")));
  if (token.empty())
    return Invalid(
        "give the token of a Grafana service account with the role Admin, in --token-file or $GRAFANA_TOKEN");
  if (!std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~' && c != '"'; }))
    return Invalid("$GRAFANA_TOKEN must be the token alone, with no spaces or quotes");
  return token;
}

Result<setup::GrafanaApi> ConnectGrafana(const Arguments& arguments, HttpClient& http) {
  // AWS shows a workspace's address without its scheme.
  const std::string& given = arguments.operands.front();
  ASSIGN_OR_RETURN(setup::BaseUrl url,
                   setup::ParseBaseUrl(given.contains("://") ? given : "https://" + given));
  ASSIGN_OR_RETURN(std::string token, GrafanaToken(arguments));
  SendOptions options{.timeout = kGrafanaTimeout};
  if (arguments.Has("ca-file")) {
    ASSIGN_OR_RETURN(options.ca_file, ParseCaFile(arguments.Value("ca-file")));
  }
  const auto send = [&http, options](const HttpRequest& request) -> Result<HttpResponse> {
    auto response = http.Send(request, options);
    if (response) return response;
    const std::string& cause = response.error().message;
    return Fail(
        ErrorCode::kUnavailable, "{}{}", cause,
        cause.contains("CA file") ? ", with --ca-file" : "; check Grafana's URL, with its scheme and port");
  };
  return setup::GrafanaApi(std::move(url), std::move(token), send);
}

std::string LinkTo(const setup::GrafanaApi& grafana, const setup::PushStep& step) {
  if (step.kind == "datasource") return "";
  return fmt::format("{}/{}/{}", grafana.url().text(), step.kind == "folder" ? "dashboards/f" : "d",
                     PercentEncode(step.uid));
}

Status PrintSteps(const Arguments& arguments, const setup::GrafanaApi& grafana,
                  std::span<const setup::PushStep> steps) {
  if (arguments.Has("json")) {
    std::vector<JsonObject> items;
    for (const setup::PushStep& step : steps) {
      items.emplace_back().Add("kind", step.kind).Add("name", step.name).Add("uid", step.uid);
      items.back().Add("action", step.action()).AddOrNull("url", std::string_view(LinkTo(grafana, step)));
    }
    return Print(JsonObject().Add("dry_run", arguments.Has("dry-run")).Add("items", items).Pretty());
  }
  std::vector<Row> rows;
  rows.reserve(steps.size());
  for (const setup::PushStep& step : steps)
    rows.push_back(
        {std::string(step.action()), step.kind, Printable(step.name), Printable(LinkTo(grafana, step))});
  return Print(FormatTable({"ACTION", "KIND", "NAME", "URL"}, rows, Style::ForStandardOutput()));
}

Status RunGrafanaPush(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const GrafanaChoices choices, ReadGrafanaChoices(arguments));
  HttpClient http;
  ASSIGN_OR_RETURN(const setup::GrafanaApi grafana, ConnectGrafana(arguments, http));
  ASSIGN_OR_RETURN(const setup::PushPlan plan,
                   setup::PlanPush(grafana, {choices.source, choices.folder, arguments.Has("force")}));
  bool changed = false;
  for (size_t i = 0; i < plan.steps.size() && !arguments.Has("dry-run"); ++i) {
    if (const Status taken = setup::TakeStep(grafana, plan.steps[i]); !taken) {
      if (!changed) return taken;
      RETURN_IF_ERROR(PrintSteps(arguments, grafana, std::span(plan.steps).first(i)));
      return Fail(ErrorCode::kNotFound, "only part was done: {}", taken.error().message);
    }
    changed |= !plan.steps[i].method.empty();
  }
  RETURN_IF_ERROR(PrintSteps(arguments, grafana, plan.steps));
  for (const std::string& note : plan.notes) PrintNote(note);
  if (arguments.Has("dry-run")) PrintNote("this was a dry run, and changed nothing");
  return {};
}

}  // namespace

CommandSpec GenerateGrafanaCommand() {
  return {.name = "grafana",
          .summary = "Grafana's provisioning files, with the dashboards",
          .flags = WithFolderOutput(
              WithGrafanaFlags({{"dashboards-path", "DIR",
                                 "Where Grafana will see the dashboards (default where they are written)"}})),
          .examples = "  fleetlens generate grafana --prometheus http://localhost:9090 --output /etc/grafana",
          .run = RunGenerateGrafana};
}

CommandSpec GenerateDashboardsCommand() {
  GrafanaChoices unused;
  return {.name = "dashboards",
          .summary = "The dashboards alone, to import",
          .flags = WithFolderOutput({SourceTypeSetting(unused).flag}),
          .examples = "  fleetlens generate dashboards --output dashboards",
          .run = RunGenerateDashboards};
}

CommandSpec GrafanaCommand() {
  const std::string examples =
      "  fleetlens grafana push https://grafana.example --token-file grafana.token --prometheus "
      "http://head:9090\n"
      "  fleetlens grafana push https://grafana.example --datasource Mimir --dry-run";
  const CommandSpec push{
      .name = "push",
      .summary = "Create or update the data source, the folder and the dashboards",
      .operand = {"URL", "", "Grafana's, with its sub-path if it has one"},
      .flags = WithGrafanaFlags(
          {{"token-file", "FILE", "A service account's token (default the one in $GRAFANA_TOKEN)"},
           {"ca-file", "FILE", "Trust these authorities for https (default the system's)"},
           {"dry-run", "", "Only say what would be done"},
           {"force", "", "Replace our dashboards where someone has edited them"},
           {"json", "", "Print JSON"}}),
      .examples = examples,
      .run = RunGrafanaPush};
  return {.name = "grafana",
          .summary = "Set up a Grafana through its HTTP API",
          .examples = examples,
          .subcommands = {push}};
}

}  // namespace fleetlens
