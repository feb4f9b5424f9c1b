// Blobs that decode, and hold what was never written.
#include "base/varint.h"
#include "store/ledger/hour_table.h"
#include "store/ledger/schema.h"
#include "store/ledger/usage_codec.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

bool IsUsageRead(Duration step, int64_t first, int64_t samples = 1) {
  Usage usage{.samples = samples};
  usage.nodes["n1"].tracks[Signal::kJobMemory].timeline = {step, first, {{1, 1}}};
  return DecodeUsage(EncodeUsage(usage)).has_value();
}

TEST(DamagedBlobs, AUsageThatCouldNotBeJoinedIsMalformed) {
  EXPECT_TRUE(IsUsageRead(1024s, 119));
  EXPECT_FALSE(IsUsageRead(1s, 1'000'000'000));
  EXPECT_FALSE(IsUsageRead(Duration::max(), 1));
  EXPECT_FALSE(IsUsageRead(1s, 0, INT64_MAX));
}

TEST(DamagedBlobs, AnHourWhoseRunIdsOverflowIsDamaged) {
  const TempFolder folder;
  Database ledger = Must(Database::Open(folder.Path("ledger"), LedgerSchema(), Database::IfMissing::kCreate));
  Must(SaveNodeHour(ledger, "n1", {.start = At(0), .uses = {{{"n1"}, {{{At(0), At(60)}}}}}}, false));
  std::string slice = {2, 4, 2, 1};  // From, to, the amount, and that a run held it.
  PutSigned(slice, INT64_MAX);
  Must(ledger.Execute("UPDATE machine_hours SET slices = ?", {Blob{slice + slice}}));
  const auto ignore = [](const waste::Machine&, std::span<const waste::Slice>) {};
  EXPECT_THAT(ErrorOf(LoadMachineHours(ledger, {At(0), At(3600)}, ignore)), testing::HasSubstr("damaged"));
}

}  // namespace
}  // namespace fleetlens
