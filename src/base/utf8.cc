#include "base/utf8.h"

#include <fmt/core.h>

#include <array>
#include <clocale>
#include <cstdint>
#include <cstring>
#include <cwchar>

namespace fleetlens {
namespace {

constexpr std::string_view kReplacement = "\uFFFD";

struct Character {
  char32_t code = 0xFFFD;
  std::string_view bytes = kReplacement;
  bool valid = false;
};

// Removes one character from the front of `text`, or one byte if no valid character starts there.
Character TakeCharacter(std::string_view& text) {
  static constexpr std::array<char32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<uint8_t>(text.front());
  size_t length = 0;
  if (lead < 0x80) length = 1;
  if (lead >= 0xC0 && lead < 0xF8) length = 2 + size_t{lead >= 0xE0} + size_t{lead >= 0xF0};

  bool valid = length > 0 && length <= text.size();
  char32_t code = length == 1 ? lead : lead & (0x7FU >> length);
  for (size_t i = 1; valid && i < length; ++i) {
    const auto next = static_cast<uint8_t>(text[i]);
    valid = (next & 0xC0U) == 0x80;
    code = code << 6U | (next & 0x3FU);
  }
  valid = valid && code >= kSmallest[length] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
  const Character character = valid ? Character{code, text.substr(0, length), true} : Character{};
  text.remove_prefix(valid ? length : 1);
  return character;
}

void AppendCharacter(std::string& out, char32_t code) {
  const unsigned following = unsigned{code >= 0x80} + unsigned{code >= 0x800} + unsigned{code >= 0x10000};
  const unsigned lead = following == 0 ? 0 : 0xFF80U >> following;
  out += static_cast<char>(lead | code >> (6 * following));
  for (unsigned i = following; i-- > 0;) out += static_cast<char>(0x80U | (code >> (6 * i) & 0x3FU));
}

std::string FromUtf16(std::string_view bytes, bool big_endian) {
  std::string text;
  char32_t high = 0;
  for (size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const char32_t unit = static_cast<uint8_t>(bytes[big_endian ? i : i + 1]) * 256U +
                          static_cast<uint8_t>(bytes[big_endian ? i + 1 : i]);
    if (unit >= 0xD800 && unit < 0xDC00) {
      high = 0x10000 + ((unit - 0xD800) << 10U);
    } else {
      AppendCharacter(text, high != 0 && unit >= 0xDC00 && unit < 0xE000 ? high + (unit - 0xDC00) : unit);
      high = 0;
    }
  }
  return text;
}

bool ReordersOrBreaksText(char32_t code) {
  return code == 0x061C || code == 0x200E || code == 0x200F || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

size_t Width(char32_t code) {
  if (code < 0x300) return 1;
  // We always write UTF-8, so ask the C library about UTF-8 whatever the user's locale is.
  static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(kUtf8);
  const int width = wcwidth(static_cast<wchar_t>(code));
  uselocale(previous);
  return width < 0 ? 1 : static_cast<size_t>(width);
}

}  // namespace

bool IsValidUtf8(std::string_view text) {
  for (uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    if ((word & 0x8080808080808080U) != 0) break;  // Not all ASCII.
  }
  while (!text.empty()) {
    if (static_cast<uint8_t>(text.front()) < 0x80) {
      text.remove_prefix(1);
    } else if (!TakeCharacter(text).valid) {
      return false;
    }
  }
  return true;
}

std::string ToValidUtf8(std::string_view text) {
  if (IsValidUtf8(text)) return std::string(text);
  std::string valid;
  valid.reserve(text.size());
  while (!text.empty()) valid += TakeCharacter(text).bytes;
  return valid;
}

std::string DecodeText(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE")) return DecodeText(FromUtf16(bytes, /*big_endian=*/false));
  if (bytes.starts_with("\xFE\xFF")) return DecodeText(FromUtf16(bytes, /*big_endian=*/true));
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const Character character = TakeCharacter(bytes);
    if (character.code == '\r') {
      if (!bytes.starts_with('\n')) text += '\n';
    } else if (character.code != 0xFEFF) {
      text += character.code == 0xA0 ? " " : character.bytes;
    }
  }
  return text;
}

std::string Printable(std::string_view text) {
  std::string printable;
  while (!text.empty()) {
    const Character character = TakeCharacter(text);
    const auto code = static_cast<uint32_t>(character.code);
    if (code == '\n') {
      printable += "\\n";
    } else if (code == '\t') {
      printable += "\\t";
    } else if (code < 0x20 || (code >= 0x7F && code < 0xA0)) {
      printable += fmt::format("\\x{:02x}", code);
    } else if (ReordersOrBreaksText(code)) {
      printable += fmt::format("\\u{:04x}", code);
    } else {
      printable += character.bytes;
    }
  }
  return printable;
}

size_t DisplayWidth(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += Width(TakeCharacter(text).code);
  return width;
}

std::string Ellipsize(std::string_view text, size_t width) {
  if (DisplayWidth(text) <= width) return std::string(text);
  std::string cut;
  for (size_t used = 1; !text.empty();) {
    const Character character = TakeCharacter(text);
    used += Width(character.code);
    if (used > width) break;
    cut += character.bytes;
  }
  return cut + "…";
}

}  // namespace fleetlens
