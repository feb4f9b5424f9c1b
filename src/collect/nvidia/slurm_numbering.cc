#include "collect/nvidia/slurm_numbering.h"

#include <thread>

#include "slurm/conf.h"

namespace fleetlens {
namespace {

constexpr Duration kRereadPeriod = 1min;
constexpr Duration kReadPatience = 500ms;

Result<slurm::GpuOrder> ReadOrder(const std::string& preferred_conf, const std::string& node) {
  const auto conf = slurm::FindConf(preferred_conf);
  if (!conf) return Fail(ErrorCode::kNotFound, "there is no slurm.conf");
  return slurm::ReadGpuOrder(*conf, node);
}

}  // namespace

std::vector<std::optional<int>> SlurmNumbering::Indices(const GpuReport& report, Time now) {
  Refresh(now);
  // An index is a position in a list. A GPU that is missing, or split into MIG slices, shifts the others.
  std::vector<int> minors;
  for (const GpuReading& gpu : report.gpus) {
    if (gpu.minor && !gpu.may_be_mig) minors.push_back(static_cast<int>(*gpu.minor));
  }
  if (order_ && report.status && minors.size() == report.gpus.size())
    return slurm::SlurmIndices(*order_, minors);
  return std::vector<std::optional<int>>(report.gpus.size());
}

void SlurmNumbering::Refresh(Time now) {
  Duration patience = 0ms;
  if (!pending_.valid() && reread_.Renew(now, kRereadPeriod)) {
    // Not std::async, whose future would wait for a stuck thread when it is destroyed.
    std::promise<Result<slurm::GpuOrder>> promise;
    pending_ = promise.get_future();
    std::thread([promise = std::move(promise), conf = slurm_conf_, node = node_]() mutable {
      promise.set_value(ReadOrder(conf, node));
    }).detach();
    patience = kReadPatience;
  }
  if (!pending_.valid() || pending_.wait_for(patience) != std::future_status::ready) return;

  Result<slurm::GpuOrder> order = pending_.get();
  const bool faulty = !order && order.error().code != ErrorCode::kNotFound;
  log_.Report(faulty ? std::unexpected(order.error()) : Status());
  order_ = order ? std::optional(*std::move(order)) : std::nullopt;
}

}  // namespace fleetlens
