#include <algorithm>

#include "base/bytes.h"
#include "collect/host/host.h"
#include "collect/host/proc_file.h"

namespace fleetlens {
namespace {

constexpr std::string_view kBytes = "_bytes";

// "Active(anon):" gives "node_memory_Active_anon_bytes".
std::string NameOf(std::string_view key) {
  if (!key.ends_with(':')) return "";
  std::string part(key.substr(0, key.size() - 1));
  std::erase(part, ')');
  std::ranges::replace(part, '(', '_');
  return IsNamePart(part) ? fmt::format("node_memory_{}{}", part, kBytes) : "";
}

class MeminfoCollector final : public Collector {
 public:
  MeminfoCollector(const Roots& roots, ReadBuffer& buffer)
      : file_(JoinPath(roots.procfs, "meminfo"), buffer, Records::kShort) {}

  Status Collect(Time, MetricSet& out) override {
    size_t index = 0;
    return file_.ForEachLine([&](std::string_view line) { return AddLine(index++, line, out); });
  }

 private:
  bool AddLine(size_t index, std::string_view line, MetricSet& out) {
    std::string_view name = names_.Take(index, line);
    const auto number = ParseNumber<uint64_t>(TakeWord(line));
    const std::string_view unit = Trim(line);
    if (name.empty() || !number || !(unit.empty() || unit == "kB")) return false;

    auto value = static_cast<double>(*number);
    if (unit.empty()) {
      name.remove_suffix(kBytes.size());
    } else {
      value *= kKiB;
    }
    out.Add(Gauge(name, "The line of this name in /proc/meminfo."), value);
    return true;
  }

  KernelFile file_;
  LineNames names_{NameOf};
};

}  // namespace

std::unique_ptr<Collector> MakeMeminfoCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<MeminfoCollector>(roots, buffer);
}

}  // namespace fleetlens
