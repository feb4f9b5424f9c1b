#include <csignal>

#include "base/background.h"
#include "base/process.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/api_client.h"
#include "cli/commands.h"
#include "cli/doctor_checks.h"
#include "cli/view/format.h"

namespace fleetlens {
namespace {

constexpr size_t kStateColumns = 11;
constexpr size_t kCheckColumns = 18;
constexpr Duration kLongestCheckTimeout = 10min;

Tone ToneOfCheckState(doctor::State state) {
  switch (state) {
    case doctor::State::kOk: return Tone::kGood;
    case doctor::State::kFailing: return Tone::kBad;
    case doctor::State::kSkipped: return Tone::kDim;
    default: return Tone::kWarning;
  }
}

std::vector<std::string> PartsIn(const doctor::Place& place) {
  std::vector<std::string> parts;
  if (place.server) parts.emplace_back("server");
  if (place.agent) parts.emplace_back("agent");
  parts.emplace_back("client");
  return parts;
}

std::string FormatDiagnosis(const doctor::Diagnosis& diagnosis, Time now, Style style) {
  std::string text = diagnosis.subject.empty() ? "" : diagnosis.subject + ": ";
  text += diagnosis.detail;
  if (diagnosis.last_success) {
    const auto age = std::chrono::floor<std::chrono::seconds>(now - *diagnosis.last_success);
    text += fmt::format(" Last success: {}.", age < 1s ? "now" : FormatDuration(age) + " ago");
  }
  std::string lines = fmt::format("{}{:<{}}{}\n",
                                  style.Paint(fmt::format("{:<{}}", NameOf(diagnosis.state), kStateColumns),
                                              ToneOfCheckState(diagnosis.state)),
                                  Printable(diagnosis.check), kCheckColumns, Printable(text));
  if (!diagnosis.fix.empty()) {
    lines += fmt::format("{:{}}{} {}\n", "", kStateColumns + kCheckColumns, style.Paint("Fix:", Tone::kBold),
                         Printable(diagnosis.fix));
  }
  return lines;
}

std::string FormatDoctorReport(const Survey& survey, const doctor::Diagnoses& diagnoses, Time now) {
  const Style style = Style::ForStandardOutput();
  std::string text = fmt::format("Checking {} as {}, for: {}\n\n", Printable(survey.collect.node),
                                 Printable(CurrentUserName()), Join(PartsIn(survey.place), ", "));
  for (const doctor::Diagnosis& diagnosis : diagnoses) text += FormatDiagnosis(diagnosis, now, style);
  return text;
}

std::string DoctorJson(const Survey& survey, const doctor::Diagnoses& diagnoses) {
  std::vector<JsonObject> items;
  items.reserve(diagnoses.size());
  for (const doctor::Diagnosis& diagnosis : diagnoses) items.push_back(ToJson(diagnosis));
  JsonObject report;
  report.Add("node", survey.collect.node).Add("user", CurrentUserName()).Add("for", PartsIn(survey.place));
  return report.Add("items", items).Pretty();
}

Result<DoctorOptions> DoctorOptionsOf(const Arguments& arguments) {
  DoctorOptions options{.ask_slurm = arguments.Has("ask-slurm")};
  if (!arguments.Has("timeout")) return options;
  const Result<Duration> timeout = ParseDuration(arguments.Value("timeout"));
  if (!timeout) return Wrap("--timeout", timeout.error());
  if (*timeout < 1s || *timeout > kLongestCheckTimeout)
    return Invalid("--timeout: '{}' is not between 1s and 10m", arguments.Value("timeout"));
  options.timeout = *timeout;
  return options;
}

Status RunDoctor(const Arguments& arguments) {
  (void)std::signal(SIGPIPE, SIG_IGN);  // NVML's helper may die while it is asked.
  ASSIGN_OR_RETURN(const DoctorOptions options, DoctorOptionsOf(arguments));
  BackgroundReading<Result<Survey>> reading([arguments] { return SurveyMachine(arguments); },
                                            options.timeout);
  reading.Start();
  const std::optional<Result<Survey>> survey = reading.Finish();
  if (!survey) {
    return Fail(
        ErrorCode::kUnavailable,
        "the config, the data folder or slurm.conf could not be read within {}; look for a mount that "
        "hangs",
        FormatDuration(options.timeout));
  }
  RETURN_IF_ERROR(*survey);
  ASSIGN_OR_RETURN(const doctor::Diagnoses diagnoses, RunDoctorChecks(**survey, arguments, options));
  RETURN_IF_ERROR(Print(arguments.Has("json") ? DoctorJson(**survey, diagnoses)
                                              : FormatDoctorReport(**survey, diagnoses, Now())));
  return doctor::Conclude(diagnoses);
}

}  // namespace

CommandSpec DoctorCommand() {
  std::vector<Flag> flags = SurveyFlags();
  flags.push_back({"ask-slurm", "", "Send Slurm requests even from a compute node"});
  flags.push_back({"timeout", "TIME", "How long to wait for each answer (default 15s)"});
  return {.name = "doctor",
          .summary = "Check the whole chain from this machine, and give the fix for each break",
          .flags = WithClientFlags(std::move(flags)),
          .examples =
              "  fleetlens doctor\n"
              "  fleetlens doctor --server https://head:8470 --token-file viewer.token\n"
              "  fleetlens doctor --config fleetlens.yaml --for agent --json",
          .run = RunDoctor};
}

}  // namespace fleetlens
