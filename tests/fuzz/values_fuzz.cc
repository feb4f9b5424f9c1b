// The small parsers of flags, parameters and files: quantities and times, hostlists, encodings of text, CSV,
// JSON and its limits, URLs and addresses, credentials, patterns for series, CloudWatch's choices, names of
// enums, and setup's exporters and install options. The first line names the family that gets the rest.
#include <algorithm>

#include "base/bytes.h"
#include "base/csv.h"
#include "base/hostlist.h"
#include "base/json.h"
#include "base/json_limits.h"
#include "base/json_object.h"
#include "base/text.h"
#include "base/time_zone.h"
#include "base/utf8.h"
#include "cli/config/access_settings.h"
#include "cli/config/remote_settings.h"
#include "cli/config/scaling_settings.h"
#include "cli/config/sections.h"
#include "cloudwatch/selector.h"
#include "fuzz/fuzz.h"
#include "model/clue.h"
#include "model/finding.h"
#include "model/signal_table.h"
#include "model/xid_table.h"
#include "net/http_client.h"
#include "net/ip_network.h"
#include "net/munge.h"
#include "net/secrets.h"
#include "net/token_file.h"
#include "prom/remote.h"
#include "server/access/base_path.h"
#include "server/access/htpasswd.h"
#include "setup/doctor/disk.h"
#include "setup/install_folder.h"
#include "setup/prometheus_config.h"

namespace fleetlens {
namespace {

void FuzzQuantities(std::string_view text) {
  if (const auto duration = ParseDuration(text); Accepted(duration)) {
    const auto shown = ParseDuration(FormatDuration(*duration));
    Require(*duration >= 0s && shown && *shown <= *duration, "a duration is shown by its largest units");
  }
  if (const auto bytes = ParseBytes(text); Accepted(bytes)) Require(*bytes >= 0, "a size is not negative");
  if (const auto ratio = ParseRatio(text); Accepted(ratio))
    Require(*ratio >= 0 && *ratio <= 1, "a ratio is from 0 to 1");
  Accepted(ParseInstanceCount(text));
  Accepted(ParseDurationOrZero(text));
  Accepted(ParseSwitch(text));
}

void FuzzTimes(std::string_view text) {
  if (const auto time = ParseTime(text, kFuzzNow); Accepted(time) && *time >= Time())
    Require(ParseTime(FormatRfc3339(*time), kFuzzNow) == *time, "a time makes the round trip");
  const auto [name, reading] = Cut(text, "\n");
  const auto zone = TimeZone::Parse(name);
  if (const auto written = ParseWrittenTime(reading); Accepted(zone) && written) {
    const Duration offset = written->time_since_epoch() - zone->Resolve(*written).time_since_epoch();
    Require(std::chrono::abs(offset) < 24h, "a zone is within a day of UTC");
  }
}

void FuzzHostlist(std::string_view text) {
  constexpr size_t kMost = 500;
  const auto names = ExpandHostlist(text, kMost);
  if (!Accepted(names)) return;
  Require(names->size() <= kMost, "a hostlist keeps to its limit");
  const auto is_plain = [](const std::string& name) {
    return name.find_first_of("(),") == std::string::npos && Trim(name) == name;
  };
  const auto again = ExpandHostlist(CompressHostlist(*names));
  Require(!std::ranges::all_of(*names, is_plain) || again == *names, "a hostlist makes the round trip");
}

void FuzzEncodings(std::string_view text) {
  const std::string printable = Printable(text);
  for (const std::string& made : {ToValidUtf8(text), DecodeText(text), DecodeSpreadsheet(text), printable})
    Require(IsValidUtf8(made), "decoded text is UTF-8");
  Require(std::ranges::none_of(printable, [](unsigned char c) { return c < ' '; }),
          "no control is printable");
  Require(DisplayWidth(Ellipsize(printable, 10)) <= 10, "cut text fits its width");
  Require(PercentDecode(PercentEncode(text)) == text, "percent encoding makes the round trip");
  if (const auto query = ParseQuery(text); Accepted(query))
    Require(ParseQuery(FormatQuery(*query)) == *query, "a query makes the round trip");
  const auto [first, second] = Cut(text, "\n");
  Require(!NaturalLess(first, second) || !NaturalLess(second, first), "the natural order is an order");
}

void FuzzCsv(std::string_view bytes) {
  const std::string text = DecodeSpreadsheet(bytes);
  const auto rows = ParseCsv(text, DeclaredSeparator(text).value_or(','));
  Require(!Accepted(rows) || std::ranges::is_sorted(*rows, {}, &CsvRow::line), "rows are in order");
}

void FuzzJson(std::string_view text) {
  Accepted(CheckJsonLimits(text, {.deepest = 4, .most_values = 20, .most_members = 8}));
  const auto document = Document::Parse(text);
  if (!Accepted(document)) return;
  JsonObject copy;
  for (const auto& [name, field] : document->root().Members()) {
    copy.Add(name, field.Text()).AddOrNull(name, field.Number()).AddOrNull(name, field.Moment());
    Require((!field.Integer() && !field.Length()) || field.Number(), "only numbers are read as numbers");
  }
  Require(Document::Parse(copy.Text()) && Document::Parse(document->Pretty()), "we write JSON");
}

void FuzzAddresses(std::string_view text) {
  if (const auto address = ParseListenAddress(text); Accepted(address)) {
    const auto again = ParseListenAddress(FormatListenAddress(*address));
    Require(again && again->host == address->host && again->port == address->port && !text.contains('\0'),
            "an address makes the round trip");
  }
  if (const auto network = IpNetwork::Parse(text); Accepted(network))
    Require(network->Contains(Cut(text, "/").first), "a network holds its own address");
  if (const auto path = ParseBasePath(text); Accepted(path))
    Require(WithoutBasePath(*path + "/api", *path) == "/api", "a base path comes off again");
  WorkspaceRegion(std::string(text));
  Accepted(ParseRemoteUrl(text));
  Accepted(ParseExternalUrl(text));
  if (const auto url = setup::ParsePrometheusUrl(text); Accepted(url))
    Accepted(setup::SigningRegion(*url, "us-east-1"));
}

void FuzzCredentials(std::string_view text) {
  for (const auto& [user, hash] : ParsePasswordFile(text).hashes)
    Require(!user.empty() && IsBcryptHash(hash), "each user has a name and a hash");
  if (const auto tokens = ReadTokenFile(WriteScratch("token", text)); Accepted(tokens))
    Require(!tokens->empty() && Printable(tokens->front()) == tokens->front(), "a token fits in a header");
  BasicPassword(text);
  Accepted(ParseMungeClaim(text));
}

void FuzzPatterns(std::string_view text) {
  MetricSet metrics;
  metrics.Add(Gauge("node_load1", ""), {{"node", "n1"}, {"gpu", "0"}}, 1);
  cloudwatch::Choice choice = cloudwatch::ParseChoice("node_load1").value();
  if (auto parsed = cloudwatch::ParseChoice(text); Accepted(parsed)) choice = *std::move(parsed);
  if (const auto name = cloudwatch::ParseNameTemplate(text); Accepted(name)) choice.name = *name;
  cloudwatch::Selector({choice}).Read(metrics, {}, kFuzzNow);
  if (const auto pattern = SeriesPattern::Parse(text); Accepted(pattern))
    SeriesFilter{.deny = {*pattern}}.Apply(metrics);
}

void FuzzNames(std::string_view text) {
  text = text.substr(0, 200);  // Suggestions for longer ones only take longer.
  Accepted(ParseFindingKind(text));
  Accepted(ParseSeverity(text));
  Accepted(ParseXidClass(text));
  Accepted(cloudwatch::ParseUnit(text));
  Accepted(cloudwatch::ParseNamespace(text));
  Accepted(setup::ParseExporter(text));
  IsInstanceId(text);
  IsWholeDisk(text);
  IsPhysicalInterface(text);
}

void FuzzInstallFiles(std::string_view text) {
  const auto [assignment, options] = Cut(text, "\n");
  if (const auto changed = setup::WithInstallOption(options, assignment); Accepted(changed)) {
    Require(changed->contains(assignment), "an option that is set is there");
    Accepted(setup::CheckInstallOptions(*changed, {"server.retention"}));
  }
  WriteScratch("etc/systemd/system/fleetlens-server.service.d/size.conf", text);
  Require(doctor::ServersFileLimit(ScratchFolder()).value_or(0) >= 0, "a limit is not negative");
}

}  // namespace

void Fuzz(std::string_view input) {
  const std::string_view family = TakeLine(input);
  if (family == "quantity") FuzzQuantities(input);
  if (family == "time") FuzzTimes(input);
  if (family == "hostlist") FuzzHostlist(input);
  if (family == "encoding") FuzzEncodings(input);
  if (family == "csv") FuzzCsv(input);
  if (family == "json") FuzzJson(input);
  if (family == "address") FuzzAddresses(input);
  if (family == "credential") FuzzCredentials(input);
  if (family == "pattern") FuzzPatterns(input);
  if (family == "name") FuzzNames(input);
  if (family == "install") FuzzInstallFiles(input);
}

}  // namespace fleetlens
