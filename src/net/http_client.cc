#include "net/http_client.h"

#include <curl/curl.h>

#include <array>
#include <mutex>

#include "base/bytes.h"
#include "base/text.h"
#include "base/version.h"
#include "net/system_trust.h"

namespace fleetlens {
namespace {

constexpr int64_t kLargestResponse = 256 * kMiB;
constexpr Duration kConnectTimeout = 10s;

// What libcurl's callbacks work on.
struct Transfer {
  CURL* easy;
  const SendOptions& options;
  HttpResponse response;
  bool ended = false;  // By `options.on_body`.

  int StatusCode() const {
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    return static_cast<int>(status);
  }

  bool Streams() const { return options.on_body && StatusCode() == 200; }

  bool Pass(std::string_view piece) {
    ended = !options.on_body(piece);
    return !ended;
  }
};

size_t OnBody(const char* data, size_t /*one*/, size_t size, void* context) {
  Transfer& transfer = *static_cast<Transfer*>(context);
  if (transfer.Streams()) return transfer.Pass({data, size}) ? size : 0;
  std::string& body = transfer.response.body;
  body.append(data, size);
  return std::ssize(body) > kLargestResponse ? 0 : size;
}

size_t OnHeader(const char* data, size_t /*one*/, size_t size, void* context) {
  Transfer& transfer = *static_cast<Transfer*>(context);
  if (Trim({data, size}).empty() && transfer.Streams()) return transfer.Pass("") ? size : 0;
  const auto [name, value] = Cut({data, size}, ":");
  if (!value.empty()) transfer.response.headers.emplace_back(ToLower(name), Trim(value));
  return size;
}

std::string UrlPart(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, flags) != CURLUE_OK) return "";
  std::string copy = text;
  curl_free(text);
  return copy;
}

using TextList = std::unique_ptr<curl_slist, void (*)(curl_slist*)>;

TextList HeaderList(const NameValuePairs& headers, bool to_be_signed) {
  // "Expect: 100-continue" would cost a round trip for every large body. But libcurl 7 would sign the entry
  // that turns it off, although it does not send it.
  curl_slist* list = to_be_signed ? nullptr : curl_slist_append(nullptr, "Expect:");
  for (const auto& [name, value] : headers)
    list = curl_slist_append(list, fmt::format("{}: {}", name, value).c_str());
  return {list, curl_slist_free_all};
}

void SignWith(CURL* easy, const SigningKey& key) {
  curl_easy_setopt(easy, CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:{}", key.region, key.service).c_str());
  curl_easy_setopt(easy, CURLOPT_USERNAME, key.access_key_id.c_str());
  curl_easy_setopt(easy, CURLOPT_PASSWORD, key.secret_access_key.c_str());
}

void SetPem(CURL* easy, CURLoption option, std::string pem) {
  curl_blob blob{pem.data(), pem.size(), CURL_BLOB_COPY};
  curl_easy_setopt(easy, option, &blob);
}

void ChooseTrust(CURL* easy, const SendOptions& options) {
  // The release's libcurl would look where it was built.
  static const std::string kSystemFile = SystemCaFile();
  if (!kSystemFile.empty()) {
    curl_easy_setopt(easy, CURLOPT_CAINFO, kSystemFile.c_str());
    curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, kSystemFile.c_str());
  }
  const ClientTls& tls = options.tls;
  if (tls.needs_1_3) curl_easy_setopt(easy, CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_3});
  if (!tls.certificate_file.empty()) curl_easy_setopt(easy, CURLOPT_SSLCERT, tls.certificate_file.c_str());
  if (!tls.key_file.empty()) curl_easy_setopt(easy, CURLOPT_SSLKEY, tls.key_file.c_str());
  if (!tls.certificate_pem.empty()) SetPem(easy, CURLOPT_SSLCERT_BLOB, tls.certificate_pem);
  if (!tls.key_pem.empty()) SetPem(easy, CURLOPT_SSLKEY_BLOB, tls.key_pem);
  if (options.own_listener || tls.skip_verification) {
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
  } else if (!options.ca_pem.empty()) {
    SetPem(easy, CURLOPT_CAINFO_BLOB, options.ca_pem);
    curl_easy_setopt(easy, CURLOPT_CAINFO, nullptr);
    curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);
  } else if (!options.ca_file.empty()) {
    curl_easy_setopt(easy, CURLOPT_CAINFO, options.ca_file.c_str());
    curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);  // Or the system's would be trusted as well.
  }
}

void ChooseRoute(CURL* easy, const Url& url, const SendOptions& options) {
  if (!options.proxy.empty()) {
    curl_easy_setopt(easy, CURLOPT_PROXY, options.proxy.c_str());
  } else if (options.direct || options.own_listener || IsLoopback(url.host)) {
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
  }
  if (!options.grpc_socket.empty()) {
    curl_easy_setopt(easy, CURLOPT_UNIX_SOCKET_PATH, options.grpc_socket.c_str());
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE});
    // A kept connection would outlive the socket's file.
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
  }
  if (options.on_body) {  // A stream may be quiet for long, and a dead peer must be noticed all the same.
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPIDLE, 15L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPINTVL, 5L);
  }
}

// libcurl verifies the name in the URL, so that is replaced, and the connection is led back to the real host.
// The list must outlive the request.
TextList AskForName(CURL* easy, const std::string& target, const Url& url, const std::string& name) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> renamed(curl_url(), curl_url_cleanup);
  curl_url_set(renamed.get(), CURLUPART_URL, target.c_str(), 0);
  curl_url_set(renamed.get(), CURLUPART_HOST, name.c_str(), 0);
  curl_easy_setopt(easy, CURLOPT_URL, UrlPart(renamed.get(), CURLUPART_URL).c_str());
  TextList route(curl_slist_append(nullptr, fmt::format("::{}:{}", url.host, url.port).c_str()),
                 curl_slist_free_all);
  curl_easy_setopt(easy, CURLOPT_CONNECT_TO, route.get());
  return route;
}

CURL* NewEasyHandle() {
  static std::once_flag once;
  std::call_once(once, [] { curl_global_init(CURL_GLOBAL_DEFAULT); });
  return curl_easy_init();
}

}  // namespace

Result<Url> ParseUrl(const std::string& text) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> url(curl_url(), curl_url_cleanup);
  const bool parsed =
      !text.contains('\0') && curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0) == CURLUE_OK;
  const std::string scheme = UrlPart(url.get(), CURLUPART_SCHEME);
  if (!parsed || (scheme != "http" && scheme != "https")) {
    if (text.contains('@'))
      return Invalid("the URL with a password in it is not like https://user:password@host/path");
    return Invalid("'{}' is not a URL that starts with http:// or https://", WithoutQuery(text));
  }
  curl_url_set(url.get(), CURLUPART_USER, nullptr, 0);
  curl_url_set(url.get(), CURLUPART_PASSWORD, nullptr, 0);
  return Url{UrlPart(url.get(), CURLUPART_HOST), UrlPart(url.get(), CURLUPART_PATH),
             UrlPart(url.get(), CURLUPART_URL), UrlPart(url.get(), CURLUPART_PORT, CURLU_DEFAULT_PORT)};
}

std::string_view WithoutQuery(std::string_view url) { return url.substr(0, url.find_first_of("?#")); }

Duration RetryAfter(const HttpResponse& response, Time now) {
  const std::string value(FindValue(response.headers, "retry-after"));
  if (value.empty()) return {};
  if (IsDigits(value)) return std::chrono::seconds(ParseNumber<uint32_t>(value).value_or(UINT32_MAX));
  return std::max(FromUnixSeconds(curl_getdate(value.c_str(), nullptr)) - now, Duration());
}

HttpClient::HttpClient()
    : easy_(NewEasyHandle(), curl_easy_cleanup),
      multi_(curl_multi_init(), [](void* multi) { curl_multi_cleanup(multi); }) {}

Result<HttpResponse> HttpClient::Send(const HttpRequest& request, Duration timeout,
                                      const std::stop_token& stop) {
  return Send(request, SendOptions{.timeout = timeout}, stop);
}

Result<HttpResponse> HttpClient::Send(const HttpRequest& request, const SendOptions& options,
                                      const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Url url, ParseUrl(request.target));
  const bool renamed = !options.tls.server_name.empty() && url.display.starts_with("https:");
  NameValuePairs pairs = request.headers;
  if (renamed) pairs.emplace_back("host", url.port == "443" ? url.host : url.host + ":" + url.port);
  const TextList headers = HeaderList(pairs, options.signing_key.has_value());
  const std::string user_agent = fmt::format("fleetlens/{}", Version());

  CURL* easy = easy_.get();
  Transfer transfer{easy, options};
  curl_easy_reset(easy);
  curl_easy_setopt(easy, CURLOPT_URL, request.target.c_str());
  curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(easy, CURLOPT_USERAGENT, user_agent.c_str());
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, options.timeout.count());
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, kConnectTimeout.count());
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, OnBody);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, OnHeader);
  curl_easy_setopt(easy, CURLOPT_HEADERDATA, &transfer);
  ChooseRoute(easy, url, options);
  ChooseTrust(easy, options);
  const TextList route = renamed ? AskForName(easy, request.target, url, options.tls.server_name)
                                 : TextList(nullptr, curl_slist_free_all);
  if (options.login) {
    curl_easy_setopt(easy, CURLOPT_USERNAME, options.login->first.c_str());
    curl_easy_setopt(easy, CURLOPT_PASSWORD, options.login->second.c_str());
  }
  if (options.signing_key) SignWith(easy, *options.signing_key);
  if (request.method != "GET") {
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request.body.data());
  }

  if (const Status done = Perform(stop, transfer.ended); !done) {
    const std::string& peer = options.grpc_socket.empty() ? url.display : options.grpc_socket;
    return Wrap(fmt::format("cannot reach {}", WithoutQuery(peer)), done.error());
  }
  transfer.response.status = transfer.StatusCode();
  return std::move(transfer.response);
}

// The multi interface, because curl_easy_perform cannot be woken to stop.
Status HttpClient::Perform(const std::stop_token& stop, const bool& ended) {
  CURLM* multi = multi_.get();
  const std::stop_callback wake(stop, [multi] { curl_multi_wakeup(multi); });
  curl_multi_add_handle(multi, easy_.get());
  int running = 0;
  while (curl_multi_perform(multi, &running) == CURLM_OK && running > 0 && !stop.stop_requested()) {
    curl_multi_poll(multi, nullptr, 0, 1000, nullptr);
  }
  int queued = 0;
  const CURLMsg* message = curl_multi_info_read(multi, &queued);
  const CURLcode code = message == nullptr ? CURLE_ABORTED_BY_CALLBACK : message->data.result;
  curl_multi_remove_handle(multi, easy_.get());
  if (ended) return {};
  if (code == CURLE_PEER_FAILED_VERIFICATION) {
    return Fail(
        ErrorCode::kUnavailable,
        "its certificate has expired, is for another name, or is from an authority that is not trusted "
        "here; a CA file can name that authority");
  }
  if (code == CURLE_WRITE_ERROR) return Invalid("its answer is over {}", FormatBytes(kLargestResponse));
  if (code != CURLE_OK) return Fail(ErrorCode::kUnavailable, "{}", curl_easy_strerror(code));
  return {};
}

}  // namespace fleetlens
