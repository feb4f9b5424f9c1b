#include "cloudwatch/cap.h"

#include <algorithm>

namespace fleetlens::cloudwatch {

void ShareCap(Options& agent, Options& server) {
  if (!agent.enabled() || !server.enabled()) return;
  agent.shared_cap = server.shared_cap =
      std::make_shared<Cap>(std::max(agent.max_metrics, server.max_metrics));
}

std::shared_ptr<Cap> CapOf(const Options& options) {
  return options.shared_cap ? options.shared_cap : std::make_shared<Cap>(options.max_metrics);
}

void Cap::FreePlaces(Time now) {
  freed_at_ = now;
  std::erase_if(places_, [&](const auto& entry) {
    const Place& place = entry.second;
    if (now < place.until) return false;
    --counts_[place.sender];
    return true;
  });
}

Admission Cap::Admit(const Options& sender, std::string_view key, Time now) {
  const std::lock_guard lock(mutex_);
  if (now != freed_at_) FreePlaces(now);
  std::pair name(sender.name_space, std::string(key));
  // A value is sent when its period ends.
  const Time until = AlignDown(now, sender.period) + sender.period + kPlaceKept;
  if (const auto known = places_.find(name); known != places_.end()) {
    if (known->second.sender != &sender) return Admission::kSentByOther;
    known->second.until = until;
    return Admission::kAdmitted;
  }
  if (std::ssize(places_) >= limit_ || counts_[&sender] >= sender.max_metrics) return Admission::kHeldBack;
  places_.emplace(std::move(name), Place{&sender, until});
  ++counts_[&sender];
  return Admission::kAdmitted;
}

}  // namespace fleetlens::cloudwatch
