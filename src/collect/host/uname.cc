#include <sys/utsname.h>

#include "collect/host/host.h"

namespace fleetlens {
namespace {

constexpr Metric kInfo = Gauge("node_uname_info", "Always 1; the labels name the kernel and the host.");

class UnameCollector final : public Collector {
 public:
  Status Collect(Time, MetricSet& out) override {
    utsname names{};
    if (uname(&names) != 0) return SystemError("read", "the kernel's name");
    out.Add(kInfo,
            {{"domainname", names.domainname},
             {"machine", names.machine},
             {"nodename", names.nodename},
             {"release", names.release},
             {"sysname", names.sysname},
             {"version", names.version}},
            1);
    return {};
  }
};

}  // namespace

std::unique_ptr<Collector> MakeUnameCollector(const Roots&, ReadBuffer&) {
  return std::make_unique<UnameCollector>();
}

}  // namespace fleetlens
