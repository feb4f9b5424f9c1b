#include "slurm/diagnostics.h"

#include "support/testing.h"

namespace fleetlens::slurm {
namespace {

TEST(ParseDiagnostics, ReadsABusyController) {
  SAMPLE_OR_SKIP(output, "device-samples/slurm/sdiag.txt");
  const Diagnostics expected{.threads = 3,
                             .agent_queue = 0,
                             .dbd_agent_queue = 0,
                             .last_cycle_micros = 97209,
                             .mean_cycle_micros = 74593,
                             .cycles_per_minute = 63,
                             .backfill_last_cycle_micros = 1942890,
                             .backfill_mean_cycle_micros = 1960820,
                             .backfill_mean_depth = 29324,
                             .backfilled_since_start = 111544,
                             .backfilled_since_reset = 793,
                             .backfilled_heterogeneous = 10};
  EXPECT_EQ(Must(ParseDiagnostics(output)), expected);
}

TEST(ParseDiagnostics, HasNoBackfillMeansBeforeTheFirstCycle) {
  SAMPLE_OR_SKIP(output, "slurm-samples/26.05-sdiag.txt");
  const Diagnostics diagnostics = Must(ParseDiagnostics(output));
  EXPECT_EQ(diagnostics.threads, 1);
  EXPECT_EQ(diagnostics.last_cycle_micros, 3634);
  EXPECT_EQ(diagnostics.mean_cycle_micros, 796);
  EXPECT_EQ(diagnostics.backfill_last_cycle_micros, 0);
  EXPECT_EQ(diagnostics.backfill_mean_cycle_micros, std::nullopt);
  EXPECT_EQ(diagnostics.backfill_mean_depth, std::nullopt);
}

TEST(ParseDiagnostics, TellsKeysApartByTheirHeading) {
  const Diagnostics expected{
      .agent_queue = 1, .dbd_agent_queue = 2, .last_cycle_micros = 3, .backfill_last_cycle_micros = 4};
  EXPECT_EQ(Must(ParseDiagnostics("Agent queue size: 1\nDBD Agent queue size: 2\n\n"
                                  "Main schedule statistics (microseconds):\n\tLast cycle:   3\n\n"
                                  "Backfilling stats (WARNING: data obtained in the middle of backfilling "
                                  "execution.)\n\tLast cycle: 4\n\tLast cycle when: 5\n\n"
                                  "Something new\n\tLast cycle: 6\n")),
            expected);
}

TEST(ParseDiagnostics, LeavesOutWhatIsGarbledOrCut) {
  EXPECT_EQ(Must(ParseDiagnostics("Server thread count: 3\nAgent queue size: -1\nDBD Agent queue size: 12")),
            Diagnostics{.threads = 3});
  EXPECT_THAT(ErrorOf(ParseDiagnostics("")), testing::HasSubstr("none of the scheduler's statistics"));
  EXPECT_FALSE(ParseDiagnostics("Server thread count: many\n"));
}

}  // namespace
}  // namespace fleetlens::slurm
