#include "server/cloud/fsx_watcher.h"

#include "prom/exposition.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class FsxWatcherTest : public testing::Test {
 protected:
  Status Poll(Time now) {
    const auto read = [this](const std::string& id, TimeSpan span) -> Result<aws::FsxMinutes> {
      if (down_) return Fail(ErrorCode::kUnavailable, "no answer");
      if (id != "fs-b") return aws::FsxMinutes();
      asked_ = span;
      return aws::FsxMinutes(in_cloudwatch_.lower_bound(span.from), in_cloudwatch_.lower_bound(span.to));
    };
    return watcher_->Poll(read, now);
  }

  std::string Exported(Time now) const {
    MetricSet metrics;
    watcher_->AddMetrics(now, metrics);
    return FormatExposition(metrics);
  }

  std::optional<FsxWatcher> watcher_{std::in_place, std::vector<std::string>{"fs-b"}, 1min};
  aws::FsxMinutes in_cloudwatch_ = {{At(0), {.read_bytes_per_second = 10, .free_bytes = 500}},
                                    {At(60), {.read_bytes_per_second = 30}}};
  bool down_ = false;
  TimeSpan asked_;
};

TEST_F(FsxWatcherTest, ExportsTheLatestOfEachFigureButNoneOfAMinuteThatIsStillBeingReported) {
  in_cloudwatch_[At(120)].free_bytes = 1;
  Must(Poll(At(250)));
  EXPECT_THAT(Exported(At(250)),
              HasSubstr("fleetlens_fsx_read_bytes_per_second{file_system_id=\"fs-b\"} 30\n"));
  EXPECT_THAT(Exported(At(250)), HasSubstr("fleetlens_fsx_free_bytes{file_system_id=\"fs-b\"} 500\n"));
  EXPECT_THAT(Exported(At(250)), testing::Not(HasSubstr("written")));
}

TEST_F(FsxWatcherTest, LetsStaleFiguresVanishAndKeepsTheirHistory) {
  Must(Poll(At(300)));
  down_ = true;
  EXPECT_EQ(ErrorOf(Poll(At(360))), "no answer");
  EXPECT_NE(Exported(At(360)), "");
  EXPECT_EQ(Exported(At(900)), "");
  EXPECT_EQ(watcher_->Current(At(900)).at(0).time, At(120));
  EXPECT_THAT(watcher_->History("fs-b", kFsxFigures[0], {At(-120), 2min, 3}),
              ElementsAre(std::nullopt, 20, std::nullopt));
}

TEST_F(FsxWatcherTest, ReadsAWeekAtFirstAndThenWhatIsLateOrWasMissed) {
  Must(Poll(At(300)));
  EXPECT_EQ(asked_.length(), std::chrono::days(7));
  down_ = true;
  EXPECT_FALSE(Poll(At(3600)));
  down_ = false;
  in_cloudwatch_[At(60)].read_bytes_per_second = 50;
  EXPECT_THAT(ErrorOf(Poll(At(7200))), HasSubstr("no figures for fs-b since 2026-01-01T00:02:00Z"));
  EXPECT_EQ(asked_, (TimeSpan{At(180) - 15min, At(7080)}));
  EXPECT_THAT(watcher_->History("fs-b", kFsxFigures[0], {At(0), 1min, 2}), ElementsAre(10, 50));
}

TEST_F(FsxWatcherTest, ForgetsWhatIsOverAWeekOld) {
  Must(Poll(At(300)));
  EXPECT_FALSE(Poll(At(8 * 86400)));
  EXPECT_EQ(watcher_->Current(At(8 * 86400)).at(0).time, std::nullopt);
}

TEST_F(FsxWatcherTest, AnUnknownFileSystemIsAnErrorThatSparesTheOthers) {
  watcher_.emplace(std::vector<std::string>{"fs-a", "fs-b"}, 1min);
  EXPECT_THAT(ErrorOf(Poll(At(300))), HasSubstr("no figures for fs-a; check"));
  const std::vector<FsxNow> current = watcher_->Current(At(300));
  EXPECT_EQ(current.at(0).figures.free_bytes, std::nullopt);
  EXPECT_EQ(current.at(1).figures.free_bytes, 500);
  EXPECT_EQ(current.at(1).error, "");
}

}  // namespace
}  // namespace fleetlens
