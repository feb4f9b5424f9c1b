#include <atomic>
#include <thread>

#include "backup/create.h"
#include "backup/daily.h"
#include "backup/restore.h"
#include "support/testing.h"

namespace fleetlens::backup {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// A data folder with an open ledger, as a server has it.
class HeadNode {
 public:
  explicit HeadNode(const DailyOptions& options) {
    Must(RestoreIfNew(options, path()));
    ledger_ = Must(Ledger::Open(folder_.Path(kLedgerFile)));
    daily_ = Must(Daily::Open(options, path(), *ledger_));
  }

  const std::string& path() const { return folder_.path(); }
  Ledger& ledger() { return *ledger_; }

  void Note(int64_t value) {
    Must(ledger_->Write([&](Database& database) { return SetFact(database, "note", value); }));
  }
  std::optional<int64_t> note() const {
    return Must(ledger_->Read([](Database& database) { return GetFact(database, "note"); }));
  }
  DailyStatus Tend(Time now) {
    daily_->Tend(now);
    return daily_->status();
  }

 private:
  TempFolder folder_;
  std::unique_ptr<Ledger> ledger_;
  std::unique_ptr<Daily> daily_;
};

class BackupTest : public testing::Test {
 protected:
  std::optional<int64_t> BackedUpNote() const { return HeadNode(options_).note(); }
  Result<Restored> RestoreTo(const TempFolder& folder) const {
    return Restore(*Must(place_->Read({})), "it", folder.path());
  }

  TempFolder kept_;
  DailyOptions options_{.folder = kept_.path()};
  std::string file_ = DailyFileIn(kept_.path());
  std::unique_ptr<Place> place_ = Must(Place::At(file_, {}));
  HeadNode first_{options_};
};

TEST_F(BackupTest, ComesOnceADayAndARestartKeepsTheSchedule) {
  first_.Note(1);
  EXPECT_EQ(first_.Tend(At(0)).last_success, At(0));
  first_.Note(2);
  EXPECT_EQ(first_.Tend(At(0) + 23h).last_success, At(0));

  HeadNode next(options_);
  EXPECT_EQ(next.note(), 1);
  next.Note(3);
  EXPECT_EQ(next.Tend(At(0) + 23h).last_success, At(0));
  EXPECT_EQ(next.Tend(At(0) + 24h).last_success, At(0) + 24h);
  EXPECT_EQ(BackedUpNote(), 3);
}

TEST_F(BackupTest, OneFromAWrongClockDoesNotHoldUpTheNext) {
  first_.Tend(At(0) + 24h * 900);
  first_.Note(1);
  EXPECT_EQ(first_.Tend(At(0)).last_success, At(0));
  EXPECT_EQ(BackedUpNote(), 1);
}

TEST_F(BackupTest, NeitherAnEmptyLedgerNorAnEarlierOneReplacesIt) {
  first_.Tend(At(0));
  HeadNode earlier(options_);
  HeadNode empty({.folder = kept_.path(), .restore = false});
  first_.Note(1);
  first_.Tend(At(0) + 24h);
  for (const Time now : {At(0) + 72h, At(0) + 96h}) {
    EXPECT_THAT(earlier.Tend(now).error, HasSubstr("a later state of this ledger"));
    EXPECT_THAT(empty.Tend(now).error, HasSubstr("another ledger"));
  }
  EXPECT_EQ(empty.Tend(At(0) + 96h).last_success, std::nullopt);
  EXPECT_EQ(BackedUpNote(), 1);
}

TEST_F(BackupTest, AFailureIsTriedAgainAfterAGrowingPause) {
  kept_.Write("ledger.tar.gz", "someone's file");
  EXPECT_THAT(first_.Tend(At(0)).error, HasSubstr("no backup of fleetlens"));
  first_.Tend(At(60));
  kept_.Remove("ledger.tar.gz");
  EXPECT_EQ(first_.Tend(At(179)).last_success, std::nullopt);
  const DailyStatus mended = first_.Tend(At(180));
  EXPECT_EQ(mended.last_success, At(180));
  EXPECT_EQ(mended.error, "");
}

TEST_F(BackupTest, IsOfOneMomentWhileTheLedgerIsWritten) {
  // Two rows that always agree, with more pages between them than are copied in one step.
  Must(first_.ledger().Write([](Database& database) {
    return database.Script(
        "CREATE TABLE a AS SELECT 0 AS n; CREATE TABLE gap AS SELECT zeroblob(12000000); "
        "CREATE TABLE b AS SELECT 0 AS n");
  }));
  std::atomic<int> commits = 0;
  const std::jthread writer([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++commits) {
      Must(first_.ledger().Write([](Database& database) {
        return database.Script("UPDATE a SET n = n + 1; UPDATE b SET n = n + 1");
      }));
    }
  });
  while (commits == 0) std::this_thread::yield();
  Must(Create({first_.path()}, *place_, At(0)));
  const auto agree = [](Database& database) {
    return Select<bool>(database, "SELECT a.n = b.n AND a.n > 0 FROM a, b", {});
  };
  EXPECT_THAT(Must(HeadNode(options_).ledger().Read(agree)), ElementsAre(true));
}

TEST_F(BackupTest, AStopLeavesTheLastOneAndNothingElse) {
  first_.Tend(At(0));
  const std::string before = Must(ReadFile(file_));
  kept_.Write("ledger.tar.gz.partial-0123456789ab/archive", "what a killed one left");
  std::stop_source stop;
  stop.request_stop();
  EXPECT_THAT(ErrorOf(Create({first_.path()}, *place_, At(1), stop.get_token())), HasSubstr("interrupted"));
  EXPECT_EQ(Must(ReadFile(file_)), before);
  EXPECT_THAT(Must(ListFolder(kept_.path())), ElementsAre("ledger.tar.gz"));
}

TEST_F(BackupTest, RestoreKeepsWhatIsThereAndRefusesWhatIsLeftOfALedger) {
  for (const char* name : {"agent.token", "admin.token"})
    Must(WriteFileAtomically(JoinPath(first_.path(), name), "old", 0600));
  Must(Create({first_.path()}, *place_, At(0)));
  const TempFolder folder{{"agent.token", "new"}, {"ledger.db-wal", "frames"}};
  EXPECT_THAT(ErrorOf(RestoreTo(folder)), HasSubstr("ledger.db-wal exists"));
  folder.Remove("ledger.db-wal");
  EXPECT_THAT(Must(RestoreTo(folder)).kept, ElementsAre("agent.token"));
  EXPECT_EQ(Must(ReadFile(folder.Path("agent.token"))), "new");
  EXPECT_EQ(Must(ReadFile(folder.Path("admin.token"))), "old");
  EXPECT_THAT(ErrorOf(RestoreTo(folder)), HasSubstr("ledger.db exists, and is never overwritten"));
}

TEST_F(BackupTest, ALedgerOfANewerReleaseIsNotRestored) {
  Must(
      first_.ledger().Write([](Database& database) { return database.Script("PRAGMA user_version = 200"); }));
  Must(Create({first_.path()}, *place_, At(0)));
  const TempFolder folder;
  EXPECT_THAT(ErrorOf(RestoreTo(folder)), HasSubstr("run the newer release"));
  EXPECT_THAT(Must(ListFolder(folder.path())), ElementsAre("server.lock"));
}

}  // namespace
}  // namespace fleetlens::backup
