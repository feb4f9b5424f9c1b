#include "aws/fsx_metrics.h"

#include "aws/testing.h"
#include "base/text.h"

namespace fleetlens::aws {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kReadQuery = 0;
constexpr int kFreeQuery = 5;
constexpr int kFullestQuery = 6;
constexpr int kReportsQuery = 8;

// The answer to query `id`, with a value for each minute from `first`.
std::string ByMinute(int id, int first, std::initializer_list<double> values) {
  std::vector<std::string> times;
  std::vector<std::string> texts;
  for (const double value : values) {
    times.push_back(std::to_string(UnixMillis(At(60 * first++)) / 1000));
    texts.push_back(std::to_string(value));
  }
  return fmt::format(R"({{"Id": "m{}", "Timestamps": [{}], "Values": [{}]}})", id, Join(times, ","),
                     Join(texts, ","));
}

std::string FsxPage(const std::vector<std::string>& series, std::string_view token = "") {
  return fmt::format(R"({{"MetricDataResults": [{}], "NextToken": "{}"}})", Join(series, ","), token);
}

std::vector<int64_t> MinutesRead(ScriptedAws& aws) {
  std::vector<int64_t> numbers;
  for (const auto& [time, figures] : Must(ReadFsxMinutes(*aws.Connect(), "fs-1", {At(0), At(600)})))
    numbers.push_back((time - At(0)) / 1min);
  return numbers;
}

TEST(FsxMetrics, TurnsAMinutesSumsIntoRatesButNotItsFreeSpace) {
  ScriptedAws aws;
  aws.Reply(FsxPage({ByMinute(kReadQuery, 1, {1200}), ByMinute(kFreeQuery, 0, {900, 800})}, "more"));
  aws.Reply(FsxPage({ByMinute(kReadQuery, 0, {600}), ByMinute(kFullestQuery, 0, {100})}));
  const FsxMinutes minutes = Must(ReadFsxMinutes(*aws.Connect(), "fs-1", {At(0), At(120)}));
  EXPECT_EQ(minutes.at(At(0)).read_bytes_per_second, 10);
  EXPECT_EQ(minutes.at(At(60)).read_bytes_per_second, 20);
  EXPECT_EQ(minutes.at(At(0)).free_bytes, 900);
  EXPECT_EQ(minutes.at(At(0)).fullest_target_free_bytes, 100);
  EXPECT_EQ(minutes.at(At(0)).written_bytes_per_second, std::nullopt);
  EXPECT_THAT(aws.Body(0), HasSubstr(R"("Name":"FileSystemId","Value":"fs-1"}]},"Period":60,"Stat":"Sum")"));
}

TEST(FsxMetrics, LeavesOutAMinuteThatSomeTargetsHaveNotReported) {
  ScriptedAws aws;
  aws.Reply(FsxPage(
      {ByMinute(kFreeQuery, -2, {8, 8, 4, 8, 8, 2}), ByMinute(kReportsQuery, -2, {4, 4, 2, 4, 4, 1})}));
  EXPECT_THAT(MinutesRead(aws), ElementsAre(1, 2));
}

TEST(FsxMetrics, KeepsTheMinutesBeforeAndAfterTargetsAreAdded) {
  ScriptedAws aws;
  aws.Reply(FsxPage({ByMinute(kFreeQuery, 0, {2, 2, 9, 9, 9}), ByMinute(kReportsQuery, 0, {2, 2, 4, 4, 4})}));
  EXPECT_THAT(MinutesRead(aws), ElementsAre(0, 1, 2, 3, 4));
}

TEST(FsxMetrics, TakesAnIdOrADnsName) {
  EXPECT_EQ(Must(ParseFsxId("fs-0123456789abcdef0.fsx.us-east-1.amazonaws.com")), "fs-0123456789abcdef0");
  EXPECT_EQ(Must(ParseFsxId("fs-01234567")), "fs-01234567");
  for (const char* text : {"", "/fsx", "fs-", "fs-0123456789abcdefg", "0123456789abcdef0"})
    EXPECT_THAT(ErrorOf(ParseFsxId(text)), HasSubstr("like fs-")) << text;
}

}  // namespace
}  // namespace fleetlens::aws
