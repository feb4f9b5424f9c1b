// The kernel's clock discipline, as adjtimex(2) describes it.
#include <sys/timex.h>

#include "collect/host/host.h"

namespace fleetlens {
namespace {

constexpr double kMicro = 1e6;
constexpr double kNano = 1e9;
constexpr double kScaledPpm = 65536 * kMicro;

class TimexCollector final : public Collector {
 public:
  Status Collect(Time, MetricSet& out) override {
    timex clock{};
    const int state = adjtimex(&clock);  // With no mode set, it only reads.
    if (state < 0) return SystemError("read", "the state of the clock with adjtimex");

    const double fine = (clock.status & STA_NANO) != 0 ? kNano : kMicro;
    const auto add = [&](const Metric& metric, long value, double per = 1) {
      out.Add(metric, static_cast<double>(value) / per);
    };
    add(Gauge("node_timex_sync_status", "1 if the clock is synchronised."), state == TIME_ERROR ? 0 : 1);
    add(Gauge("node_timex_status", "The clock's STA_ flags."), clock.status);
    add(Gauge("node_timex_offset_seconds", "How far the clock is from its reference."), clock.offset, fine);
    out.Add(Gauge("node_timex_frequency_adjustment_ratio", "The factor that corrects the clock's rate."),
            1 + static_cast<double>(clock.freq) / kScaledPpm);
    add(Gauge("node_timex_maxerror_seconds", "The most that the clock can be off."), clock.maxerror, kMicro);
    add(Gauge("node_timex_estimated_error_seconds", "How far it is likely off."), clock.esterror, kMicro);
    add(Gauge("node_timex_loop_time_constant", "The time constant of its control loop."), clock.constant);
    add(Gauge("node_timex_tick_seconds", "The time between clock ticks."), clock.tick, kMicro);
    add(Gauge("node_timex_tai_offset_seconds", "How far TAI is ahead of UTC."), clock.tai);
    add(Gauge("node_timex_pps_frequency_hertz", "The PPS signal's frequency offset."), clock.ppsfreq,
        kScaledPpm);
    add(Gauge("node_timex_pps_jitter_seconds", "The PPS signal's jitter."), clock.jitter, fine);
    add(Gauge("node_timex_pps_shift_seconds", "The PPS calibration interval."), clock.shift);
    add(Gauge("node_timex_pps_stability_hertz", "The PPS signal's wander."), clock.stabil, kScaledPpm);
    add(Counter("node_timex_pps_jitter_total", "Pulses with too much jitter."), clock.jitcnt);
    add(Counter("node_timex_pps_calibration_total", "PPS calibration intervals."), clock.calcnt);
    add(Counter("node_timex_pps_error_total", "PPS calibrations that failed."), clock.errcnt);
    add(Counter("node_timex_pps_stability_exceeded_total", "PPS calibrations with too much wander."),
        clock.stbcnt);
    return {};
  }
};

}  // namespace

std::unique_ptr<Collector> MakeTimexCollector(const Roots&, ReadBuffer&) {
  return std::make_unique<TimexCollector>();
}

}  // namespace fleetlens
