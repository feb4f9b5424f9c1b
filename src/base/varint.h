// Integers in as few bytes as they need (LEB128, zigzag for signed ones), for our stored formats.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace fleetlens {

inline void PutUnsigned(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7U) out.push_back(static_cast<char>(value | 0x80U));
  out.push_back(static_cast<char>(value));
}

inline void PutSigned(std::string& out, int64_t value) {
  PutUnsigned(out, static_cast<uint64_t>(value) << 1U ^ (value < 0 ? ~uint64_t{0} : 0));
}

inline void PutString(std::string& out, std::string_view text) {
  PutUnsigned(out, text.size());
  out += text;
}

// Reads what the Put functions wrote. Past the end it gives zeros, and ok() is false from then on, so
// that a decoder checks once.
class VarintReader {
 public:
  explicit VarintReader(std::string_view bytes) : bytes_(bytes) {}

  uint64_t Unsigned() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !bytes_.empty(); shift += 7) {
      const auto byte = static_cast<uint8_t>(bytes_.front());
      bytes_.remove_prefix(1);
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    Reject();
    return 0;
  }

  int64_t Signed() {
    const uint64_t value = Unsigned();
    return static_cast<int64_t>(value >> 1U ^ (0 - (value & 1U)));
  }

  // The number of items that follow, each of at least one byte. Safe to allocate for.
  size_t Count() {
    const uint64_t count = Unsigned();
    if (count <= bytes_.size()) return count;
    Reject();
    return 0;
  }

  std::string_view String() {
    const size_t size = Count();
    const std::string_view text = bytes_.substr(0, size);
    bytes_.remove_prefix(size);
    return text;
  }

  // For decoders that find a value to be impossible.
  void Reject() {
    ok_ = false;
    bytes_ = {};
  }

  bool ok() const { return ok_; }
  bool empty() const { return bytes_.empty(); }

 private:
  std::string_view bytes_;
  bool ok_ = true;
};

}  // namespace fleetlens
