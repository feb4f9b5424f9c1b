#include "cli/config/remote_settings.h"

#include <algorithm>
#include <array>

#include "aws/local_cluster.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/config/access_settings.h"

namespace fleetlens {
namespace {

// Those that the protocol, the connection or the signature sets.
constexpr std::array<std::string_view, 16> kReservedHeaders = {"accept-encoding",
                                                               "authorization",
                                                               "connection",
                                                               "content-encoding",
                                                               "content-length",
                                                               "content-type",
                                                               "expect",
                                                               "host",
                                                               "keep-alive",
                                                               "proxy-authorization",
                                                               "transfer-encoding",
                                                               "user-agent",
                                                               "x-amz-content-sha256",
                                                               "x-amz-date",
                                                               "x-amz-security-token",
                                                               "x-prometheus-remote-write-version"};

constexpr std::string_view kPlainCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-_.~";

bool IsMadeOf(std::string_view text, std::string_view more) {
  return !text.empty() && std::ranges::all_of(ToLower(text), [&](char c) {
    return kPlainCharacters.contains(c) || more.contains(c);
  });
}

// It may be a secret, so the error does not quote it.
Result<std::string> ParseOneLine(std::string_view text) {
  text = Trim(text);
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' '; }))
    return Invalid("it must be one line of text");
  if (text == "<secret>") return Invalid("Prometheus's page hides secrets; copy this one from its file");
  return ParseText(text);
}

Result<std::string> ParseWord(std::string_view text) {
  if (!IsMadeOf(Trim(text), "")) return Invalid("'{}' is not one word", text);
  return std::string(Trim(text));
}

Result<std::string> ParsePemFile(std::string_view path) {
  const auto text = ReadFile(std::string(path));
  if (!text) return Invalid("{}", text.error().message);
  if (!text->contains("-----BEGIN ")) return Invalid("{} is not PEM, which has a line with BEGIN", path);
  return std::string(path);
}

Result<bool> ParseNeedsTls13(std::string_view text) {
  if (text == "TLS10" || text == "TLS11" || text == "TLS12" || text == "TLS13") return text == "TLS13";
  return Invalid("'{}' is not a version like TLS12 or TLS13", text);
}

Result<std::string> ParseRoleArn(std::string_view text) {
  if (!text.starts_with("arn:") || !text.contains(":role/"))
    return Invalid("'{}' is not like arn:aws:iam::123456789012:role/NAME", text);
  return std::string(text);
}

Setting Line(std::string key, std::string& target) {
  return ScalarSetting({std::move(key)}, target, ParseOneLine);
}

Status SetHeaders(NameValuePairs& headers, const YamlNode& map) {
  if (map.kind != YamlNode::Kind::kMap && map.kind != YamlNode::Kind::kNull)
    return Invalid("write each on a line of its own, like 'X-Scope-OrgID: team'");
  headers.clear();
  Problems problems;
  for (const YamlNode& entry : map.children) {
    const std::string name = ToLower(entry.key);
    const Result<std::string> value = ParseOneLine(entry.text);
    if (!IsMadeOf(name, "")) {
      problems.Add(entry, "this is not the name of a header");
    } else if (name == "authorization") {
      problems.Add(entry, "set this header with the key authorization, basic_auth or sigv4");
    } else if (std::ranges::count(kReservedHeaders, name) > 0) {
      problems.Add(entry, "fleetlens sets this header itself; remove the line");
    } else if (!FindValue(headers, name).empty()) {
      problems.Add(entry, "this header is already set; keep one");
    } else if (!value) {
      problems.Add(entry, value.error().message);
    } else {
      headers.emplace_back(name, *value);
    }
  }
  return problems.status();
}

Status SetBasicAuth(BasicAuth& basic, const YamlNode& map) {
  const std::vector<Setting> keys = {Line("username", basic.username),
                                     Line("username-file", basic.username_file),
                                     Line("password", basic.password),
                                     Line("password-file", basic.password_file),
                                     Unsupported("username-ref", "use username or username_file"),
                                     Unsupported("password-ref", "use password or password_file")};
  RETURN_IF_ERROR(ApplyEveryKey(keys, map));
  if (basic.username.empty() == basic.username_file.empty())
    return Invalid("give one of username and username_file");
  if (!basic.password.empty() && !basic.password_file.empty())
    return Invalid("give only one of password and password_file");
  return {};
}

Status SetAuthorization(Remote& remote, const YamlNode& map) {
  const std::vector<Setting> keys = {ScalarSetting({"type"}, remote.token_type, ParseWord),
                                     TokenSetting("credentials", remote, remote.token),
                                     TokenSetting("credentials-file", remote, remote.token_file),
                                     Unsupported("credentials-ref", "use credentials or credentials_file")};
  RETURN_IF_ERROR(ApplyEveryKey(keys, map));
  if (ToLower(remote.token_type) == "bearer") remote.token_type = "Bearer";
  if (remote.token.empty() && remote.token_file.empty())
    return Invalid("give credentials or credentials_file");
  return {};
}

Status SetSigV4(aws::ClientOptions& aws, const YamlNode& map) {
  aws::Credentials keys{.origin = "access_key under sigv4"};
  const std::vector<Setting> settings = {
      ScalarSetting({"region"}, aws.region, ParseWord),
      Line("profile", aws.profile),
      Line("access-key", keys.access_key_id),
      Line("secret-key", keys.secret_access_key),
      ScalarSetting({"role-arn"}, aws.role_arn, ParseRoleArn),
      Line("external-id", aws.external_id),
      OnlyAs("service-name", "aps", "requests are signed for Managed Prometheus"),
      OnlyAs("use-fips-sts-endpoint", "false", "set AWS_ENDPOINT_URL_STS to the FIPS endpoint")};
  RETURN_IF_ERROR(ApplyEveryKey(settings, map));
  if (keys.access_key_id.empty() != keys.secret_access_key.empty())
    return Invalid("give both access_key and secret_key, or neither");
  if (!aws.external_id.empty() && aws.role_arn.empty()) return Invalid("external_id needs a role_arn");
  if (!keys.access_key_id.empty()) aws.keys = std::move(keys);
  return {};
}

Status SetTls(Remote& remote, const YamlNode& map) {
  ClientTls& tls = remote.tls;
  std::vector<Setting> keys = {ScalarSetting({"ca-file"}, remote.ca_file, ParseCaFile),
                               ScalarSetting({"cert-file"}, tls.certificate_file, ParsePemFile),
                               ScalarSetting({"key-file"}, tls.key_file, ParsePemFile),
                               ScalarSetting({"server-name"}, tls.server_name, ParseWord),
                               ScalarSetting({"insecure-skip-verify"}, tls.skip_verification, ParseSwitch),
                               ScalarSetting({"min-version"}, tls.needs_1_3, ParseNeedsTls13),
                               Ignored("max-version", "the newest version that both sides have is used")};
  for (const std::string part : {"ca", "cert", "key"}) {
    const std::string instead = fmt::format("put it in a file, and name that with {}_file", part);
    keys.push_back(Unsupported(part, instead));
    keys.push_back(Unsupported(part + "-ref", instead));
  }
  RETURN_IF_ERROR(ApplyEveryKey(keys, map));
  if (tls.certificate_file.empty() != tls.key_file.empty())
    return Invalid("give both cert_file and key_file, or neither");
  return {};
}

// libcurl 7 orders the signed headers by "name:value" and not by name, and does not escape a path twice.
Status CheckSignable(const Remote& remote) {
  ASSIGN_OR_RETURN(const Url url, ParseUrl(remote.url));
  if (!IsMadeOf(url.path, "/") || url.path.contains("//"))
    return Invalid("sigv4 cannot sign the path '{}'; it may hold letters, digits, -_.~ and single /",
                   url.path);
  std::vector<std::string_view> names(kReservedHeaders.begin(), kReservedHeaders.end());
  for (const auto& header : remote.headers) names.push_back(header.first);
  for (const std::string_view shorter : names) {
    for (const std::string_view longer : names) {
      if (longer.size() > shorter.size() && longer.starts_with(shorter) && longer[shorter.size()] < ':') {
        return Invalid(
            "sigv4 cannot sign both the headers {} and {}, as one name starts the other; rename one", shorter,
            longer);
      }
    }
  }
  return {};
}

}  // namespace

Result<std::string> ParseRemoteUrl(std::string_view text) {
  if (text.contains('<') || text.contains("${") || text.contains("{{"))
    return Invalid("it still holds a placeholder; put the real value in its place");
  RETURN_IF_ERROR(ParseUrl(std::string(text)));
  return std::string(text);
}

Setting TokenSetting(std::string key, const Remote& remote, std::string& target) {
  return ScalarSetting({std::move(key)}, target, [&remote](std::string_view text) -> Result<std::string> {
    if (!remote.token.empty() || !remote.token_file.empty())
      return Invalid("a token is already set; keep one");
    return ParseOneLine(text);
  });
}

std::vector<Setting> RemoteSettings(Remote& remote) {
  const std::string by_variables = "set HTTPS_PROXY and NO_PROXY in the environment";
  const std::string other_kinds =
      "authenticate with authorization, basic_auth, sigv4 or a client certificate";
  return {
      ScalarSetting({"url"}, remote.url, ParseRemoteUrl),
      Block("headers", [&remote](const YamlNode& map) { return SetHeaders(remote.headers, map); }),
      Block("basic-auth",
            [&remote](const YamlNode& map) { return SetBasicAuth(remote.basic.emplace(), map); }),
      Block("authorization", [&remote](const YamlNode& map) { return SetAuthorization(remote, map); }),
      TokenSetting("bearer-token", remote, remote.token),
      TokenSetting("bearer-token-file", remote, remote.token_file),
      Block("sigv4", [&remote](const YamlNode& map) { return SetSigV4(remote.sigv4.emplace(), map); }),
      Block("tls-config", [&remote](const YamlNode& map) { return SetTls(remote, map); }),
      Unsupported("oauth2", other_kinds),
      Unsupported("azuread", other_kinds),
      Unsupported("google-iam", other_kinds),
      Unsupported("http-headers", "give them under headers"),
      Unsupported("proxy-url", by_variables),
      Unsupported("no-proxy", by_variables),
      Unsupported("proxy-connect-header", "put the proxy's user and password in HTTPS_PROXY"),
      Ignored("proxy-from-environment", "the proxy variables always apply"),
      Ignored("follow-redirects", "no redirect is followed, since a credential belongs to one URL"),
      Ignored("enable-http2", "HTTP/2 is used wherever a server offers it over TLS"),
  };
}

Status CheckRemote(const Remote& remote) {
  if (remote.url.empty()) return Invalid("it has no url");
  if (const std::vector<std::string> kinds = remote.Authentications(); kinds.size() > 1)
    return Invalid("it has {}; keep one kind of authentication", Join(kinds, " and "));
  return remote.sigv4 ? CheckSignable(remote) : Status();
}

void InheritAws(aws::ClientOptions& options, const aws::ClientOptions& defaults) {
  if (options.region.empty()) options.region = defaults.region;
  if (options.profile.empty()) options.profile = defaults.profile;
  options.environment = defaults.environment;
}

void InheritAws(Remote& remote, const aws::ClientOptions& defaults) {
  const std::string region = WorkspaceRegion(remote.url);
  if (!region.empty() && remote.Authentications().empty()) remote.sigv4.emplace();
  if (!remote.sigv4) return;
  if (remote.sigv4->region.empty()) remote.sigv4->region = region;
  InheritAws(*remote.sigv4, defaults);
  if (remote.sigv4->region.empty())
    remote.sigv4->fallback_region = aws::LocalRegion(aws::ResourceConfigPath());
}

}  // namespace fleetlens
