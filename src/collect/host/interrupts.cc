#include <vector>

#include "collect/host/host.h"
#include "collect/host/proc_file.h"

namespace fleetlens {
namespace {

constexpr Metric kInterrupts =
    Counter("node_interrupts_total", "Interrupts of each source that each CPU has handled.");

void JoinWords(std::string_view words, std::string& joined) {
  joined.clear();
  for (auto word = TakeWord(words); !word.empty(); word = TakeWord(words)) {
    if (!joined.empty()) joined += ' ';
    joined += word;
  }
}

class InterruptsCollector final : public Collector {
 public:
  InterruptsCollector(const Roots& roots, ReadBuffer& buffer)
      : file_(roots, "interrupts", buffer, Records::kAnySize) {}

  Status Collect(Time now, MetricSet& out) override {
    int lines = 0;
    return file_.ForEachLine(
        now, [&](std::string_view line) { return ++lines == 1 ? ReadHeading(line) : AddLine(line, out); });
  }

 private:
  bool ReadHeading(std::string_view line) {
    cpus_.clear();
    for (auto word = TakeWord(line); ConsumePrefix(word, "CPU"); word = TakeWord(line))
      cpus_.emplace_back(word);
    counts_.resize(cpus_.size());
    return !cpus_.empty();
  }

  bool AddLine(std::string_view line, MetricSet& out) {
    auto [source, rest] = Cut(line, ":");
    const std::string_view type = Trim(source);
    if (type == "ERR" || type == "MIS" || type == "Err") return true;  // Not counted by CPU.
    for (uint64_t& count : counts_) {
      const auto number = ParseNumber<uint64_t>(TakeWord(rest));
      if (!number) return false;
      count = *number;
    }
    // A numbered interrupt has its controller and then its devices; the others have a description.
    const std::string_view controller = IsDigits(type) ? TakeWord(rest) : "";
    JoinWords(rest, words_);
    const std::string_view info = IsDigits(type) ? controller : words_;
    const std::string_view devices = IsDigits(type) ? words_ : std::string_view();
    for (size_t i = 0; i < cpus_.size(); ++i) {
      out.Add(kInterrupts, {{"cpu", cpus_[i]}, {"devices", devices}, {"info", info}, {"type", type}},
              static_cast<double>(counts_[i]));
    }
    return true;
  }

  ProcFile file_;
  std::vector<std::string> cpus_;
  std::vector<uint64_t> counts_;
  std::string words_;
};

}  // namespace

std::unique_ptr<Collector> MakeInterruptsCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<InterruptsCollector>(roots, buffer);
}

}  // namespace fleetlens
