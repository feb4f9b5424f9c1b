#include "collect/jobs/names.h"

#include "support/testing.h"

namespace fleetlens {
namespace {

TEST(JobKeyOfFolder, KnowsIdsAndSluids) {
  EXPECT_EQ(JobKeyOfFolder("job_12"), "12");
  EXPECT_EQ(JobKeyOfFolder("s0123456789ABZ"), "s0123456789ABZ");
  for (const char* other : {"system", "job_", "job_1x", "step_0", "s0123456789AB", "s0123456789ABU", ""}) {
    EXPECT_EQ(JobKeyOfFolder(other), std::nullopt) << other;
  }
}

TEST(JobKeyOfProcess, KnowsEveryLayout) {
  for (const char* cgroups : {
           "4:memory:/slurm/uid_1000/job_12/step_0/task_3\n",
           "5:cpuset:/\n4:freezer:/slurm_n1/uid_0/job_12/step_batch\n0::/\n",
           "3:cpu,cpuacct:/docker/slurm/abc/slurm_n1/uid_0/job_12\n",
           "0::/system.slice/slurmstepd.scope/job_12/step_0/user/task_0\n",
           "0::/kubepods.slice/cri:a/hpc.slice/n1_slurmstepd.scope/job_12/step_extern/user/task_special\n",
           "0::/../../slurmstepd.scope/job_12/step_0/user/task_0/slurmstepd.scope/job_99\n",
       }) {
    EXPECT_EQ(JobKeyOfProcess(cgroups, "n1"), "12") << cgroups;
  }
  EXPECT_EQ(JobKeyOfProcess("0::/system.slice/slurmstepd.scope/s0123456789ABZ/step_0\n", "n1"),
            "s0123456789ABZ");
}

TEST(JobKeyOfProcess, IgnoresOtherNodesAndWhatIsNoJob) {
  for (const char* cgroups : {
           "4:memory:/slurm_n10/uid_0/job_12/step_0\n",
           "0::/system.slice/gpu_n1_slurmstepd.scope/job_12/step_0\n",
           "0::/system.slice/slurmstepd.scope/system\n",
           "0::/user.slice/job_12\n",
           "0::/system.slice/slurmstepd.scope/job_1",  // Cut short.
           "",
       }) {
    EXPECT_EQ(JobKeyOfProcess(cgroups, "n1"), std::nullopt) << cgroups;
  }
}

TEST(JobIdOfStepTitle, TakesTheNumberBeforeTheStep) {
  EXPECT_EQ(JobIdOfStepTitle("slurmstepd: [12.batch]"), "12");
  EXPECT_EQ(JobIdOfStepTitle("slurmstepd: [12"), std::nullopt);
  EXPECT_EQ(JobIdOfStepTitle("/usr/sbin/slurmstepd"), std::nullopt);
}

}  // namespace
}  // namespace fleetlens
