#include "slurm/client.h"

#include <sys/stat.h>

#include <cstdlib>

#include "base/file.h"
#include "support/testing.h"

namespace fleetlens::slurm {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Logs its call, and defines `show FIXTURE`, which prints it with the separators that were asked for.
constexpr std::string_view kPreamble = R"sh(#!/bin/sh
case "$*" in *--json*) json=yes ;; esac
echo "${0##*/}${json:+ json}" >>"${0%/*}/calls"
tokens=$(echo "$*" | grep -o '@[0-9a-f]*@')
show() {
  sed "s/@f@/$(echo "$tokens" | head -n 1)/g; s/@r@/$(echo "$tokens" | tail -n 1)/g" "$fixtures/$1"
}
refuse() { echo "$1" >&2; exit 1; }
)sh";

class ClientTest : public testing::Test {
 protected:
  void StandIn(std::string_view program, std::string_view script) const {
    bin.Write(program, fmt::format("{}fixtures='{}'\n{}\n", kPreamble, FixturePath("slurm"), script));
    chmod(bin.Path(program).c_str(), 0700);
  }

  // Since it was last asked.
  std::string Calls() const {
    std::string calls = ReadFile(bin.Path("calls")).value_or("");
    bin.Write("calls", "");
    return calls;
  }

  TempFolder bin{{"slurm.conf", ""}};
  Client client{{.conf_path = bin.Path("slurm.conf"), .bin_folder = bin.path()}};
};

TEST_F(ClientTest, PrefersJson) {
  StandIn("squeue", "show squeue.json");
  EXPECT_EQ(Must(client.ListJobs({})).size(), 11);
  EXPECT_EQ(Calls(), "squeue json\n");
}

TEST_F(ClientTest, FallsBackOnTextAndRemembers) {
  StandIn("squeue", R"([ "$json" ] && refuse "fatal: no serializer plugin"; show squeue.txt)");
  StandIn("scontrol", R"(show "scontrol-job-$5.txt")");
  EXPECT_THAT(Must(client.ListJobs({})).at(0).shares.at(1).grants, ElementsAre(GpuGrant{0}, GpuGrant{1}));
  EXPECT_THAT(Calls(), testing::StartsWith("squeue json\nsqueue\nscontrol\n"));
  EXPECT_EQ(Must(client.ListJobs({})).at(0).shares.at(1).grants.size(), 2);
  EXPECT_EQ(Calls(), "squeue\n");
}

TEST_F(ClientTest, FindsTheWayToListNodes) {
  StandIn("scontrol", R"(refuse "scontrol: unrecognized option '--json'")");
  StandIn("sinfo", "show sinfo.json");
  EXPECT_EQ(Must(client.ListNodes({})).size(), 3);
  EXPECT_EQ(Calls(), "scontrol json\nsinfo json\n");
  StandIn("sinfo", R"([ "$json" ] && echo '{"sinfo": []}' || show sinfo.txt)");
  EXPECT_EQ(Must(client.ListNodes({})).size(), 3);
  EXPECT_EQ(Calls(), "sinfo json\nsinfo\n");
}

TEST_F(ClientTest, AsksForInstancesInTextOnlyWhereTheReleaseHasThem) {
  StandIn("sinfo", R"([ "$json" ] && refuse "no serializer"; show sinfo.txt)");
  for (const auto& [release, instance] : {std::pair("23.02.7", ""), std::pair("23.11.0", "i-0000000a")}) {
    StandIn("scontrol", fmt::format(R"([ "$json" ] && refuse "no serializer"
printf 'ClusterName = c\nSLURM_VERSION = {}\nNodeName=n1 InstanceId=i-0000000a\n')",
                                    release));
    Must(client.ReadSettings({}));
    EXPECT_EQ(Must(client.ListNodes({})).at(0).instance_id, instance);
  }
}

TEST_F(ClientTest, AControllerThatIsDownIsUnavailable) {
  StandIn("squeue", R"(echo '{"errors": [{"error": "Unspecified error"}], "jobs": []}')");
  StandIn("scontrol", R"sh(refuse "error: Unable to contact slurm controller (connect failure)")sh");
  EXPECT_EQ(client.ListJobs({}).error().code, ErrorCode::kUnavailable);
  EXPECT_EQ(client.ListNodes({}).error().code, ErrorCode::kUnavailable);
  EXPECT_EQ(Calls(), "squeue json\nscontrol json\n");
  EXPECT_THAT(ErrorOf(client.ReadSettings({})), HasSubstr("check that slurmctld is running"));
}

TEST_F(ClientTest, AListingThatBreaksOffGivesNoJobs) {
  StandIn("squeue", R"(show squeue.json | head -n 6; refuse "error: Socket timed out on send/recv")");
  EXPECT_THAT(ErrorOf(client.ListJobs({})), testing::StartsWith("squeue got no answer"));
}

TEST_F(ClientTest, KeepsItsOwnEnvironmentFromSlurm) {
  StandIn("squeue", R"(env >"${0%/*}/env"; show squeue.json)");
  setenv("SQUEUE_STATES", "PD", 1);
  Must(client.ListJobs({}));
  unsetenv("SQUEUE_STATES");
  const std::string environment = Must(ReadFile(bin.Path("env")));
  EXPECT_THAT(environment, HasSubstr("SLURM_CONF=" + bin.Path("slurm.conf")));
  EXPECT_THAT(environment, HasSubstr("SLURM_JSON=compact"));
  EXPECT_THAT(environment, Not(HasSubstr("SQUEUE_STATES")));
  EXPECT_THAT(environment, Not(HasSubstr("SLURM_TIME_FORMAT")));
}

TEST_F(ClientTest, ListsTheFinishedJobsOfASpan) {
  StandIn("sacct", "show sacct.txt");
  const TimeSpan span = {FromUnixSeconds(1798186480), FromUnixSeconds(1798186500)};
  std::vector<std::string> ids;
  for (const Job& job : Must(client.ListFinishedJobs(span, span.to + 1h, {}))) ids.push_back(job.job_id);
  EXPECT_THAT(ids, ElementsAre("14", "17"));
}

TEST_F(ClientTest, ReadsDiagnostics) {
  StandIn("sdiag", "echo 'Server thread count: 3'");
  EXPECT_EQ(Must(client.ReadDiagnostics({})).threads, 3);
  StandIn("sdiag", "echo nonsense");
  EXPECT_THAT(ErrorOf(client.ReadDiagnostics({})), HasSubstr("cannot use the output of sdiag"));
}

TEST_F(ClientTest, SaysWhatIsMissing) {
  EXPECT_THAT(ErrorOf(client.ListJobs({})), HasSubstr("cannot find squeue in " + bin.path()));
  StandIn("squeue", "show squeue.json");
  bin.Remove("slurm.conf");
  EXPECT_THAT(ErrorOf(client.ListJobs({})), HasSubstr("there is no slurm.conf"));
  EXPECT_EQ(Calls(), "");
}

}  // namespace
}  // namespace fleetlens::slurm
