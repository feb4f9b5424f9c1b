#include "cli/view/job_report.h"

#include "base/text.h"
#include "base/utf8.h"
#include "cli/view/table.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::HasSubstr;
using testing::Not;

// A run with that many GPUs, each less busy than the one before.
std::string RunWith(int gpus) {
  std::vector<std::string> devices;
  devices.reserve(static_cast<size_t>(gpus));
  for (int i = 0; i < gpus; ++i) {
    devices.push_back(
        fmt::format(R"({{"node": "p5-dy-48xlarge-{}", "uuid": "u", "index": {}, "utilization": {},
        "memory_peak_bytes": 8e10, "power_mean_watts": 700, "energy_joules": 1e9, "timeline": {{"utilization": [0, null, 1]}}}})",
                    i / 8, i % 8, 1 - i / 1000.0));
  }
  return fmt::format(
      R"({{"job_id": "7", "display_id": "7", "name": "{}", "state": "RUNNING", "start": "2026-01-01T00:00:00Z",
      "coverage": 1, "accelerators": {{"count": {}, "utilization": 0.5, "devices": [{}]}}}})",
      std::string(300, 'x'), gpus, Join(devices, ","));
}

std::string Report(const std::string& runs, bool everything = false, Style style = {}) {
  return FormatJobReport(Must(Document::Parse(R"({"runs": [)" + runs + "]}")).root(), everything, style);
}

TEST(JobReport, FitsOneScreenHoweverLargeTheJob) {
  const std::string report = Report(RunWith(1) + "," + RunWith(1) + "," + RunWith(512));
  const std::vector<std::string_view> lines = Split(Trim(report), "\n");
  EXPECT_LE(lines.size(), 23);
  for (const std::string_view line : lines) EXPECT_LE(DisplayWidth(line), 80) << line;
  EXPECT_THAT(report, HasSubstr("least busy of 512"));
  EXPECT_THAT(report, HasSubstr("xlarge-63"));
  EXPECT_GT(Split(Report(RunWith(512), true), "\n").size(), 512);
}

TEST(JobReport, UnknownIsADashAndAGapIsAGap) {
  const std::string report = Report(RunWith(1));
  EXPECT_THAT(report, HasSubstr("CPU       ····················    –"));
  EXPECT_THAT(report, HasSubstr("GPU       ██████████░░░░░░░░░░  50%"));
  EXPECT_THAT(report, HasSubstr("▁ █"));
  EXPECT_THAT(report, Not(HasSubstr("\x1b")));
  EXPECT_THAT(Report(RunWith(1), false, {.colour = true}), HasSubstr("\x1b[32mRUNNING\x1b[0m"));
}

TEST(Table, AlignsWideCharactersAndLeavesOutEmptyColumns) {
  EXPECT_EQ(FormatTable({"A", "NONE", ">N"}, {{{"日本"}, {""}, {"1"}}, {{"x"}, {""}, {"22"}}}, {}),
            "A      N\n日本   1\nx     22\n");
}

TEST(Table, CsvKeepsTextAsText) {
  const Document document =
      Must(Document::Parse(R"json({"a": "=cmd()", "b": {"c": "x,\"y\"\n"}, "n": -1, "z": null})json"));
  const Field root = document.root();
  EXPECT_EQ(FormatCsv(std::to_array<std::string_view>({"a", "b.c", "n", "z"}), {&root, 1}),
            "a,b_c,n,z\n'=cmd(),\"x,\"\"y\"\"\\n\",-1,\n");
}

TEST(JobReport, ALengthOutOfRangeIsUnknown) {
  EXPECT_THAT(Report(R"({"wait_seconds": 89.6})"), HasSubstr("1m30s, since"));
  EXPECT_THAT(Report(R"({"wait_seconds": 1e300})"), HasSubstr("–, since"));
}

}  // namespace
}  // namespace fleetlens
