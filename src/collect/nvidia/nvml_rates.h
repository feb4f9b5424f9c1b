// What NVML gives only as the difference of two readings. For the helper process alone.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "collect/nvidia/nvml_abi.h"

namespace fleetlens::nvml {

// The earlier readings of one GPU or MIG instance. A rate is absent until there is a baseline. A reading
// that follows too soon to tell anything repeats the last rate, and leaves the baseline alone.
class Rates {
 public:
  // Takes a GPM sample of `gpu`, or of one of its instances, if it has GPM.
  void SampleGpm(Handle gpu, std::optional<uint32_t> instance);

  // The mean between the last two samples.
  std::optional<double> Gpm(GpmId id) const;

  // Notes a link's total, and gives its growth per second.
  std::optional<double> LinkRate(uint32_t link, double total, std::chrono::microseconds at);

 private:
  struct FreeSample {
    void operator()(GpmSample sample) const;
  };
  using Sample = std::unique_ptr<OpaqueGpmSample, FreeSample>;

  struct Link {
    double total = 0;
    std::chrono::microseconds at{};
    std::optional<double> rate;
  };

  Sample older_;
  Sample newer_;
  std::chrono::steady_clock::time_point sampled_at_;
  std::map<uint32_t, Link> links_;
};

}  // namespace fleetlens::nvml
