#include "collect/fabric/rdma_collector.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/text.h"
#include "collect/cooldown.h"
#include "collect/host/node_total.h"

namespace fleetlens {
namespace {

constexpr Metric kReceived = Counter("fleetlens_node_fabric_receive_bytes_total",
                                     "Bytes received on this kind of fabric since the agent started.");
constexpr Metric kSent = Counter("fleetlens_node_fabric_transmit_bytes_total",
                                 "Bytes sent on this kind of fabric since the agent started.");

constexpr Metric kErrors =
    Counter("fleetlens_node_fabric_errors_total", "Errors on this kind of fabric since the agent started.");

// Opening the files of 32 devices costs as much as several collections.
constexpr Duration kRescanPeriod = 5min;
constexpr Duration kRetryPeriod = 1min;

struct OpenPortFile {
  const PortFile* spec = nullptr;
  UniqueFd fd;
  Traffic traffic = Traffic::kNone;
};

struct Port {
  std::string number;
  std::string folder;
  std::vector<OpenPortFile> files;
};

struct Device {
  std::string name;
  std::vector<std::string> facts;  // One for each of the family's info labels.
  std::vector<Port> ports;
};

// Other makers' drivers have an rx_bytes too, and udev gives all of them names like rdmap16s27.
bool IsEfa(const std::string& device_folder) {
  std::array<char, 512> target;
  const ssize_t size =
      readlink(JoinPath(device_folder, "device/driver").c_str(), target.data(), target.size());
  if (size > 0) return BaseName(std::string_view(target.data(), static_cast<size_t>(size))) == "efa";
  return PathExists(JoinPath(device_folder, "ports/1/hw_counters")) &&
         !PathExists(JoinPath(device_folder, "ports/1/counters/port_rcv_data"));
}

// The number in "123", "4: ACTIVE" or "2.5 Gb/sec (1X SDR)".
std::optional<double> ParseReading(std::string_view text) {
  if (const auto count = ParseNumber<uint64_t>(text)) return static_cast<double>(*count);
  const std::string_view number = TakeWhile(text, "0123456789.");
  if (!text.starts_with(':') && !text.starts_with(" Gb/sec")) return std::nullopt;
  return ParseNumber<double>(number);
}

class RdmaCollector final : public Collector {
 public:
  RdmaCollector(const Roots& roots, const RdmaFamily& family)
      : folder_(JoinPath(roots.sysfs, "class/infiniband")), family_(family) {}

  Status Collect(Time now, MetricSet& out) override {
    if (rescan_.IsOver(now) || (troubled_ && retry_.IsOver(now))) {
      scanned_ = Scan();
      rescan_.Start(now, kRescanPeriod);
      retry_.Start(now, kRetryPeriod);
      troubled_ = !scanned_;
    }
    Status status = scanned_;
    for (const Device& device : devices_) {
      AddInfo(device, out);
      for (const Port& port : device.ports) {
        for (const OpenPortFile& file : port.files) {
          Status added = AddFile(device, port, file, out);
          if (!added && status) status = std::move(added);
        }
      }
    }
    const Label kind{"kind", family_.efa ? "efa" : "infiniband"};
    if (const auto total = received_.EndReading()) out.Add(kReceived, {kind}, *total);
    if (const auto total = sent_.EndReading()) out.Add(kSent, {kind}, *total);
    if (const auto total = errors_.EndReading()) out.Add(kErrors, {kind}, *total);
    troubled_ |= !status;
    return status;
  }

 private:
  Status Scan() {
    devices_.clear();
    ASSIGN_OR_RETURN(const auto names, ListFolder(folder_, Entries::kFolders));
    Status status;
    for (const std::string& name : names) {
      const std::string folder = JoinPath(folder_, name);
      const bool efa = IsEfa(folder);
      if (family_.efa && !efa) continue;
      Device& device = devices_.emplace_back(Device{.name = name});
      for (const DeviceLabel& label : family_.info_labels) {
        device.facts.emplace_back(Trim(ReadFile(JoinPath(folder, label.file)).value_or("")));
      }
      const std::string ports = JoinPath(folder, "ports");
      for (const std::string& number : ListFolder(ports).value_or(std::vector<std::string>())) {
        Port& port = device.ports.emplace_back(Port{.number = number, .folder = JoinPath(ports, number)});
        if (Status opened = OpenFiles(port, efa == family_.efa); !opened) status = std::move(opened);
      }
    }
    if (devices_.empty()) return Fail(ErrorCode::kNotFound, "{} has no such device", folder_);
    return status;
  }

  Status OpenFiles(Port& port, bool count_traffic) const {
    Status status;
    for (const PortFile& spec : family_.files) {
      auto fd = OpenFile(JoinPath(port.folder, spec.path), O_RDONLY);
      if (!fd) {
        // Which files there are depends on the driver and its version.
        if (fd.error().code != ErrorCode::kNotFound) status = std::unexpected(fd.error());
        continue;
      }
      const bool counts =
          count_traffic && std::ranges::count(port.files, spec.traffic, &OpenPortFile::traffic) == 0;
      port.files.push_back({&spec, *std::move(fd), counts ? spec.traffic : Traffic::kNone});
    }
    return status;
  }

  void AddInfo(const Device& device, MetricSet& out) {
    labels_.assign({{"device", device.name}});
    for (size_t i = 0; i < device.facts.size(); ++i)
      labels_.push_back({family_.info_labels[i].name, device.facts[i]});
    out.Add(family_.info, labels_, 1);
  }

  Status AddFile(const Device& device, const Port& port, const OpenPortFile& file, MetricSet& out) {
    // An attribute comes whole, so this saves the second read that ReadBuffer needs to see the end.
    std::array<char, 64> bytes;
    const ssize_t size = pread(file.fd.get(), bytes.data(), bytes.size(), 0);
    if (size < 0) {
      const int error = errno;
      troubled_ |= error == ENODEV;
      // The device has gone, or the driver has no value, as for the rate of a port that is down.
      if (error == ENODEV || error == EINVAL || error == EOPNOTSUPP) return {};
      return SystemError("read", JoinPath(port.folder, file.spec->path));
    }
    const std::string_view text = Trim(std::string_view(bytes.data(), static_cast<size_t>(size)));
    if (text.starts_with("N/A")) return {};
    const auto reading = ParseReading(text);
    if (!reading) return Invalid("{} is empty or garbled", JoinPath(port.folder, file.spec->path));

    out.Add(file.spec->metric, {{"device", device.name}, {"port", port.number}}, *reading * file.spec->scale);
    if (!file.spec->error && file.traffic == Traffic::kNone) return {};
    // A total needs every digit, which a double lacks after 9 PB.
    const auto count = ParseNumber<uint64_t>(text);
    if (!count) return {};
    if (file.spec->error) errors_.Observe(JoinPath(port.folder, file.spec->path), *count);
    if (file.traffic == Traffic::kNone) return {};
    NodeTotal& total = file.traffic == Traffic::kReceived ? received_ : sent_;
    total.Observe(port.folder, *count * static_cast<uint64_t>(file.spec->scale));
    return {};
  }

  std::string folder_;
  RdmaFamily family_;
  std::vector<Device> devices_;
  Status scanned_;
  Cooldown rescan_;
  Cooldown retry_;
  bool troubled_ = false;  // Something was missing or wrong since the last scan.
  NodeTotal received_;
  NodeTotal sent_;
  NodeTotal errors_;
  std::vector<Label> labels_;
};

}  // namespace

std::unique_ptr<Collector> MakeRdmaCollector(const Roots& roots, const RdmaFamily& family) {
  return std::make_unique<RdmaCollector>(roots, family);
}

}  // namespace fleetlens
