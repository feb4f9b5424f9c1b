// The agent's own process, whatever the roots are.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <ctime>

#include "collect/host/host.h"
#include "collect/host/proc_file.h"

namespace fleetlens {
namespace {

constexpr Metric kCpu = Counter("process_cpu_seconds_total", "CPU time that the agent has used.");
constexpr Metric kStart = Gauge("process_start_time_seconds", "When the agent started, in Unix time.");
constexpr Metric kOpenFiles = Gauge("process_open_fds", "Descriptors that the agent has open.");
constexpr Metric kMostFiles = Gauge("process_max_fds", "The most descriptors that the agent may open.");
constexpr Metric kResident = Gauge("process_resident_memory_bytes", "The agent's resident memory.");
constexpr Metric kVirtual = Gauge("process_virtual_memory_bytes", "The agent's address space.");
constexpr Metric kMostVirtual =
    Gauge("process_virtual_memory_max_bytes", "The limit on the agent's address space.");

constexpr const char* kDescriptors = "/proc/self/fd";

class ProcessCollector final : public Collector {
 public:
  explicit ProcessCollector(ReadBuffer& buffer) : memory_(Roots(), "self/statm", buffer) {}

  Status Collect(Time now, MetricSet& out) override {
    if (!started_) started_ = now;
    out.Add(kStart, Seconds(started_->time_since_epoch()));
    if (timespec used{}; clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) == 0) {
      out.Add(kCpu, (static_cast<double>(used.tv_sec) * 1e9 + static_cast<double>(used.tv_nsec)) / 1e9);
    }
    if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0)
      out.Add(kMostFiles, static_cast<double>(limit.rlim_cur));
    if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0)
      out.Add(kMostVirtual, static_cast<double>(limit.rlim_cur));
    if (const auto count = CountDescriptors(now)) out.Add(kOpenFiles, static_cast<double>(*count));

    return memory_.ParseLine(now, [&](std::string_view line) {
      std::array<uint64_t, 2> pages{};
      if (ParseColumns(line, pages).size() < pages.size()) return false;
      out.Add(kVirtual, static_cast<double>(pages[0]) * getpagesize());
      out.Add(kResident, static_cast<double>(pages[1]) * getpagesize());
      return true;
    });
  }

 private:
  // Since Linux 6.2 the folder's size is the count. Listing it is dear.
  std::optional<size_t> CountDescriptors(Time now) {
    if (struct stat about{}; fstat(descriptors_.get(), &about) == 0 && about.st_size > 0)
      return about.st_size;
    if (listed_.Renew(now, kScanPeriod)) {
      const auto names = ListFolder(kDescriptors);
      count_ = names ? std::optional(names->size()) : std::nullopt;
    }
    return count_;
  }

  ProcFile memory_;
  UniqueFd descriptors_{open(kDescriptors, O_PATH | O_CLOEXEC)};
  std::optional<Time> started_;
  Cooldown listed_;
  std::optional<size_t> count_;
};

}  // namespace

std::unique_ptr<Collector> MakeProcessCollector(const Roots&, ReadBuffer& buffer) {
  return std::make_unique<ProcessCollector>(buffer);
}

}  // namespace fleetlens
