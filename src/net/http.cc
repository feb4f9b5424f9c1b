#include "net/http.h"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace fleetlens {
namespace {

bool IsUnreserved(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
         std::string_view("-._~").contains(c);
}

bool IsIpAddress(const std::string& text) {
  in6_addr address{};
  return !text.contains('\0') &&
         inet_pton(text.contains(':') ? AF_INET6 : AF_INET, text.c_str(), &address) == 1;
}

std::string_view WithoutBrackets(std::string_view host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

}  // namespace

std::string_view FindValue(const NameValuePairs& pairs, std::string_view name) {
  const auto found = std::ranges::find(pairs, name, &NameValuePairs::value_type::first);
  return found == pairs.end() ? std::string_view() : found->second;
}

HttpResponse TextResponse(int status, std::string body) {
  return {status, {{"content-type", "text/plain; charset=utf-8"}}, std::move(body)};
}

std::string PercentEncode(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    encoded += IsUnreserved(c) ? std::string(1, c) : fmt::format("%{:02X}", static_cast<uint8_t>(c));
  }
  return encoded;
}

Result<std::string> PercentDecode(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<uint8_t>(text[i]);
    if (byte == '%') {
      const char* digits = text.data() + i + 1;
      if (i + 2 >= text.size() || std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) {
        return Invalid("'{}' has a % without two hexadecimal digits after it; write % itself as %25", text);
      }
      i += 2;
    }
    decoded.push_back(static_cast<char>(byte));
  }
  return decoded;
}

std::string FormatQuery(const NameValuePairs& parameters) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : parameters)
    parts.push_back(PercentEncode(name) + "=" + PercentEncode(value));
  return Join(parts, "&");
}

Result<NameValuePairs> ParseQuery(std::string_view query) {
  std::string spaced(query);
  std::ranges::replace(spaced, '+', ' ');
  NameValuePairs parameters;
  for (const std::string_view part : Split(spaced, "&")) {
    if (part.empty()) continue;
    auto& [name, value] = parameters.emplace_back();
    ASSIGN_OR_RETURN(name, PercentDecode(Cut(part, "=").first));
    Result<std::string> decoded = PercentDecode(Cut(part, "=").second);
    if (!decoded) return Wrap(name, decoded.error());
    value = *std::move(decoded);
  }
  return parameters;
}

Result<ListenAddress> ParseListenAddress(std::string_view text) {
  const size_t colon = text.rfind(':');
  const auto port =
      colon == std::string_view::npos ? std::nullopt : ParseNumber<uint16_t>(text.substr(colon + 1));
  std::string host(WithoutBrackets(text.substr(0, colon)));
  if (host == "localhost") host = "127.0.0.1";
  if (!port || (!host.empty() && !IsIpAddress(host))) {
    return Invalid("'{}' is not an IP address and a port; write 127.0.0.1:8470, or :8470 for all addresses",
                   text);
  }
  return ListenAddress{std::move(host), *port};
}

std::string FormatListenAddress(const ListenAddress& address) {
  if (address.host.contains(':')) return fmt::format("[{}]:{}", address.host, address.port);
  return fmt::format("{}:{}", address.host, address.port);
}

ListenAddress LocallyReachable(ListenAddress address) {
  if (address.host.empty() || address.host == "0.0.0.0" || address.host == "::") address.host = "127.0.0.1";
  return address;
}

bool IsLoopback(std::string_view host) {
  host = WithoutBrackets(host);
  return host == "localhost" || host == "::1" || (host.starts_with("127.") && IsIpAddress(std::string(host)));
}

}  // namespace fleetlens
