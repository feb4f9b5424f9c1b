// Text that users chose, made safe for strict parsers and for terminals.
#pragma once

#include <string>
#include <string_view>

namespace fleetlens {

bool IsValidUtf8(std::string_view text);

// With U+FFFD in place of each byte that is not part of valid UTF-8.
std::string ToValidUtf8(std::string_view text);

// A file as editors save it, as UTF-8 with plain newlines: it may have a byte-order mark, be UTF-16,
// or end its lines in CR or CRLF. No-break spaces, which come with text pasted from a page, become spaces.
std::string DecodeText(std::string_view bytes);

// Valid UTF-8 on one line that a terminal only displays: control characters, and those that reorder
// text, are spelled out (\n, \x1b, \u202e).
std::string Printable(std::string_view text);

// The terminal columns that printable text takes; East Asian characters and emoji take two.
size_t DisplayWidth(std::string_view text);

// Printable text cut to at most `width` columns, ending in an ellipsis if anything was cut.
std::string Ellipsize(std::string_view text, size_t width);

}  // namespace fleetlens
