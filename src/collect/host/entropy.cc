#include "collect/host/host.h"
#include "collect/host/proc_file.h"

namespace fleetlens {
namespace {

constexpr Metric kAvailable = Gauge("node_entropy_available_bits", "Entropy in the kernel's pool.");
constexpr Metric kSize = Gauge("node_entropy_pool_size_bits", "The most entropy that the pool holds.");

class EntropyCollector final : public Collector {
 public:
  EntropyCollector(const Roots& roots, ReadBuffer& buffer)
      : available_(roots, "sys/kernel/random/entropy_avail", buffer),
        size_(roots, "sys/kernel/random/poolsize", buffer) {}

  Status Collect(Time now, MetricSet& out) override {
    return Combine({available_.AddNumber(now, kAvailable, out), size_.AddNumber(now, kSize, out)});
  }

 private:
  ProcFile available_;
  ProcFile size_;
};

}  // namespace

std::unique_ptr<Collector> MakeEntropyCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<EntropyCollector>(roots, buffer);
}

}  // namespace fleetlens
