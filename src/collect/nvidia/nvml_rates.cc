#include "collect/nvidia/nvml_rates.h"

#include "collect/nvidia/nvml_functions.h"

namespace fleetlens::nvml {
namespace {

using enum Code;

// GPM wants its samples more than 100 ms apart.
constexpr std::chrono::milliseconds kShortestSpan{110};

}  // namespace

void Rates::FreeSample::operator()(GpmSample sample) const { kFreeGpmSample(sample); }

void Rates::SampleGpm(Handle gpu, std::optional<uint32_t> instance) {
  if (newer_ && std::chrono::steady_clock::now() - sampled_at_ < kShortestSpan) return;
  if (GpmSupport gpm; kGetGpmSupport(gpu, &gpm) != kSuccess || gpm.supported == 0) return;

  older_ = std::move(newer_);
  GpmSample allocated = nullptr;
  if (kAllocateGpmSample(&allocated) != kSuccess) return;
  Sample sample(allocated);
  const Code code = instance ? kTakeMigGpmSample(gpu, *instance, allocated) : kTakeGpmSample(gpu, allocated);
  if (code == kSuccess) newer_ = std::move(sample);
  sampled_at_ = std::chrono::steady_clock::now();
}

std::optional<double> Rates::Gpm(GpmId id) const {
  if (!older_ || !newer_) return std::nullopt;
  GpmQuery query{.count = 1, .older = older_.get(), .newer = newer_.get()};
  GpmMetric& metric = query.metrics.front();
  metric.id = id;
  if (kGetGpmMetrics(&query) != kSuccess || metric.code != kSuccess) return std::nullopt;
  return metric.value;
}

std::optional<double> Rates::LinkRate(uint32_t link, double total, std::chrono::microseconds at) {
  Link& last = links_.try_emplace(link, Link{total, at}).first->second;
  if (total < last.total || at < last.at) {  // The counter or the clock was reset.
    last = {total, at};
  } else if (at - last.at >= kShortestSpan) {
    last = {total, at, (total - last.total) * 1e6 / static_cast<double>((at - last.at).count())};
  }
  return last.rate;
}

}  // namespace fleetlens::nvml
