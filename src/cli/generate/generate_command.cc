#include "cli/commands.h"
#include "cli/generate/generators.h"
#include "cli/generate/output.h"
#include "setup/templates.h"

namespace fleetlens {
namespace {

CommandSpec GenerateRulesCommand() {
  return {.name = "rules",
          .summary = "Alerting and recording rules, for Prometheus or Managed Prometheus",
          .flags = WithFileOutput({}),
          .examples = "  fleetlens generate rules --output /etc/prometheus/fleetlens-rules.yml",
          .run = [](const Arguments& arguments) {
            return EmitFile(arguments, {"fleetlens-rules.yml", setup::Rules()});
          }};
}

CommandSpec GenerateCloudFormationCommand() {
  return {.name = "cloudformation",
          .summary = "A template for Managed Prometheus, Managed Grafana and their rights",
          .flags = WithFileOutput({}),
          .examples = "  fleetlens generate cloudformation --output fleetlens-stack.yaml",
          .run = [](const Arguments& arguments) {
            return EmitFile(arguments, {"fleetlens-stack.yaml", setup::CloudFormationTemplate()});
          }};
}

}  // namespace

CommandSpec GenerateCommand() {
  return {.name = "generate",
          .summary = "Write files for installing, Prometheus, Grafana and AWS",
          .examples =
              "  fleetlens generate prometheus --server http://head:8470 > prometheus.yml\n"
              "  fleetlens generate iam --config /etc/fleetlens/fleetlens.yaml --for agent",
          .subcommands = {GenerateInstallCommand(), GeneratePrometheusCommand(), GenerateRulesCommand(),
                          GenerateGrafanaCommand(), GenerateDashboardsCommand(), GenerateIamCommand(),
                          GenerateCloudFormationCommand()}};
}

}  // namespace fleetlens
