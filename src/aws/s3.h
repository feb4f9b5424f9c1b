// Objects in S3: small ones read and written whole, and large ones in parts.
#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "aws/client.h"

namespace fleetlens::aws {

struct S3Object {
  std::string body;
  std::string etag;
};

// `uri` is like "s3://bucket/folder/file". Nothing if the bucket has no such key.
Result<std::optional<S3Object>> GetObject(Client& client, std::string_view uri,
                                          const std::stop_token& stop = {});

// Replaces the object only while its tag is still `etag`; kInUse if someone has changed it since.
Status ReplaceObject(Client& client, std::string_view uri, std::string_view body, std::string_view etag,
                     const std::stop_token& stop = {});

// Reads an object of any size, a range at a time. It fails if the object is replaced meanwhile.
class Download {
 public:
  // Fetches a small first range. Nothing if the bucket has no such key.
  static Result<std::optional<Download>> Start(Client& client, std::string uri, const std::stop_token& stop);

  // The next bytes; none at the end.
  Result<std::string> Next(const std::stop_token& stop);

 private:
  Download(Client& client, std::string uri) : client_(&client), uri_(std::move(uri)) {}
  Answer<void> Fetch(int64_t count, const std::stop_token& stop);

  Client* client_;
  std::string uri_;
  std::string etag_;
  int64_t size_ = 0;
  int64_t fetched_ = 0;
  std::string unread_;
};

// Writes an object of any size, holding one part in memory. What was at the key stays until Complete has
// succeeded. Without that, the parts are deleted at the end.
class Upload {
 public:
  Upload(Client& client, std::string uri) : client_(client), uri_(std::move(uri)) {}
  Upload(const Upload&) = delete;
  Upload& operator=(const Upload&) = delete;
  ~Upload();

  Status Write(std::string_view bytes, const std::stop_token& stop);
  Status Complete(const std::stop_token& stop);

 private:
  Result<HttpResponse> Put(std::string method, const NameValuePairs& query, std::string body,
                           const std::stop_token& stop);
  Status SendPart(const std::stop_token& stop);

  Client& client_;
  std::string uri_;
  std::string id_;  // Empty unless S3 has an upload under way.
  std::vector<std::string> etags_;
  std::string part_;
};

}  // namespace fleetlens::aws
