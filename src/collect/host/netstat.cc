#include <algorithm>
#include <array>
#include <vector>

#include "collect/host/host.h"
#include "collect/host/proc_file.h"

namespace fleetlens {
namespace {

// node_exporter's default, and Tcp_MaxConn, which the dashboard draws.
constexpr auto kWanted = std::to_array<std::string_view>({
    "Icmp_InMsgs",        "Icmp_OutMsgs",       "Icmp6_InMsgs",       "Icmp6_OutMsgs",
    "Ip_Forwarding",      "Ip6_InOctets",       "Ip6_OutOctets",      "IpExt_InOctets",
    "IpExt_OutOctets",    "Tcp_ActiveOpens",    "Tcp_CurrEstab",      "Tcp_InSegs",
    "Tcp_MaxConn",        "Tcp_OutRsts",        "Tcp_OutSegs",        "Tcp_PassiveOpens",
    "Tcp_RetransSegs",    "TcpExt_TCPOFOQueue", "TcpExt_TCPRcvQDrop", "TcpExt_TCPSynRetrans",
    "TcpExt_TCPTimeouts", "Udp_InDatagrams",    "Udp_NoPorts",        "Udp_OutDatagrams",
    "Udp_RcvbufErrors",   "Udp_SndbufErrors",   "Udp6_InDatagrams",   "Udp6_NoPorts",
    "Udp6_OutDatagrams",  "Udp6_RcvbufErrors",  "Udp6_SndbufErrors",
});

// Empty if it is not wanted.
std::string NameOf(std::string_view protocol, std::string_view field) {
  const std::string key = fmt::format("{}_{}", protocol, field);
  const bool wanted = field == "InErrors" || field == "InErrs" || key.starts_with("TcpExt_Listen") ||
                      key.starts_with("TcpExt_Syncookies") ||
                      std::ranges::find(kWanted, key) != kWanted.end();
  return wanted && IsNamePart(key) ? "node_netstat_" + key : "";
}

// For a key like "Udp6InErrors".
std::string NameOfIpv6(std::string_view key) {
  const size_t six = key.find('6');
  return six == std::string_view::npos ? "" : NameOf(key.substr(0, six + 1), key.substr(six + 1));
}

bool AddField(std::string_view name, std::string_view word, MetricSet& out) {
  std::optional<double> value = ParseNumber<uint64_t>(word);
  if (!value) value = ParseNumber<int64_t>(word);
  if (value) out.Add({name, MetricType::kUntyped, "The kernel's network statistic of this name."}, *value);
  return value.has_value();
}

// A file in which each protocol has a line of field names, and then a line of their values.
class PairedLines {
 public:
  PairedLines(const Roots& roots, std::string_view name, ReadBuffer& buffer)
      : file_(roots, name, buffer, Records::kAnySize) {}

  Status Collect(Time now, MetricSet& out) {
    size_t headings = 0;
    const Heading* heading = nullptr;
    return file_.ForEachLine(now, [&](std::string_view line) {
      const auto [protocol, rest] = Cut(line, ": ");
      const Heading* previous = std::exchange(heading, nullptr);
      if (previous != nullptr && previous->protocol == protocol) return AddValues(*previous, rest, out);
      if (rest.empty() || rest.front() < 'A') return false;
      const bool in_turn = previous == nullptr;
      heading = &Learn(headings++, protocol, rest);
      return in_turn;
    });
  }

 private:
  struct Field {
    size_t column;
    std::string name;
  };

  struct Heading {
    std::string protocol;
    std::string text;
    std::ptrdiff_t blanks = 0;
    std::vector<Field> wanted;
  };

  const Heading& Learn(size_t index, std::string_view protocol, std::string_view text) {
    if (index == headings_.size()) headings_.emplace_back();
    Heading& heading = headings_[index];
    if (heading.protocol == protocol && heading.text == text) return heading;
    heading = {std::string(protocol), std::string(text), std::ranges::count(text, ' ')};
    for (size_t column = 0; !text.empty(); ++column) {
      std::string name = NameOf(protocol, TakeWord(text));
      if (!name.empty()) heading.wanted.push_back({column, std::move(name)});
    }
    return heading;
  }

  static bool AddValues(const Heading& heading, std::string_view values, MetricSet& out) {
    if (std::ranges::count(values, ' ') != heading.blanks) return false;
    bool sound = true;
    size_t column = 0;
    for (const Field& field : heading.wanted) {
      for (; column < field.column; ++column) TakeWord(values);
      sound &= AddField(field.name, TakeWord(values), out);
      ++column;
    }
    return sound;
  }

  ProcFile file_;
  std::vector<Heading> headings_;  // As they were last time, to save working out the names again.
};

class NetstatCollector final : public Collector {
 public:
  NetstatCollector(const Roots& roots, ReadBuffer& buffer)
      : netstat_(roots, "net/netstat", buffer),
        snmp_(roots, "net/snmp", buffer),
        snmp6_(roots, "net/snmp6", buffer) {}

  Status Collect(Time now, MetricSet& out) override {
    size_t index = 0;
    const auto add_ipv6 = [&](std::string_view line) {
      const std::string_view name = ipv6_names_.Take(index++, line);
      return name.empty() || AddField(name, Trim(line), out);
    };
    return Combine({netstat_.Collect(now, out), snmp_.Collect(now, out), snmp6_.ForEachLine(now, add_ipv6)});
  }

 private:
  PairedLines netstat_;
  PairedLines snmp_;
  ProcFile snmp6_;
  LineNames ipv6_names_{NameOfIpv6};
};

}  // namespace

std::unique_ptr<Collector> MakeNetstatCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<NetstatCollector>(roots, buffer);
}

}  // namespace fleetlens
