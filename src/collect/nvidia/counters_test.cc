// dcgm-exporter's counters CSV.
#include "collect/nvidia/counters.h"

#include "collect/nvidia/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

TEST_F(GpuTest, ACountersFileChoosesNamesAndLabelsButKeepsTheSignals) {
  UseCounters(
      "dcgm_enc_utilization, gauge, a\nDCGM_FI_DEV_GPU_UTIL_RATIO, gauge, b\n"
      "DCGM_FI_DEV_SERIAL, label, c\nDCGM_FI_DEV_MINOR_NUMBER, label, d\n");
  Play(
      R"({"uuid": "a", "minor": 3, "serial": "S1", "utilization": 7, "encoder_utilization": 2, "decoder_utilization": 4})");
  const std::string labels =
      "{gpu=0,UUID=a,pci_bus_id=00000000:1A:00.0,device=nvidia0,Hostname=n1,DCGM_FI_DEV_MINOR_NUMBER=3,DCGM_"
      "FI_DEV_SERIAL=S1}";
  EXPECT_EQ(Collect().StartingWith("dcgm"), (Samples{{"dcgm_enc_utilization" + labels, 2}}));
  EXPECT_EQ(Collect().StartingWith("DCGM"),
            (Samples{{"DCGM_FI_DEV_GPU_UTIL_RATIO" + labels, 7}, {"DCGM_FI_DEV_GPU_UTIL" + labels, 7}}));
}

TEST_F(GpuTest, BaseUnitsAreConverted) {
  UseCounters("DCGM_FI_DEV_GPU_UTIL_RATIO, gauge, a\nDCGM_FI_DEV_SM_CLOCK_HERTZ, gauge, b\n");
  Play(R"({"uuid": "a", "utilization": 7, "sm_clock_mhz": 210})");
  EXPECT_EQ(Dcgm(Collect()), (Samples{{"DEV_GPU_UTIL_RATIO", 0.07},
                                      {"DEV_GPU_UTIL", 7},
                                      {"DEV_SM_CLOCK_HERTZ", 2.1e8},
                                      {"DEV_SM_CLOCK", 210}}));
}

TEST_F(GpuTest, AMissingCountersFileIsBadInput) {
  options_.nvidia.counters_file = folder_.Path("absent.csv");
  EXPECT_EQ(MakeGpuCollector(options_, jobs_, grants_).error().code, ErrorCode::kInvalid);
}

TEST(GpuCounters, TakeRowsAsPeopleAndSpreadsheetsWriteThem) {
  for (const std::string_view text :
       {"DCGM_FI_DEV_GPU_TEMP ,  counter,\t\"Heat, \"\"C\"\"\"  \nDCGM_FI_DEV_GPU_TEMP, gauge, again",
        "\"# A comment, quoted\",,\n,,\n\"DCGM_FI_DEV_GPU_TEMP\",\"Counter\",\"Heat, \"\"C\"\"\",,\n",
        "sep=;\nDCGM_FI_DEV_GPU_TEMP;counter;Heat, \"C\"\n",
        "DCGM_FI_DEV_GPU_TEMP\tcounter\tHeat, \"C\"\n"}) {
    const GpuCounters counters = Must(ParseCounters(text, "f"));
    EXPECT_EQ(counters.metrics.front().type, MetricType::kCounter) << text;
    EXPECT_EQ(counters.metrics.front().help, "Heat, \"C\"") << text;
    EXPECT_EQ(std::ranges::count(counters.metrics, "DCGM_FI_DEV_GPU_TEMP", &GpuCounter::name), 1) << text;
  }
}

TEST(GpuCounters, KeepControlCharactersOutOfTheHelp) {
  EXPECT_EQ(Must(ParseCounters("DCGM_FI_DEV_GPU_TEMP,gauge,\x1b[32mHeat", "f")).metrics.front().help,
            R"(\x1b[32mHeat)");
}

TEST(GpuCounters, SkipWhatWeCannotGive) {
  const auto counters =
      Must(ParseCounters("DCGM_EXP_P2P_STATUS,gauge,\nDCGM_FI_DEV_NVSWITCH_FATAL_ERRORS,gauge,\n"
                         "DCGM_FI_DEV_SERIAL,gauge,\nDCGM_EXP_P2P_STATUS,gauge,\n",
                         "f"));
  EXPECT_THAT(counters.skipped,
              ElementsAre("DCGM_EXP_P2P_STATUS", "DCGM_FI_DEV_NVSWITCH_FATAL_ERRORS", "DCGM_FI_DEV_SERIAL"));
}

TEST(GpuCounters, ErrorsNameTheLine) {
  for (const auto& [row, message] : std::map<std::string, std::string>{
           {"DCGM_FI_DEV_GPU_TMP, gauge, a", "did you mean 'DCGM_FI_DEV_GPU_TEMP'"},
           {"DCGM_EXP_a b, gauge, a", "is no DCGM field"},
           {"DCGM_FI_DEV_GPU_TEMP, guage, a", "did you mean 'gauge'"},
           {"DCGM_FI_DEV_GPU_TEMP, gauge", "this has 2"},
           {"DCGM_FI_DEV_GPU_TEMP, gauge, a, b", "in double quotes"},
           {"DCGM_FI_DEV_GPU_TEMP, gauge, \"a", "not closed"}}) {
    EXPECT_THAT(ErrorOf(ParseCounters("# Heat\n\n" + row, "f.csv")),
                testing::AllOf(StartsWith("f.csv, line 3: "), HasSubstr(message)));
  }
}

}  // namespace
}  // namespace fleetlens
