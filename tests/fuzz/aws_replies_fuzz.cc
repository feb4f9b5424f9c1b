// Every answer of AWS that is read: HyperPod's and the requests that echo them, prices, metrics, logs,
// CloudTrail, S3, STS and other credentials, and faults. The first line names the call. Each part after it is
// one response: a line like "206|etag=1", and the body. Nothing is sent.
#include <array>
#include <cmath>

#include "aws/cloudtrail.h"
#include "aws/credential_fetch.h"
#include "aws/ec2_metrics.h"
#include "aws/fsx_metrics.h"
#include "aws/hyperpod.h"
#include "aws/hyperpod_change.h"
#include "aws/pricing.h"
#include "aws/s3.h"
#include "aws/wire.h"
#include "fuzz/jobs_and_clues.h"
#include "history/logs/findings.h"
#include "history/logs/log_group.h"

namespace fleetlens {
namespace {

using aws::Client;

constexpr size_t kMostResponses = 8;
constexpr std::string_view kSecret = "hush-hush";
constexpr std::string_view kObject = "s3://bucket/key";
constexpr TimeSpan kLastHour{kFuzzNow - 1h, kFuzzNow};

HttpResponse ResponseOf(std::string_view part) {
  const auto [status, headers] = Cut(TakeLine(part), "|");
  HttpResponse response{.status = ParseNumber<uint16_t>(status).value_or(200), .body = std::string(part)};
  for (const std::string_view header : Split(headers, "|")) response.headers.emplace_back(Cut(header, "="));
  return response;
}

void Describe(Client& client) {
  const auto cluster = aws::DescribeCluster(client, "lab");
  if (!Accepted(cluster) || cluster->groups.empty()) return;
  const aws::HyperPodGroup& group = cluster->groups.back();
  const aws::NewGroup added{.name = "new", .instance_type = "ml.g5.xlarge", .count = 1, .like = group.name};
  for (const auto& request :
       {aws::GrowRequest(*cluster, group.name, group.target.value_or(0) + 1),
        aws::AddGroupRequest(*cluster, added), aws::DeleteGroupRequest(*cluster, group.name)}) {
    if (Accepted(request)) Require(Document::Parse(request->body).has_value(), "a request is JSON");
  }
}

void ListNodes(Client& client) {
  if (const auto nodes = aws::ListClusterNodes(client, "lab"); Accepted(nodes)) {
    for (const aws::HyperPodNode& node : *nodes) Require(!node.instance_id.empty(), "a node has an id");
  }
  Accepted(aws::DescribeClusterNode(client, "lab", "i-00000001"));
}

void Change(Client& client) {
  const std::vector<std::string> ids = {"i-00000001"};
  for (const aws::HyperPodRequest& request :
       {aws::DeleteNodesRequest("lab", ids), aws::AddNodesRequest({.name = "lab"}, "gpu", 1, "token"),
        aws::HyperPodRequest{"UpdateCluster", "{}"}}) {
    const auto reply = aws::SendChange(client, request);
    Require(reply || !reply.error().message.empty(), "a fault has a message");
    Require(reply || !reply.error().message.contains(kSecret), "a fault holds no secret");
  }
}

void ListPrices(Client& client) {
  for (const aws::Product product : {aws::Product::kEc2, aws::Product::kHyperPod}) {
    const auto types = aws::ListPrices(client, product);
    if (!Accepted(types)) continue;
    for (const InstanceType& type : *types)
      Require(type.hourly_price > 0 && std::isfinite(*type.hourly_price), "a listed type has a price");
  }
}

void ReadInstance(Client& client) {
  const std::array wanted = {aws::InstanceSpan{"i-00000001", kLastHour}};
  const auto metrics = aws::ReadInstanceMetrics(client, wanted, kFuzzNow);
  if (!Accepted(metrics)) return;
  const aws::InstanceMetrics& one = metrics->at(0);
  for (const double part : {one.coverage, one.cpu_mean.value_or(0), one.cpu_peak.value_or(0)})
    Require(part >= 0 && part <= 1.000001, "a part is from 0 to 1");
}

void ReadFileSystem(Client& client) {
  const auto minutes = aws::ReadFsxMinutes(client, "fs-01234567", kLastHour);
  if (!Accepted(minutes)) return;
  for (const auto& [time, figures] : *minutes) Require(kLastHour.Contains(time), "a minute is in the span");
}

void ReadLogGroup(Client& client) {
  Findings findings(std::nullopt);
  Accepted(ReadLogGroups(client, "lab", "7", findings));
  Accepted(findings.Take().clues.ForEach([](const Clue& clue) -> Status {
    CheckClue(clue);
    return {};
  }));
}

void LookUpLaunch(Client& client) { Accepted(aws::LookUpLaunch(client, "i-00000001", CheckClue)); }

void ReplaceObject(Client& client) {
  const auto object = aws::GetObject(client, kObject);
  if (Accepted(object) && *object) Accepted(aws::ReplaceObject(client, kObject, "ours", (*object)->etag));
}

void Download(Client& client) {
  auto download = aws::Download::Start(client, std::string(kObject), {});
  if (!Accepted(download) || !*download) return;
  for (size_t ranges = 0; !(*download)->Next({}).value_or("").empty(); ++ranges)
    Require(ranges <= kMostResponses, "each range takes a response");
}

void CheckCredentials(const Result<aws::Credentials>& credentials) {
  if (!Accepted(credentials)) return;
  Require(
      (credentials->access_key_id + credentials->session_token).find_first_of("\r\n") == std::string::npos,
      "credentials fit in a header");
}

void AssumeRole(Client& client) { CheckCredentials(client.CurrentCredentials()); }

struct Call {
  std::string_view name;
  void (*make)(Client&);
};

constexpr auto kCalls = std::to_array<Call>({{"cluster", Describe},
                                             {"nodes", ListNodes},
                                             {"change", Change},
                                             {"prices", ListPrices},
                                             {"instance", ReadInstance},
                                             {"fsx", ReadFileSystem},
                                             {"logs", ReadLogGroup},
                                             {"trail", LookUpLaunch},
                                             {"object", ReplaceObject},
                                             {"download", Download},
                                             {"role", AssumeRole}});

}  // namespace

void Fuzz(std::string_view input) {
  const std::string_view name = TakeLine(input);
  const auto* call = std::ranges::find(kCalls, name, &Call::name);
  if (call == kCalls.end()) {
    CheckCredentials(aws::ParseCredentials(input, "a process"));
    // All that an upload reads.
    Require(aws::XmlText(input, "UploadId").size() <= input.size(), "an element is within its document");
    return;
  }
  if (HasWideHostlist(input)) return;
  const std::vector<std::string> parts = Parts(input, kMostResponses);
  size_t answered = 0;
  const auto client = Client::Create({
      .region = "us-west-2",
      .environment = {"HOME=" + ScratchFolder(), "AWS_ENDPOINT_URL=http://127.0.0.1:9",
                      "AWS_EC2_METADATA_DISABLED=true"},
      .attempts = 2,
      .now = [] { return kFuzzNow; },
      .sleep = [](Duration, const std::stop_token&) {},
      .exchange = [&](const HttpRequest&) -> Result<HttpResponse> {
        if (answered == parts.size()) return Fail(ErrorCode::kUnavailable, "no response is left");
        return ResponseOf(parts[answered++]);
      },
      .keys = aws::Credentials{.access_key_id = "key", .secret_access_key = std::string(kSecret)},
      .role_arn = name == "role" ? "arn:aws:iam::1:role/lab" : "",
  });
  call->make(*client.value());
}

}  // namespace fleetlens
