#include "collect/nvidia/report.h"

#include "base/varint.h"
#include "collect/nvidia/gpu_history.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

std::string SomeReport() {
  const GpuReading gpu{.index = 3,
                       .uuid = "GPU-a",
                       .minor = 0,
                       .values = {{GpuFields().data(), 0.5, "text"}},
                       .parts = {{7, "1g.5gb", {}, {{7, 1024, std::nullopt}}}}};
  return EncodeGpuReport({.status = Fail(ErrorCode::kDenied, "no"),
                          .gpus = {gpu, {}},
                          .lost = {{.index = 2}},
                          .xids = {{"a", 79}}});
}

TEST(GpuReport, SurvivesThePipe) {
  const GpuReport report = Must(DecodeGpuReport(SomeReport())).value();
  EXPECT_EQ(report.status.error().code, ErrorCode::kDenied);
  EXPECT_EQ(report.gpus.at(0).minor, 0);
  EXPECT_EQ(report.gpus.at(1).minor, std::nullopt);
  EXPECT_EQ(EncodeGpuReport(report), SomeReport());
}

TEST(GpuReport, IsAwaitedUntilItsLastByte) {
  const std::string bytes = SomeReport();
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(Must(DecodeGpuReport(bytes.substr(0, size))).has_value()) << size;
  }
}

TEST(GpuReport, RefusesAnythingElse) {
  EXPECT_FALSE(DecodeGpuReport("usage: fleetlens"));
  EXPECT_FALSE(DecodeGpuReport("gpus 2\n\x01\x7f"));
  EXPECT_FALSE(DecodeGpuReport(SomeReport() + "more"));
}

TEST(GpuHistory, ATallyThatWasNeverWrittenIsDamage) {
  GpuHistory history;
  history.Note({.xids = {{"a", 79}}}, /*log_works=*/true, At(0));
  std::string bytes = history.Encode("boot");
  EXPECT_TRUE(GpuHistory::Decode(bytes, "boot"));
  bytes.pop_back();
  PutSigned(bytes, INT64_MIN);
  EXPECT_FALSE(GpuHistory::Decode(bytes, "boot"));
}

}  // namespace
}  // namespace fleetlens
