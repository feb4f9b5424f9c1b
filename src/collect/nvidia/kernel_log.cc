#include "collect/nvidia/kernel_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/text.h"

namespace fleetlens {
namespace {

constexpr size_t kLongestRecord = 8192;  // The kernel refuses a read that its record does not fit.
constexpr int kMostReads = 100'000;

// Takes "0000:3b:00". The driver leaves out the function, which is 0 for a GPU. Empty if it is no address.
std::string TakeAddress(std::string_view& text) {
  std::array<uint32_t, 3> parts{};
  for (uint32_t& part : parts) {
    if (&part != parts.data() && !ConsumePrefix(text, ":")) return "";
    const auto [end, error] =
        std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), part, 16);
    if (error != std::errc()) return "";
    text.remove_prefix(end - text.data());
  }
  return fmt::format("{:08X}:{:02X}:{:02X}.0", parts[0], parts[1], parts[2]);
}

}  // namespace

Result<KernelLog> KernelLog::Open(const std::string& path) {
  ASSIGN_OR_RETURN(UniqueFd file, OpenFile(path, O_RDONLY | O_NONBLOCK));
  return KernelLog(std::move(file), path);
}

Status KernelLog::Read(std::vector<DriverMessage>& messages) {
  std::array<char, kLongestRecord> buffer;
  for (int turn = 0; turn < kMostReads; ++turn) {
    const ssize_t size = read(file_.get(), buffer.data(), buffer.size());
    // EPIPE says that the ring has overrun us; the next read gives the oldest record that is left.
    if (size < 0 && (errno == EPIPE || errno == EINTR)) continue;
    if (size < 0 && errno != EAGAIN) return SystemError("read", path_);
    if (size <= 0) break;

    unfinished_.append(buffer.data(), size);
    std::string_view rest = unfinished_;
    while (rest.contains('\n')) {
      if (auto message = Parse(TakeLine(rest))) messages.push_back(*std::move(message));
    }
    unfinished_.erase(0, unfinished_.size() - (rest.size() > kLongestRecord ? 0 : rest.size()));
  }
  return {};
}

// "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;TEXT". Bare texts are numbered as they come.
std::optional<DriverMessage> KernelLog::Parse(std::string_view record) {
  DriverMessage message{.sequence = next_sequence_};
  std::string_view text = record;
  if (!record.starts_with("NVRM: ")) {
    const auto [header, body] = Cut(record, ";");
    const std::vector<std::string_view> fields = Split(header, ",");
    const auto sequence = fields.size() < 3 ? std::nullopt : ParseNumber<uint64_t>(fields[1]);
    if (!sequence) return std::nullopt;
    message.sequence = *sequence;
    if (const auto micros = ParseNumber<uint64_t>(fields[2])) message.since_boot = Duration(*micros / 1000);
    text = body;
  }
  next_sequence_ = message.sequence + 1;
  // Only at the start: elsewhere it may be a name that a user chose.
  if (!ConsumePrefix(text, "NVRM: ")) return std::nullopt;

  if (ConsumePrefix(text, "Xid (")) {  // "PCI:0000:3b:00): 119, ...", with " GPU-I:05" inside under MIG.
    ConsumePrefix(text, "PCI:");
    message.pci_bus_id = TakeAddress(text);
    text = Cut(text, "): ").second;
    message.xid = ParseNumber<uint32_t>(TakeWhile(text, "0123456789"));
    return message.xid && !message.pci_bus_id.empty() ? std::optional(message) : std::nullopt;
  }
  if (ConsumePrefix(text, "The NVIDIA GPU ") || ConsumePrefix(text, "GPU at ") ||
      ConsumePrefix(text, "GPU ")) {
    last_named_ = TakeAddress(text);
  }
  if (last_named_.empty() || !text.contains("fallen off the bus")) return std::nullopt;
  message.pci_bus_id = std::exchange(last_named_, "");
  return message;
}

}  // namespace fleetlens
