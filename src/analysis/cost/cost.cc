#include "analysis/cost/cost.h"

#include <algorithm>

#include "analysis/cost/holding.h"
#include "base/bytes.h"

namespace fleetlens {
namespace {

std::optional<double> Ratio(std::optional<double> held, std::optional<double> size) {
  return held > 0 && size ? std::optional(std::min(*held / *size, 1.0)) : std::nullopt;
}

// Slurm gives every job all of a node's memory where it does not hand memory out.
bool IsAllMemory(double held, double size, const Tenancy& tenancy) {
  const bool listed = tenancy.node && tenancy.node->memory_bytes > 0;
  return held >= (listed ? size : size * kSchedulableMemory - kMiB);
}

// The mean over the tenancy. Each pod counts by the resource of which it takes the most.
std::optional<double> ShareOfPods(const Tenancy& tenancy, const Resources& size) {
  if (!size.cpus) return std::nullopt;
  if (tenancy.span.length() == 0s) return 0;
  double seconds = 0;
  for (const Pod& pod : tenancy.share.pods) {
    const Resources held = ResourcesOf(pod.requests);
    const TimeSpan there{std::max(pod.start, tenancy.span.from), std::min(SpanOf(pod).to, tenancy.span.to)};
    seconds += Seconds(there.length()) * std::max({Ratio(held.cpus, size.cpus), Ratio(held.gpus, size.gpus),
                                                   Ratio(held.memory_bytes, size.memory_bytes)})
                                             .value_or(0);
  }
  return std::min(seconds / Seconds(tenancy.span.length()), 1.0);
}

std::optional<double> ShareOfNode(const Job& job, const Tenancy& tenancy, const PriceList& prices) {
  if (tenancy.share.whole) return 1;
  const Resources size = SizeOf(tenancy, prices.HardwareOf(tenancy.instance_type));
  if (!tenancy.share.pods.empty()) return ShareOfPods(tenancy, size);
  Resources held = HeldOn(tenancy.share, job);
  if (held.memory_bytes && size.memory_bytes &&
      IsAllMemory(*held.memory_bytes, *size.memory_bytes, tenancy)) {
    held.memory_bytes.reset();
  }
  return std::max({Ratio(held.cpus, size.cpus), Ratio(held.gpus, size.gpus),
                   Ratio(held.memory_bytes, size.memory_bytes)});
}

TenancyCost CostOf(const Job& job, const Tenancy& tenancy, const PriceList& prices) {
  TenancyCost cost{.share = ShareOfNode(job, tenancy, prices)};
  if (const InstanceType* type = prices.Find(tenancy.instance_type)) {
    const bool spot = tenancy.market == Market::kSpot;
    cost.hourly_price = spot && type->hourly_spot_price ? type->hourly_spot_price : type->hourly_price;
    cost.spot_at_on_demand_price = spot && !type->hourly_spot_price && type->hourly_price;
  }
  if (cost.share && cost.hourly_price) cost.amount = *cost.share * *cost.hourly_price * HoursOf(tenancy);
  return cost;
}

std::string WhyUnpriced(const Tenancy& tenancy, const TenancyCost& cost) {
  if (tenancy.instance_type.empty()) {
    return fmt::format(
        "the instance type of {} is not known; run an agent there, or import the cluster's logs",
        tenancy.share.node);
  }
  if (!cost.hourly_price) {
    return fmt::format(
        "there is no price for {}; list it in the server's --prices file, or use --pricing-api",
        tenancy.instance_type);
  }
  return fmt::format("the run's share of {} is not known; list the vCPUs of {} in the server's --prices file",
                     tenancy.share.node, tenancy.instance_type);
}

}  // namespace

RunCost CostOf(const Job& job, std::span<const Tenancy> tenancies, const PriceList& prices) {
  RunCost cost;
  if (tenancies.empty()) cost.missing = "the run has not held a node";
  for (const Tenancy& tenancy : tenancies) {
    const TenancyCost& part = cost.parts.emplace_back(CostOf(job, tenancy, prices));
    if (part.amount) {
      cost.priced_amount = cost.priced_amount.value_or(0) + *part.amount;
      cost.spot_at_on_demand_price |= part.spot_at_on_demand_price;
    } else if (cost.missing.empty()) {
      cost.missing = WhyUnpriced(tenancy, part);
    }
  }
  if (cost.missing.empty()) cost.amount = cost.priced_amount;
  return cost;
}

}  // namespace fleetlens
