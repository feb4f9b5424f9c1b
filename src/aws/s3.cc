#include "aws/s3.h"

#include <thread>
#include <utility>

#include "aws/s3_url.h"
#include "base/bytes.h"
#include "base/periodic.h"
#include "base/text.h"
#include "net/secrets.h"

namespace fleetlens::aws {
namespace {

constexpr Operation kGet{kS3, "GetObject"};
constexpr Operation kPut{kS3, "PutObject"};  // Also IAM's name for each step of an upload in parts.
constexpr Operation kAbort{kS3, "AbortMultipartUpload"};

constexpr int64_t kFirstRangeBytes = 64 * kKiB;
constexpr int64_t kPartBytes = 8 * kMiB;
constexpr size_t kPartsOfOneSize = 2000;  // S3 takes 10,000, so the later ones are larger.
constexpr Duration kAbortPatience = 5s;

constexpr std::string_view kRightsToRead =
    "it takes s3:GetObject and s3:ListBucket, since without the latter S3 denies access even to a file that "
    "does not exist";

// The request's target is its query, if it has one. libcurl 7 signs that as it is, so it must be sorted.
Answer<HttpResponse> Send(Client& client, const Operation& operation, std::string_view uri,
                          HttpRequest request, const std::stop_token& stop) {
  const Result<std::string> url = ObjectUrl(uri, client.Endpoint(kS3), client.region());
  if (!url) return std::unexpected(Fault{url.error()});
  request.target = request.target.empty() ? *url : *url + "?" + request.target;
  request.headers.emplace_back("x-amz-content-sha256", Sha256Hex(request.body));
  return client.Send(operation, request, stop);
}

std::unexpected<Error> Explain(std::string_view action, std::string_view uri, Fault fault,
                               std::string_view rights) {
  if (fault.http_status == 403 && (fault.aws_code == "AccessDenied" || fault.aws_code.empty()))
    fault.message += fmt::format("; {}", rights);
  if (fault.aws_code == "PermanentRedirect") fault.message += "; the bucket must be in the cluster's region";
  return Wrap(fmt::format("cannot {} {}", action, uri), fault);
}

}  // namespace

Result<std::optional<S3Object>> GetObject(Client& client, std::string_view uri, const std::stop_token& stop) {
  Answer<HttpResponse> response = Send(client, kGet, uri, {}, stop);
  if (response) return S3Object{std::move(response->body), std::string(FindValue(response->headers, "etag"))};
  if (response.error().aws_code == "NoSuchKey") return std::nullopt;
  return Explain("read", uri, response.error(), kRightsToRead);
}

Status ReplaceObject(Client& client, std::string_view uri, std::string_view body, std::string_view etag,
                     const std::stop_token& stop) {
  // libcurl drops an empty header, and the condition with it.
  if (etag.empty())
    return Invalid("S3 gave {} no ETag, so it cannot be replaced safely; edit it yourself", uri);
  const char* type = uri.ends_with(".json") ? "application/json" : "application/octet-stream";
  const Answer<HttpResponse> response =
      Send(client, kPut, uri,
           {.method = "PUT",
            .headers = {{"content-type", type}, {"if-match", std::string(etag)}},
            .body = std::string(body)},
           stop);
  if (response) return {};
  const Fault& fault = response.error();
  if (fault.http_status != 412 && fault.http_status != 409 && fault.aws_code != "NoSuchKey")
    return Explain("write", uri, fault, "it takes s3:PutObject and s3:GetObject");

  // The change may be our own, from an attempt whose answer was lost.
  const Result<std::optional<S3Object>> found = GetObject(client, uri, stop);
  if (found && *found && (*found)->body == body) return {};
  return Fail(ErrorCode::kInUse, "someone changed {} after it was read; try again", uri);
}

Result<std::optional<Download>> Download::Start(Client& client, std::string uri,
                                                const std::stop_token& stop) {
  Download download(client, std::move(uri));
  const Answer<void> fetched = download.Fetch(kFirstRangeBytes, stop);
  if (fetched || fetched.error().aws_code == "InvalidRange")
    return download;  // An empty object has no range.
  if (fetched.error().aws_code == "NoSuchKey") return std::nullopt;
  return Explain("read", download.uri_, fetched.error(), kRightsToRead);
}

Result<std::string> Download::Next(const std::stop_token& stop) {
  if (unread_.empty() && fetched_ < size_) {
    const Answer<void> fetched = Fetch(kPartBytes, stop);
    if (!fetched && fetched.error().http_status == 412)
      return Fail(ErrorCode::kUnavailable, "{} was replaced while it was read; try again", uri_);
    if (!fetched) return Explain("read", uri_, fetched.error(), kRightsToRead);
    if (unread_.empty())
      return Fail(ErrorCode::kUnavailable, "S3 gave no more of {} after {} bytes; try again", uri_, fetched_);
  }
  return std::exchange(unread_, {});
}

Answer<void> Download::Fetch(int64_t count, const std::stop_token& stop) {
  HttpRequest request{.headers = {{"range", fmt::format("bytes={}-{}", fetched_, fetched_ + count - 1)}}};
  if (!etag_.empty()) request.headers.emplace_back("if-match", etag_);
  ASSIGN_OR_RETURN(HttpResponse response, Send(*client_, kGet, uri_, std::move(request), stop));
  etag_ = FindValue(response.headers, "etag");
  unread_ = std::move(response.body);
  fetched_ += std::ssize(unread_);
  // Like "bytes 0-99/1234". Without it, this was the whole object.
  size_ =
      ParseNumber<int64_t>(Cut(FindValue(response.headers, "content-range"), "/").second).value_or(fetched_);
  return {};
}

Upload::~Upload() {
  if (id_.empty()) return;
  // S3 bills the parts until they are deleted, so this is tried even after a stop, though not for long.
  std::stop_source give_up;
  const std::jthread timer([&](const std::stop_token& done) {
    if (SleepFor(kAbortPatience, done)) give_up.request_stop();
  });
  (void)Send(client_, kAbort, uri_, {.method = "DELETE", .target = FormatQuery({{"uploadId", id_}})},
             give_up.get_token());
}

Status Upload::Write(std::string_view bytes, const std::stop_token& stop) {
  // Before the bytes are added, so that the last part is never empty.
  if (!bytes.empty() && std::ssize(part_) >= kPartBytes << (etags_.size() / kPartsOfOneSize))
    RETURN_IF_ERROR(SendPart(stop));
  part_ += bytes;
  return {};
}

Status Upload::Complete(const std::stop_token& stop) {
  RETURN_IF_ERROR(SendPart(stop));
  std::string parts;
  for (size_t index = 0; index < etags_.size(); ++index)
    parts += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", index + 1, etags_[index]);
  ASSIGN_OR_RETURN(const HttpResponse response,
                   Put("POST", {{"uploadId", id_}},
                       fmt::format("<CompleteMultipartUpload>{}</CompleteMultipartUpload>", parts), stop));
  // S3 sends its 200 before it knows the outcome.
  if (XmlText(response.body, "ETag").empty()) {
    return Fail(ErrorCode::kUnavailable, "S3 did not put the parts of {} together ({}); try again", uri_,
                XmlText(response.body, "Code"));
  }
  id_.clear();
  return {};
}

Result<HttpResponse> Upload::Put(std::string method, const NameValuePairs& query, std::string body,
                                 const std::stop_token& stop) {
  Answer<HttpResponse> response = Send(client_, kPut, uri_,
                                       {.method = std::move(method),
                                        .target = FormatQuery(query),
                                        .headers = {{"content-type", "application/octet-stream"}},
                                        .body = std::move(body)},
                                       stop);
  if (response) return *std::move(response);
  return Explain("write", uri_, response.error(), "'fleetlens generate iam' writes the policy");
}

Status Upload::SendPart(const std::stop_token& stop) {
  if (id_.empty()) {
    ASSIGN_OR_RETURN(const HttpResponse begun, Put("POST", {{"uploads", ""}}, "", stop));
    id_ = XmlText(begun.body, "UploadId");
    if (id_.empty()) return Fail(ErrorCode::kFailed, "S3 began no upload of {}; check the endpoint", uri_);
  }
  const NameValuePairs query = {{"partNumber", std::to_string(etags_.size() + 1)}, {"uploadId", id_}};
  ASSIGN_OR_RETURN(const HttpResponse response, Put("PUT", query, std::exchange(part_, {}), stop));
  etags_.emplace_back(FindValue(response.headers, "etag"));
  return {};
}

}  // namespace fleetlens::aws
