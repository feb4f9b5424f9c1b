#include "cli/view/format.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/bytes.h"
#include "base/process.h"
#include "base/utf8.h"

namespace fleetlens {
namespace {

template <typename Show>
std::string ShowNumber(Field field, Show show) {
  const auto number = field.Number();
  return number ? show(*number) : std::string(kDash);
}

std::string Repeated(std::string_view text, size_t count) {
  std::string repeated;
  for (size_t i = 0; i < count; ++i) repeated += text;
  return repeated;
}

size_t Level(double ratio, size_t levels) {
  return static_cast<size_t>(std::lround(std::clamp(ratio, 0.0, 1.0) * static_cast<double>(levels)));
}

}  // namespace

Style Style::ForStandardOutput() {
  return {.colour = isatty(STDOUT_FILENO) == 1 && GetEnv("NO_COLOR").empty() && GetEnv("TERM") != "dumb"};
}

std::string Style::Paint(std::string_view text, Tone tone) const {
  static constexpr std::array kCodes = {0, 1, 2, 32, 33, 31};
  if (!colour || tone == Tone::kPlain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(std::to_underlying(tone)), text);
}

std::string ShowText(Field field) { return field ? Printable(field.Text()) : std::string(kDash); }

std::string ShowPercent(Field ratio) {
  return ShowNumber(ratio, [](double value) { return fmt::format("{:.0f}%", value * 100); });
}

std::string ShowBytes(Field bytes) { return ShowNumber(bytes, FormatBytes); }

std::string ShowSeconds(Field seconds) {
  const std::optional<Duration> length = seconds.Length();
  if (!length) return std::string(kDash);
  return FormatDuration(*length < 1s ? *length : std::chrono::floor<std::chrono::seconds>(*length + 500ms));
}

std::string ShowTime(Field time) {
  const auto moment = time.Moment();
  return moment ? FormatLocalTime(*moment) : std::string(kDash);
}

std::string ShowEnergy(Field joules) {
  return ShowNumber(joules, [](double value) {
    const double watt_hours = value / 3600;
    return watt_hours < 1000 ? fmt::format("{:.1f} Wh", watt_hours)
                             : fmt::format("{:.1f} kWh", watt_hours / 1000);
  });
}

std::string ShowAmount(Field number, std::string_view unit, int decimals) {
  return ShowNumber(number, [&](double value) { return fmt::format("{:.{}f}{}", value, decimals, unit); });
}

std::string LabelledLine(std::string_view label, std::string_view text, Style style) {
  return fmt::format("{} {}\n", style.Paint(fmt::format("{:<9}", label), Tone::kDim), text);
}

Tone ToneOfJobState(std::string_view state) {
  if (state == "RUNNING" || state == "COMPLETED") return Tone::kGood;
  const bool failed =
      state.contains("FAIL") || state == "OUT_OF_MEMORY" || state == "TIMEOUT" || state == "DEADLINE";
  return failed ? Tone::kBad : Tone::kWarning;
}

Tone ToneOfRatio(std::optional<double> ratio, double poor, double fair) {
  if (!ratio) return Tone::kPlain;
  if (*ratio < poor) return Tone::kBad;
  return *ratio < fair ? Tone::kWarning : Tone::kGood;
}

std::string Bar(std::optional<double> ratio, size_t width, Tone tone, Style style) {
  if (!ratio) return style.Paint(Repeated("·", width), Tone::kDim);
  const size_t filled = Level(*ratio, width);
  return style.Paint(Repeated("█", filled), tone) + style.Paint(Repeated("░", width - filled), Tone::kDim);
}

std::string Sparkline(std::span<const Field> ratios, size_t width) {
  static constexpr std::array kBlocks = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const size_t columns = std::min(width, ratios.size());
  std::string line;
  for (size_t column = 0; column < columns; ++column) {
    double sum = 0;
    int count = 0;
    for (size_t i = column * ratios.size() / columns; i < (column + 1) * ratios.size() / columns; ++i) {
      sum += ratios[i].Number().value_or(0);
      count += ratios[i] ? 1 : 0;
    }
    line += count == 0 ? " " : kBlocks.at(Level(sum / count, kBlocks.size() - 1));
  }
  return line;
}

}  // namespace fleetlens
