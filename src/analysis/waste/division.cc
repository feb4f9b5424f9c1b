#include "analysis/waste/division.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace fleetlens::waste {
namespace {

constexpr double kRoundingError = 1e-9;

void Add(Division& division, int64_t run_id, Use use, double amount) {
  if (amount > kRoundingError) division[{run_id, use}] += amount;
}

Use UseAt(double utilization, const RunRules& rules) {
  if (utilization <= rules.idle_utilization + kRoundingError) return Use::kIdle;
  return utilization < rules.underused_utilization - kRoundingError ? Use::kUnderused : Use::kUseful;
}

void AddCovered(Division& division, int64_t run_id, Use use, double coverage, double amount) {
  Add(division, run_id, use, amount * coverage);
  Add(division, run_id, Use::kUnmeasured, amount * (1 - coverage));
}

void AddMeasured(Division& division, int64_t run_id, Level level, double amount, const RunRules& rules) {
  AddCovered(division, run_id, UseAt(level.mean, rules), level.coverage, amount);
}

// `hold` is null for a device that no scheduler hands out.
void AddDevice(Division& division, const DeviceSeries& device, const Hold* hold, TimeSpan piece,
               double amount, const RunRules& rules) {
  const TimeSpan held = hold != nullptr ? hold->span : TimeSpan{Time::min(), Time::max()};
  const Level level = Utilization(device, piece, held);
  Use use = UseAt(level.mean, rules);
  // A sample of utilisation is a glimpse, and a few of them can all miss work that the power shows.
  if (use == Use::kIdle && DrawsWorkingPower(device, piece, held)) use = Use::kUnderused;
  if (hold != nullptr &&
      std::ranges::any_of(hold->hangs, [&](TimeSpan hang) { return hang.Contains(piece.from); }))
    use = Use::kIdle;
  AddCovered(division, hold != nullptr ? hold->run_id : 0, use, level.coverage, amount);
}

// What a run that does not say what it holds leaves over may be its own.
Use UseOfRest(Use vacant, bool vague) { return vague ? Use::kUnmeasured : vacant; }

// What a run can be given: a GPU, a MIG instance or a NeuronCore.
struct Slot {
  const DeviceSeries* device = nullptr;  // Null if no sample tells of it.
  double weight = 1;                     // Its part of a physical one.
  bool broken = false;
  std::optional<int> scheduler_index;
  std::vector<std::pair<const Hold*, double>> claims;  // The shares may sum to more than 1.
};

// `devices` are a GPU, its MIG instances, or both if it was divided anew. Instances weigh by their memory.
void AddSlotsOfGpu(std::vector<const DeviceSeries*> devices, const Piece& piece, std::vector<Slot>& slots) {
  const auto gone = [&](const DeviceSeries* device) { return !WasSeen(*device, piece.span); };
  if (devices.size() > 1 && !std::ranges::all_of(devices, gone)) std::erase_if(devices, gone);
  const std::string_view gpu = PhysicalId(devices.front()->id);
  if (devices.size() > 1 && devices.front()->id == gpu) devices.erase(devices.begin());

  double memory = 0;
  bool all_known = true;
  for (const DeviceSeries* device : devices) {
    const double bytes = MemoryBytes(*device, piece.hour);
    memory += bytes;
    all_known &= bytes > 0;
  }
  for (const DeviceSeries* device : devices) {
    slots.push_back(
        {.device = device,
         .weight =
             all_known ? MemoryBytes(*device, piece.hour) / memory : 1 / static_cast<double>(devices.size()),
         .broken = std::ranges::any_of(piece.faulty, [&](auto faulty) { return PhysicalId(faulty) == gpu; }),
         .scheduler_index = SchedulerIndex(*device, piece.hour)});
  }
}

std::vector<Slot> SlotsOf(const Piece& piece) {
  std::map<std::string_view, std::vector<const DeviceSeries*>> by_gpu;
  for (const DeviceSeries* device : piece.devices) by_gpu[PhysicalId(device->id)].push_back(device);
  std::vector<Slot> slots;
  for (auto& [gpu, devices] : by_gpu) AddSlotsOfGpu(std::move(devices), piece, slots);

  // A GPU that is lost has no samples.
  std::set<std::string_view> lost;
  for (const std::string_view faulty : piece.faulty) {
    if (!by_gpu.contains(PhysicalId(faulty))) lost.insert(PhysicalId(faulty));
  }
  for (ptrdiff_t i = 0; i < piece.size - std::ssize(by_gpu); ++i)
    slots.push_back({.broken = i < std::ssize(lost)});
  return slots;
}

// Returns whether the kubelet had given the hold's pod any.
bool ClaimForPod(const Hold& hold, const Piece& piece, std::vector<Slot>& slots) {
  bool any = false;
  for (Slot& slot : slots) {
    const double share = slot.device == nullptr ? 0 : ShareOfPod(*slot.device, hold, piece.span);
    if (share > 0) slot.claims.emplace_back(&hold, share);
    any |= share > 0;
  }
  return any;
}

// Claims the slots that the scheduler or the run's processes point to. Returns how many more it holds, or
// nothing if that is not known.
std::optional<double> Claim(const Hold& hold, const Piece& piece, std::vector<Slot>& slots) {
  if (ClaimForPod(hold, piece, slots)) return 0;
  double granted = 0;
  for (Slot& slot : slots) {
    const auto grant = std::ranges::find(hold.grants, slot.scheduler_index, &GpuGrant::index);
    if (grant == hold.grants.end()) continue;
    slot.claims.emplace_back(&hold, grant->share);
    granted += grant->share;
  }
  if (granted > 0 || hold.gpus == 0) return std::max(hold.gpus.value_or(0) - granted, 0.0);

  const bool holds_all = hold.gpus >= std::max<double>(piece.listed_gpus, static_cast<double>(slots.size()));
  std::vector<Slot*> own;
  for (Slot& slot : slots) {
    if (holds_all || (slot.device != nullptr && HadProcess(*slot.device, hold, piece.hour)))
      own.push_back(&slot);
  }
  const auto count = static_cast<double>(own.size());
  const double most = std::max(std::ceil(hold.gpus.value_or(count)), static_cast<double>(hold.grants.size()));
  // Processes on more devices than were granted do not tell which of them are the run's own.
  if (own.empty() || count > most) return hold.gpus;
  const double share = std::min(hold.gpus.value_or(count) / most, 1.0);
  for (Slot* slot : own) slot->claims.emplace_back(&hold, share);
  return holds_all ? 0 : (most - count) * share;
}

// No other job can have what a run leaves of a node that is wholly its own, so it holds that too.
void ClaimRest(const Piece& piece, std::vector<Slot>& slots) {
  const auto owners = static_cast<double>(std::ranges::count(piece.holds, true, &Hold::whole));
  for (Slot& slot : slots) {
    double rest = 1;
    for (const auto& [hold, share] : slot.claims) rest -= share;
    for (const Hold* hold : piece.holds) {
      if (hold->whole && rest > 0) slot.claims.emplace_back(hold, rest / owners);
    }
  }
}

// Returns how much of it is sound and left over.
double AddSlot(Division& division, const Slot& slot, const Piece& piece, const RunRules& rules) {
  const auto add = [&](const Hold* hold, double amount) {
    if (slot.broken || slot.device == nullptr) {
      Add(division, hold != nullptr ? hold->run_id : 0, slot.broken ? Use::kBroken : Use::kUnmeasured,
          amount);
    } else {
      AddDevice(division, *slot.device, hold, piece.span, amount, rules);
    }
  };
  double claimed = 0;
  for (const auto& [hold, share] : slot.claims) claimed += share;
  for (const auto& [hold, share] : slot.claims) add(hold, slot.weight * share / std::max(claimed, 1.0));
  const double rest = slot.weight * std::max(1 - claimed, 0.0);
  if (!slot.broken && piece.vacant) return rest;
  add(nullptr, rest);
  return 0;
}

}  // namespace

Division DivideAccelerators(const Piece& piece, const RunRules& rules) {
  std::vector<Slot> slots = SlotsOf(piece);
  // The scheduler counts MIG instances, and one that cannot be told from the others is of the mean size.
  const double mean_weight =
      piece.size / std::max<double>(piece.listed_gpus, static_cast<double>(slots.size()));
  std::vector<std::pair<int64_t, double>> unplaced;
  double wanted = 0;
  bool vague = false;
  for (const Hold* hold : piece.holds) {
    const std::optional<double> more = Claim(*hold, piece, slots);
    vague |= !more;
    wanted += unplaced.emplace_back(hold->run_id, more.value_or(0) * mean_weight).second;
  }
  ClaimRest(piece, slots);

  Division division;
  double rest = 0;
  for (const Slot& slot : slots) rest += AddSlot(division, slot, piece, rules);
  for (const auto& [run_id, amount] : unplaced)
    Add(division, run_id, Use::kUnmeasured, wanted > rest ? amount * rest / wanted : amount);
  if (piece.vacant) Add(division, 0, UseOfRest(*piece.vacant, vague), rest - wanted);
  return division;
}

Division DivideCores(const Piece& piece, const Readings& readings, const RunRules& rules) {
  const double size = piece.size;
  const auto cores_of = [&](const Hold* hold) {
    return hold->whole ? size : std::min(hold->cpus.value_or(0), size);
  };
  double claimed = 0;
  bool vague = false;
  for (const Hold* hold : piece.holds) {
    claimed += cores_of(hold);
    vague |= cores_of(hold) == 0 && hold->pod.empty();  // A pod without a request holds none.
  }

  Division division;
  for (const Hold* hold : piece.holds) {
    if (cores_of(hold) == 0) continue;
    const double cores = cores_of(hold) * size / std::max(claimed, size);
    Level level = readings.CpuOfRun(piece.span, *hold);
    if (level.coverage == 0 && hold->whole && piece.holds.size() == 1)
      level = readings.CpuOfNode(piece.span, hold->span);
    AddMeasured(division, hold->run_id, {level.mean / cores, level.coverage}, cores, rules);
  }
  if (piece.vacant) {
    Add(division, 0, UseOfRest(*piece.vacant, vague), size - claimed);
  } else {
    const Level level = readings.CpuOfNode(piece.span, {Time::min(), Time::max()});
    AddMeasured(division, 0, {level.mean / size, level.coverage}, size - claimed, rules);
  }
  return division;
}

}  // namespace fleetlens::waste
