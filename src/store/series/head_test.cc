#include "store/series/head.h"

#include <rapidcheck.h>

#include "support/testing.h"

namespace fleetlens {
namespace {

// Few steps and values, so that they often repeat.
std::vector<Point> PointsOf(const std::vector<uint8_t>& choices, bool in_order) {
  const std::vector<Duration> steps = {15s, 15s, 15s, 15s, 15001ms, in_order ? 0s : -40s};
  const std::vector<int64_t> values = {0, 0, 0, 0, 1, 700, 4'000'000'000'000'000'000};
  std::vector<Point> points;
  points.reserve(choices.size());
  Time time = At(0);
  for (const uint8_t choice : choices)
    points.push_back({time += steps[choice % steps.size()], values[choice % values.size()]});
  return points;
}

TEST(HeadColumn, GivesBackWhatCameInTheSameOrder) {
  EXPECT_TRUE(rc::check([](const std::vector<uint8_t>& choices, bool in_order, uint8_t from, bool forget) {
    std::vector<Point> points = PointsOf(choices, in_order);
    HeadColumn column(1);
    for (const Point& point : points) {
      column.Append(point);
      if (forget) column.ForgetBefore(At(from));
    }
    std::vector<Point> read;
    column.Read(At(from), read);
    for (auto* some : {&points, &read}) std::erase_if(*some, [&](Point p) { return p.time < At(from); });
    RC_ASSERT(read == points);
  }));
}

TEST(HeadColumn, ASteadyValueTakesNoRoom) {
  HeadColumn column(1);
  for (int i = 0; i < 3; ++i) column.Append({At(15 * i), 700});
  const int64_t bytes = column.bytes();
  for (int i = 3; i < 1000; ++i) column.Append({At(15 * i), 700});
  EXPECT_EQ(column.bytes(), bytes);
}

TEST(Head, PastItsLimitsKnownSeriesGoOn) {
  Head head;
  NodeBatch flood{.node = "n1"};
  for (uint32_t key = 0; key < Head::kMostSeries + 2; ++key) {
    flood.keys.Add(std::to_string(key));
    flood.samples.push_back({.row = 1, .key = key, .time = At(0)});
  }
  EXPECT_EQ(head.Append(flood).dropped, 2);
  const auto dropped = [&](std::string node, std::string key) {
    return head.Append({std::move(node), {std::move(key)}, {{.row = 1, .time = At(15)}}}).dropped;
  };
  EXPECT_EQ(dropped("n1", "7"), 0);
  EXPECT_EQ(dropped("n1", "new"), 1);

  int64_t of_other_nodes = 0;
  for (size_t node = 2; node <= Head::kMostNodes + 1; ++node)
    of_other_nodes += dropped("n" + std::to_string(node), "new");
  EXPECT_EQ(of_other_nodes, 1);
  EXPECT_EQ(dropped("n2", "newer"), 0);
}

}  // namespace
}  // namespace fleetlens
