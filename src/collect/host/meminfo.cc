#include "base/bytes.h"
#include "collect/host/host.h"

namespace fleetlens {
namespace {

bool IsNameCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

// Appends "Active(anon)" as "Active_anon". False if no metric can have such a name.
bool AppendKey(std::string_view key, std::string& name) {
  for (const char c : key) {
    if (c == ')') continue;
    name += c == '(' ? '_' : c;
    if (!IsNameCharacter(name.back())) return false;
  }
  return !key.empty();
}

class MeminfoCollector final : public Collector {
 public:
  MeminfoCollector(const Roots& roots, ReadBuffer& buffer)
      : file_(JoinPath(roots.procfs, "meminfo"), buffer) {}

  Status Collect(Time, MetricSet& out) override {
    return file_.ForEachLine([&](std::string_view line) { return AddLine(line, out); });
  }

 private:
  bool AddLine(std::string_view line, MetricSet& out) {
    auto [key, rest] = Cut(line, ":");
    const auto number = ParseNumber<uint64_t>(TakeWord(rest));
    const std::string_view unit = Trim(rest);
    name_ = "node_memory_";
    if (!number || !(unit.empty() || unit == "kB") || !AppendKey(key, name_)) return false;

    auto value = static_cast<double>(*number);
    if (!unit.empty()) {
      name_ += "_bytes";
      value *= kKiB;
    }
    out.Add(Gauge(name_, "The line of this name in /proc/meminfo."), value);
    return true;
  }

  KernelFile file_;
  std::string name_;  // A member, so that its memory is reused.
};

}  // namespace

std::unique_ptr<Collector> MakeMeminfoCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<MeminfoCollector>(roots, buffer);
}

}  // namespace fleetlens
