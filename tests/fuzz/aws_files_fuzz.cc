// AWS's files and names: CloudTrail's records, provisioning_parameters.json, resource_config.json, cfnconfig,
// the config and credentials files (the first two parts) with the plans made of them and of the environment
// (the third), command lines, S3 URLs and FSx ids. No plan is carried out.
#include "aws/cloudtrail.h"
#include "aws/credential_plan.h"
#include "aws/fsx_metrics.h"
#include "aws/hyperpod.h"
#include "aws/local_cluster.h"
#include "aws/provisioning.h"
#include "aws/s3_url.h"
#include "fuzz/jobs_and_clues.h"

namespace fleetlens {
namespace {

void ReadProvisioning(std::string_view text) {
  const auto before = aws::ParseProvisioning(text);
  if (!Accepted(before)) return;
  const auto changed = aws::WithWorkerGroup(text, "gpu", "ml.g5.xlarge", "dev");
  if (!Accepted(changed)) return;
  const auto after = aws::ParseProvisioning(*changed);
  Require(after && aws::Lists(*after, "gpu"), "the new file lists the group");
  Require(after->controller_group == before->controller_group &&
              after->workers.size() == before->workers.size() + (aws::Lists(*before, "gpu") ? 0 : 1),
          "the new file keeps the other groups");
}

void Plan(const std::string& config_path, std::string_view credentials, std::string_view variables) {
  const std::vector<std::string_view> lines = Split(variables, "\n");
  std::vector<std::string> environment(lines.begin(), lines.end());
  // The later of two variables counts.
  environment.push_back("AWS_CONFIG_FILE=" + config_path);
  environment.push_back("AWS_SHARED_CREDENTIALS_FILE=" + WriteScratch("credentials", credentials));
  const auto settings = aws::Settings::Load(environment, "");
  if (!Accepted(settings)) return;
  if (const auto region = aws::FindRegion(*settings, "", ""); Accepted(region)) {
    Require(PercentEncode(*region) == *region && !region->contains('.'), "a region is one label of a host");
    Require(!aws::FindEndpoint(*settings, aws::kS3, *region).contains('\n'), "an endpoint is one line");
  }
  const auto plan = aws::PlanCredentials(*settings, /*on_ec2=*/false);
  if (!Accepted(plan)) return;
  Require(plan->roles.size() <= settings->profiles.size(), "no profile's role is assumed twice");
  if (const auto* process = std::get_if<aws::CredentialProcess>(&plan->source))
    Require(!process->arguments.empty(), "a process has a program");
}

void SplitCommand(std::string_view line) {
  const auto words = aws::SplitCommandLine(line);
  if (!Accepted(words)) return;
  std::string quoted;
  for (const std::string& word : *words) quoted += "'" + ReplaceAll(word, "'", R"('\'')") + "' ";
  Require(aws::SplitCommandLine(quoted).value_or(std::vector<std::string>()) == *words,
          "words survive quotes");
}

void LocateObject(std::string_view uri) {
  const auto url = aws::ObjectUrl(uri, aws::DefaultEndpoint(aws::kS3, "us-west-2"), "us-west-2");
  if (!Accepted(url)) return;
  const auto [host, path] = Cut(Cut(*url, "https://").second, "/");
  Require(host.ends_with("s3.us-west-2.amazonaws.com") && url->find_first_of("?#@ ") == std::string::npos,
          "an object's name cannot lead to another host, or add a query");
  Require(!path.contains("/../"), "an object's name cannot lead to another key");
}

}  // namespace

void Fuzz(std::string_view input) {
  const std::vector<std::string> parts = Parts(input, 3);
  const std::string& text = parts[0];
  const std::string path = WriteScratch("first", text);
  Accepted(aws::ParseCloudTrail(text, "trail.json", CheckClue));
  ReadProvisioning(text);
  if (const auto config = aws::ParseResourceConfig(text); Accepted(config)) {
    for (const aws::HyperPodNode& node : config->nodes)
      Require(!node.instance_id.empty(), "a node has an id");
  }
  Require(IsValidUtf8(aws::LocalRegion(path, path)), "a region is valid UTF-8");
  Plan(path, parts[1], parts[2]);
  const std::string_view line = Cut(text, "\n").first;
  SplitCommand(line);
  LocateObject(line);
  Accepted(aws::ParseFsxId(line));
}

}  // namespace fleetlens
