#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "base/bytes.h"

namespace fleetlens::neuron {

// Cuts a stream into reports, one a line or pretty-printed, however its bytes are portioned. After damage it
// takes up again at a brace that starts a line, or at a report's first key. Not thread-safe.
class ReportSplitter {
 public:
  // Some 30 times a report of 32 runtimes.
  static constexpr size_t kLargestReport = 16 * kMiB;

  // `take` gets the text of each report, and says whether it was one.
  explicit ReportSplitter(std::function<bool(std::string_view)> take) : take_(std::move(take)) {}

  void Append(std::string_view bytes);

  // Counts what is unfinished as damaged, and makes ready for another stream.
  void End();

  // Reports that were cut, garbled or too large, and stretches of other text.
  int64_t damaged() const { return damaged_; }

 private:
  enum class State : uint8_t { kBetween, kInReport, kInString, kEscaped, kSkipping };

  void Step(char c);
  void StepInReport(char c);
  bool EndsWithAnotherStart() const;
  void Begin();
  void Skip();

  std::function<bool(std::string_view)> take_;
  std::string text_;  // The report so far; while skipping, the latest bytes.
  State state_ = State::kBetween;
  int depth_ = 0;
  bool at_line_start_ = true;
  int64_t damaged_ = 0;
};

}  // namespace fleetlens::neuron
