#include "collect/host/host.h"
#include "collect/host/proc_file.h"

namespace fleetlens {
namespace {

// node_exporter's default: ^(oom_kill|pgpg|pswp|pg.*fault).*
std::string NameOf(std::string_view key) {
  const bool wanted = key.starts_with("oom_kill") || key.starts_with("pgpg") || key.starts_with("pswp") ||
                      (key.starts_with("pg") && key.contains("fault"));
  return wanted && IsNamePart(key) ? fmt::format("node_vmstat_{}", key) : "";
}

class VmstatCollector final : public Collector {
 public:
  VmstatCollector(const Roots& roots, ReadBuffer& buffer) : file_(roots, "vmstat", buffer) {}

  Status Collect(Time now, MetricSet& out) override {
    size_t index = 0;
    return file_.ForEachLine(now, [&](std::string_view line) {
      const std::string_view name = names_.Take(index++, line);
      if (name.empty()) return !line.empty();
      const auto value = ParseNumber<uint64_t>(Trim(line));
      if (value)
        out.Add({name, MetricType::kUntyped, "The line of this name in /proc/vmstat."},
                static_cast<double>(*value));
      return value.has_value();
    });
  }

 private:
  ProcFile file_;
  LineNames names_{NameOf};
};

}  // namespace

std::unique_ptr<Collector> MakeVmstatCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<VmstatCollector>(roots, buffer);
}

}  // namespace fleetlens
