#include "slurm/conf.h"

#include <cstdlib>

#include "support/testing.h"

namespace fleetlens::slurm {
namespace {

using testing::HasSubstr;

Result<ClusterSettings> Read(std::string_view text) {
  const TempFolder etc({{"slurm.conf", text}});
  return ReadConf(etc.Path("slurm.conf"));
}

TEST(FindConf, OnlyTheNamedPathCounts) {
  const TempFolder etc({{"a.conf", ""}, {"b.conf", ""}});
  setenv("SLURM_CONF", etc.Path("a.conf").c_str(), 1);
  EXPECT_EQ(FindConf(""), etc.Path("a.conf"));
  EXPECT_EQ(FindConf(etc.Path("b.conf")), etc.Path("b.conf"));
  EXPECT_EQ(FindConf(etc.Path("later.conf")), std::nullopt);
  etc.Remove("a.conf");
  EXPECT_EQ(FindConf(""), std::nullopt);
  unsetenv("SLURM_CONF");
}

TEST(ReadConf, TakesTheSyntaxThatSlurmTakes) {
  const ClusterSettings settings =
      Must(Read("\xEF\xBB\xBF# ClusterName=old\r\n"
                "clustername = \"Prod\"  # Slurm lowers it\r\n"
                "\r\n"
                "PrivateData=usage,\\\r\n"
                "jobs AccountingStorageType=accounting_storage/slurmdbd\r\n"
                "NodeName=n1 Reason=\"rack \\#4, a=b\"\r\n"
                "DebugFlags="));
  EXPECT_EQ(settings.name, "prod");
  EXPECT_TRUE(settings.private_data);
  EXPECT_TRUE(settings.accounting);
}

TEST(ReadConf, CloudIsNoSecret) {
  const ClusterSettings settings =
      Must(Read("PrivateData=cloud\nAccountingStorageType=accounting_storage/none"));
  EXPECT_FALSE(settings.private_data);
  EXPECT_FALSE(settings.accounting);
}

TEST(ReadConf, FollowsIncludes) {
  const TempFolder etc({{"slurm.conf", "ClusterName=lab\ninclude %c.conf\nInclude none/*.conf\n"},
                        {"lab.conf", "INCLUDE conf.d/*.conf\n"},
                        {"conf.d/a.conf", "PrivateData=nodes\nInclude db\n"},
                        {"conf.d/db", "AccountingStorageType=accounting_storage/slurmdbd\n"}});
  const ClusterSettings settings = Must(ReadConf(etc.Path("slurm.conf")));
  EXPECT_TRUE(settings.private_data);
  EXPECT_TRUE(settings.accounting);
}

TEST(ReadConf, ErrorsNameTheLine) {
  EXPECT_THAT(ErrorOf(Read("A=1 \\\n B=2\nClusterName lab\n")),
              HasSubstr("slurm.conf:3: expected Key=Value"));
  EXPECT_THAT(ErrorOf(Read("\nInclude gone.conf\n")), HasSubstr("slurm.conf:2: cannot open"));
  EXPECT_THAT(ErrorOf(Read("Include %c.conf\n")), HasSubstr("needs ClusterName"));
  EXPECT_THAT(ErrorOf(Read("Include slurm.conf\n")), HasSubstr("without end"));
}

TEST(ParseShownConfig, ReadsPaddedLines) {
  const ClusterSettings settings =
      Must(ParseShownConfig("Configuration data as of 2026-01-01T00:00:00\n"
                            "AccountingStorageType   = accounting_storage/slurmdbd\n"
                            "ClusterName             = rig\n"
                            "PrivateData             = none\n"));
  EXPECT_EQ(settings.name, "rig");
  EXPECT_TRUE(settings.accounting);
  EXPECT_FALSE(settings.private_data);
  EXPECT_THAT(ErrorOf(ParseShownConfig("")), HasSubstr("no ClusterName"));
}

}  // namespace
}  // namespace fleetlens::slurm
