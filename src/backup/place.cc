#include "backup/place.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "aws/s3.h"
#include "aws/s3_url.h"
#include "backup/archive.h"

namespace fleetlens::backup {
namespace {

constexpr Duration kPartTimeout = 5min;

class FilePlace final : public Place {
 public:
  explicit FilePlace(std::string path) : Place(std::move(path)) {}

  Result<std::optional<Source>> Read(const std::stop_token& /*stop*/) override {
    ASSIGN_OR_RETURN(const bool exists, Exists());
    if (!exists) return std::nullopt;
    ASSIGN_OR_RETURN(UniqueFd fd, OpenFile(location(), O_RDONLY));
    return FileSource(std::move(fd), location());
  }

  Status Replace(const Fill& fill, const std::string& /*data_folder*/,
                 const std::stop_token& /*stop*/) override {
    RETURN_IF_ERROR(Exists());
    ASSIGN_OR_RETURN(const Scratch scratch, Scratch::Create(location()));
    const std::string partial = scratch.Path("archive");
    ASSIGN_OR_RETURN(const UniqueFd fd, OpenFile(partial, O_WRONLY | O_CREAT | O_EXCL));
    RETURN_IF_ERROR(
        fill([&](std::string_view bytes) { return WriteAll(fd.get(), bytes, partial); }, scratch));
    if (fsync(fd.get()) != 0) return SystemError("sync", partial);
    if (rename(partial.c_str(), location().c_str()) != 0) return SystemError("replace", location());
    return SyncFolder(std::string(ParentPath(location())));
  }

 private:
  // A missing folder may be a disk that is not mounted, so it says nothing of the file.
  Result<bool> Exists() const {
    struct stat file{};
    if (stat(location().c_str(), &file) == 0) {
      if (S_ISREG(file.st_mode)) return true;
      return Fail(ErrorCode::kFailed, "{} is not a plain file; name one like fleetlens.tar.gz", location());
    }
    if (errno != ENOENT) return SystemError("look at", location());
    const std::string folder(ParentPath(location()));
    if (PathExists(folder)) return false;
    return Fail(ErrorCode::kFailed, "there is no folder {}; make it, or mount its disk", folder);
  }
};

class S3Place final : public Place {
 public:
  S3Place(std::string uri, std::unique_ptr<aws::Client> client)
      : Place(std::move(uri)), client_(std::move(client)) {}

  Result<std::optional<Source>> Read(const std::stop_token& stop) override {
    ASSIGN_OR_RETURN(std::optional<aws::Download> download, aws::Download::Start(*client_, location(), stop));
    if (!download) return std::nullopt;
    return Source([download = *std::move(download), stop]() mutable { return download.Next(stop); });
  }

  Status Replace(const Fill& fill, const std::string& data_folder, const std::stop_token& stop) override {
    ASSIGN_OR_RETURN(const Scratch scratch, Scratch::Create(JoinPath(data_folder, "backup")));
    aws::Upload upload(*client_, location());
    RETURN_IF_ERROR(fill([&](std::string_view bytes) { return upload.Write(bytes, stop); }, scratch));
    return upload.Complete(stop);
  }

 private:
  std::unique_ptr<aws::Client> client_;
};

}  // namespace

Result<std::unique_ptr<Place>> Place::At(std::string location, aws::ClientOptions aws) {
  if (!IsInS3(location)) {
    if (location.contains("://")) return Invalid("'{}' is neither a path nor like s3://bucket/key", location);
    return std::make_unique<FilePlace>(std::move(location));
  }
  aws.timeout = kPartTimeout;
  auto client = aws::Client::Create(std::move(aws));
  if (!client) return Invalid("{}: {}", location, client.error().message);
  RETURN_IF_ERROR(aws::ObjectUrl(location, (*client)->Endpoint(aws::kS3), (*client)->region()));
  return std::make_unique<S3Place>(std::move(location), *std::move(client));
}

}  // namespace fleetlens::backup
