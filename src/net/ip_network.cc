#include "net/ip_network.h"

#include <arpa/inet.h>

#include <optional>
#include <string>

#include "base/text.h"

namespace fleetlens {
namespace {

std::optional<std::array<uint8_t, 16>> ParseAddress(std::string_view text) {
  const std::string mapped = fmt::format("{}{}", text.contains(':') ? "" : "::ffff:", text);
  std::array<uint8_t, 16> bytes{};
  if (!text.contains(':') && !text.contains('.')) return std::nullopt;
  if (text.contains('\0') || inet_pton(AF_INET6, mapped.c_str(), bytes.data()) != 1) return std::nullopt;
  return bytes;
}

}  // namespace

Result<IpNetwork> IpNetwork::Parse(std::string_view text) {
  const auto [address, length] = Cut(text, "/");
  const size_t width = address.contains(':') ? 128 : 32;
  const auto bytes = ParseAddress(address);
  const auto bits = text.contains('/') ? ParseNumber<size_t>(length) : width;
  if (!bytes || !bits || *bits > width)
    return Invalid("'{}' is not an IP address like 127.0.0.1, or a network like 10.0.0.0/16", text);
  IpNetwork network;
  network.bytes_ = *bytes;
  network.prefix_bits_ = 128 - width + *bits;
  return network;
}

bool IpNetwork::Contains(std::string_view address) const {
  const auto bytes = ParseAddress(address);
  if (!bytes) return false;
  for (size_t bit = 0; bit < prefix_bits_; ++bit) {
    if ((((*bytes)[bit / 8] ^ bytes_[bit / 8]) & (0x80 >> bit % 8)) != 0) return false;
  }
  return true;
}

}  // namespace fleetlens
