#include <unistd.h>

#include "collect/host/host.h"
#include "collect/host/proc_file.h"

namespace fleetlens {
namespace {

constexpr std::string_view kHelp = "The kernel's socket statistic of this name.";

class SockstatCollector final : public Collector {
 public:
  SockstatCollector(const Roots& roots, ReadBuffer& buffer)
      : ipv4_(roots, "net/sockstat", buffer), ipv6_(roots, "net/sockstat6", buffer) {}

  Status Collect(Time now, MetricSet& out) override {
    const auto add = [&](std::string_view line) { return AddLine(line, out); };
    return Combine({ipv4_.ForEachLine(now, add), ipv6_.ForEachLine(now, add)});
  }

 private:
  // "UDP: inuse 4 mem 1"
  bool AddLine(std::string_view line, MetricSet& out) {
    auto [protocol, rest] = Cut(line, ": ");
    if (!IsNamePart(protocol) || rest.empty()) return false;
    for (auto key = TakeWord(rest); !key.empty(); key = TakeWord(rest)) {
      const auto number = ParseNumber<int64_t>(TakeWord(rest));
      if (!number || !IsNamePart(key)) return false;
      name_.assign("node_sockstat_").append(protocol).append("_").append(key);
      out.Add(Gauge(name_, kHelp), static_cast<double>(*number));
      if (key == "mem")
        out.Add(Gauge(name_.append("_bytes"), kHelp), static_cast<double>(*number) * getpagesize());
    }
    return true;
  }

  ProcFile ipv4_;
  ProcFile ipv6_;
  std::string name_;  // A member, so that its memory is reused.
};

}  // namespace

std::unique_ptr<Collector> MakeSockstatCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<SockstatCollector>(roots, buffer);
}

}  // namespace fleetlens
