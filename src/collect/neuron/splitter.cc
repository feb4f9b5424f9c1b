#include "collect/neuron/splitter.h"

namespace fleetlens::neuron {
namespace {

constexpr std::string_view kFirstKey = R"("neuron_runtime_data")";
constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr size_t kKeptWhileSkipping = 256;

}  // namespace

void ReportSplitter::Append(std::string_view bytes) {
  for (const char c : bytes) {
    if (c == '{' && (at_line_start_ || state_ == State::kBetween)) {
      Begin();
    } else {
      text_ += c;
      // A writer that died and was restarted leaves no newline after what it had cut short.
      if (c == '"' && EndsWithAnotherStart()) {
        Begin();
        text_ += kFirstKey;
      } else {
        Step(c);
      }
      if (text_.size() > kLargestReport) Skip();
    }
    at_line_start_ = c == '\n' || c == '\r';
  }
}

void ReportSplitter::End() {
  if (state_ != State::kBetween) Skip();
  state_ = State::kBetween;
  text_.clear();
  at_line_start_ = true;
}

void ReportSplitter::Step(char c) {
  switch (state_) {
    case State::kBetween:
      if (!kSpace.contains(c) && !kByteOrderMark.contains(c)) Skip();
      text_.clear();
      break;
    case State::kInReport: StepInReport(c); break;
    case State::kInString:
      if (c == '"') state_ = State::kInReport;
      if (c == '\\') state_ = State::kEscaped;
      if (c == '\n') Skip();
      break;
    case State::kEscaped: state_ = State::kInString; break;
    case State::kSkipping:
      if (text_.size() > 2 * kKeptWhileSkipping) text_.erase(0, text_.size() - kKeptWhileSkipping);
      break;
  }
}

void ReportSplitter::StepInReport(char c) {
  if (c == '"') state_ = State::kInString;
  if (c == '{') ++depth_;
  if (c != '}' || --depth_ > 0) return;
  if (take_(text_)) {
    state_ = State::kBetween;
  } else {
    Skip();
  }
  text_.clear();
}

bool ReportSplitter::EndsWithAnotherStart() const {
  if (!text_.ends_with(kFirstKey)) return false;
  const std::string_view before = std::string_view(text_).substr(0, text_.size() - kFirstKey.size());
  const size_t last = before.find_last_not_of(kSpace);
  return last != std::string_view::npos && before[last] == '{' && (last > 0 || state_ == State::kSkipping);
}

void ReportSplitter::Begin() {
  if (state_ != State::kBetween) Skip();
  text_ = "{";
  state_ = State::kInReport;
  depth_ = 1;
}

void ReportSplitter::Skip() {
  if (std::exchange(state_, State::kSkipping) != State::kSkipping) ++damaged_;
}

}  // namespace fleetlens::neuron
