#include "store/database.h"

#include <array>

#include "base/file.h"
#include "store/ledger/ledger.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr auto kScripts =
    std::to_array<std::string_view>({"CREATE TABLE t (a); INSERT INTO t VALUES (1)",
                                     "ALTER TABLE t ADD b DEFAULT 2", "DELETE FROM t; not SQL"});

class DatabaseTest : public testing::Test {
 protected:
  Result<Database> OpenAt(size_t version) {
    return Database::Open(path_, {7, std::span(kScripts).first(version)}, Database::IfMissing::kCreate);
  }

  TempFolder folder_;
  std::string path_ = folder_.Path("test.db");
};

TEST_F(DatabaseTest, MigratesAndKeepsWhatWasStored) {
  Must(OpenAt(1));
  EXPECT_FALSE(OpenAt(3));  // The second script is kept, and nothing of the third.
  Database database = Must(OpenAt(2));
  EXPECT_THAT(Must(Select<int>(database, "SELECT a + b FROM t", {})), ElementsAre(3));
}

TEST_F(DatabaseTest, RefusesANewerFileUntouched) {
  Must(OpenAt(2));
  const std::string before = Must(ReadFile(path_));
  EXPECT_THAT(ErrorOf(OpenAt(1)), HasSubstr("run the newer release"));
  EXPECT_THAT(ErrorOf(Ledger::Open(path_)), HasSubstr("not written by fleetlens"));
  EXPECT_EQ(Must(ReadFile(path_)), before);
}

TEST_F(DatabaseTest, RefusesADamagedLedgerWithAdvice) {
  folder_.Write("test.db", std::string(5000, 'x'));
  EXPECT_THAT(ErrorOf(Ledger::Open(path_)), HasSubstr("restore a backup"));
  EXPECT_EQ(Must(ReadFile(path_)), std::string(5000, 'x'));
}

TEST_F(DatabaseTest, AQueryOutlivesTheForgettingOfOtherStatements) {
  Database database = Must(OpenAt(1));
  std::vector<int> rows;
  Must(database.Query("VALUES (1), (2)", {}, [&](SqlRow& row) {
    for (int i = 0; i < 2000; ++i) Must(database.Execute(fmt::format("SELECT {}", i)));
    row.Scan(rows.emplace_back());
  }));
  EXPECT_THAT(rows, ElementsAre(1, 2));
}

TEST_F(DatabaseTest, ALedgersLogShrinksAgain) {
  const auto ledger = Must(Ledger::Open(path_));
  Must(ledger->Write([](Database& db) { return db.Script("CREATE TABLE t AS SELECT zeroblob(20000000)"); }));
  const int64_t grown = FileSize(path_ + "-wal").value();
  Must(ledger->Write([](Database& db) { return SetFact(db, "next", 1); }));
  EXPECT_LT(FileSize(path_ + "-wal").value(), grown);
}

TEST_F(DatabaseTest, AFailedTransactionLeavesNothing) {
  Database database = Must(OpenAt(1));
  EXPECT_FALSE(database.Transaction([&]() -> Status {
    RETURN_IF_ERROR(database.Execute("INSERT INTO t VALUES (?)", {2}));
    return Invalid("no");
  }));
  Must(database.Transaction([&] { return database.Execute("INSERT INTO t VALUES (?)", {3}); }));
  EXPECT_THAT(Must(Select<int>(database, "SELECT a FROM t", {})), ElementsAre(1, 3));
}

}  // namespace
}  // namespace fleetlens
