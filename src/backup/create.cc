#include "backup/create.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "base/bytes.h"
#include "base/periodic.h"

namespace fleetlens::backup {
namespace {

constexpr Duration kLockPoll = 100ms;
constexpr int64_t kRoomForServer = 64 * kMiB;
constexpr std::string_view kTokenSuffix = ".token";

// The folder itself is locked, since a lock file that root had made would shut the server out.
Result<UniqueFd> AwaitTurn(const std::string& data_folder, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(UniqueFd folder, OpenFile(data_folder, O_RDONLY | O_DIRECTORY));
  while (flock(folder.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return SystemError("lock", data_folder);
    if (!SleepFor(kLockPoll, stop)) return Interrupted();
  }
  return folder;
}

// The install script links to tokens that must stay off a shared volume, which is where backups go. Nor may
// root copy whatever the server's user points to.
bool IsLinkedToken(const std::string& path) {
  std::error_code unknown;
  return path.ends_with(kTokenSuffix) && std::filesystem::is_symlink(path, unknown);
}

// A file as it was when it was opened, even if it has since grown or been removed.
struct Pinned {
  Entry entry;
  Source content;
};

Result<Pinned> Pin(const std::string& path, std::string name) {
  ASSIGN_OR_RETURN(UniqueFd fd, OpenFile(path, O_RDONLY | O_NOFOLLOW));
  struct stat file{};
  if (fstat(fd.get(), &file) != 0) return SystemError("look at", path);
  return Pinned{{std::move(name), file.st_size}, FileSource(std::move(fd), path)};
}

class Copier {
 public:
  Copier(const CreateOptions& options, Place& place, const Scratch& scratch, const Sink& sink, Time now,
         const std::stop_token& stop)
      : options_(options),
        place_(place),
        scratch_(scratch),
        copy_(scratch.Path("copy.db")),
        archive_(sink, now),
        now_(now),
        stop_(stop) {}

  // A checkpoint writes to the ledger, then to the chunks, and then removes the log. Reading the log first
  // and the chunks last therefore meets each sample at least once, and the store ignores repeats.
  Result<Created> Run() && {
    const bool everything = options_.scope == Scope::kEverything;
    std::vector<Pinned> files;
    if (everything) RETURN_IF_ERROR(PinAll("series/log/", ".log", files));
    if (everything) RETURN_IF_ERROR(PinAll("", kTokenSuffix, files));
    RETURN_IF_ERROR(PinAll("scale/", ".journal", files));
    RETURN_IF_ERROR(AddLedger());
    for (const Pinned& file : std::exchange(files, {})) RETURN_IF_ERROR(Add(file, Packing::kCompressed));
    if (everything) RETURN_IF_ERROR(AddChunkFiles());
    RETURN_IF_ERROR(archive_.Finish());
    return std::move(created_);
  }

 private:
  std::string PathOf(std::string_view name) const { return JoinPath(options_.data_folder, name); }

  // Relative to the data folder. `folder` is empty, or ends in a slash.
  Result<std::vector<std::string>> List(const std::string& folder, std::string_view suffix) const {
    auto names = ListFolder(PathOf(folder));
    if (!names && names.error().code == ErrorCode::kNotFound) return std::vector<std::string>();
    if (!names) return names;
    std::erase_if(*names, [&](const std::string& name) { return !name.ends_with(suffix); });
    for (std::string& name : *names) name.insert(0, folder);
    return names;
  }

  Status PinAll(const std::string& folder, std::string_view suffix, std::vector<Pinned>& files) const {
    ASSIGN_OR_RETURN(const auto names, List(folder, suffix));
    for (const std::string& name : names) {
      if (IsLinkedToken(PathOf(name))) continue;
      Result<Pinned> file = Pin(PathOf(name), name);
      if (!file && file.error().code == ErrorCode::kNotFound) continue;  // A checkpoint has taken it.
      ASSIGN_OR_RETURN(files.emplace_back(), std::move(file));
    }
    return {};
  }

  // A backup that filled the server's own disk would stop its ingest. A file takes room as a copy, and again
  // in the archive.
  Status CheckRoomFor(const std::string& path) const {
    struct stat data{};
    struct stat scratch{};
    struct statvfs disk{};
    if (stat(path.c_str(), &data) != 0 || stat(scratch_.path().c_str(), &scratch) != 0 ||
        data.st_dev != scratch.st_dev || statvfs(path.c_str(), &disk) != 0)
      return {};
    const int64_t size = data.st_size + FileSize(path + "-wal").value_or(0);
    const auto needed = static_cast<double>((IsInS3(place_.location()) ? 1 : 2) * size + kRoomForServer);
    const auto available = static_cast<double>(disk.f_bavail * disk.f_frsize);
    if (available >= needed) return {};
    return Fail(ErrorCode::kUnavailable,
                "copying {} needs {} on the server's own disk, which has {}; free some space, or back up to "
                "another disk",
                path, FormatBytes(needed), FormatBytes(available));
  }

  Result<Database> Snapshot(const std::string& path) const {
    RETURN_IF_ERROR(RemoveFile(copy_));
    RETURN_IF_ERROR(CheckRoomFor(path));
    return Database::Snapshot(path, copy_, stop_);
  }

  Result<Lineage> SnapshotLedger() const {
    ASSIGN_OR_RETURN(Database copy, Snapshot(PathOf(kLedgerFile)));
    RETURN_IF_ERROR(copy.CheckIntegrity(stop_));
    return LoadLineage(copy);
  }

  Status AddLedger() {
    const Result<Lineage> lineage = SnapshotLedger();
    if (!lineage && lineage.error().code == ErrorCode::kInvalid)
      return Fail(ErrorCode::kFailed, "{}; restore an earlier backup", lineage.error().message);
    RETURN_IF_ERROR(lineage);
    if (!options_.force) RETURN_IF_ERROR(CheckReplaceable(place_, *lineage, stop_));
    RETURN_IF_ERROR(WriteManifest({now_, *lineage}, archive_));
    ASSIGN_OR_RETURN(const Pinned file, Pin(copy_, std::string(kLedgerFile)));
    return Add(file, Packing::kCompressed);
  }

  Status AddChunkFiles() {
    ASSIGN_OR_RETURN(const auto names, List("series/", ".db"));
    for (const std::string& name : names) {
      if (const Result<Database> copy = Snapshot(PathOf(name)); !copy) {
        if (!PathExists(PathOf(name))) continue;  // The retention has taken it.
        if (copy.error().code != ErrorCode::kInvalid) return std::unexpected(copy.error());
        created_.left_out.push_back(copy.error().message);
        continue;
      }
      ASSIGN_OR_RETURN(const Pinned file, Pin(copy_, name));
      RETURN_IF_ERROR(Add(file, Packing::kStored));  // Chunks are compressed already.
    }
    return {};
  }

  Status Add(const Pinned& file, Packing packing) {
    ++created_.files;
    return archive_.Add(file.entry, file.content, packing);
  }

  const CreateOptions& options_;
  Place& place_;
  const Scratch& scratch_;
  const std::string copy_;  // Of one database at a time.
  ArchiveWriter archive_;
  const Time now_;
  const std::stop_token& stop_;
  Created created_;
};

}  // namespace

Result<std::optional<Manifest>> CheckReplaceable(Place& place, const Lineage& ledger,
                                                 const std::stop_token& stop) {
  ASSIGN_OR_RETURN(std::optional<Source> source, place.Read(stop));
  if (!source) return std::nullopt;
  const auto keep = [&](std::string_view why) {
    return Fail(ErrorCode::kInUse,
                "{} is not replaced, since {}; restore it, move it away, or back up elsewhere",
                place.location(), why);
  };
  ArchiveReader archive(*std::move(source));
  const Result<Manifest> manifest = ReadManifest(archive);
  if (!manifest && manifest.error().code == ErrorCode::kInvalid) return keep("it is no backup of fleetlens");
  if (!manifest) return Wrap(place.location(), manifest.error());
  if (const Status may = CheckSupersedes(ledger, *manifest); !may) return keep(may.error().message);
  return *manifest;
}

Result<Created> Create(const CreateOptions& options, Place& place, Time now, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const UniqueFd turn, AwaitTurn(options.data_folder, stop));
  // By name only: closing a descriptor of the ledger would drop the locks that SQLite has for this process.
  if (!PathExists(JoinPath(options.data_folder, kLedgerFile)))
    return Fail(ErrorCode::kFailed, "{} has no {}; name the server's folder with --data", options.data_folder,
                kLedgerFile);
  // SQLite would take it for a new one, and delete its log.
  if (const std::string ledger = JoinPath(options.data_folder, kLedgerFile); FileSize(ledger) == 0)
    return Fail(ErrorCode::kFailed, "{} is empty; restore a backup instead of making one", ledger);
  Created created;
  const auto fill = [&](const Sink& sink, const Scratch& scratch) -> Status {
    int64_t bytes = 0;
    const Sink counted = [&](std::string_view piece) -> Status {
      if (stop.stop_requested()) return Interrupted();
      bytes += std::ssize(piece);
      return sink(piece);
    };
    ASSIGN_OR_RETURN(created, Copier(options, place, scratch, counted, now, stop).Run());
    created.bytes = bytes;
    return {};
  };
  RETURN_IF_ERROR(place.Replace(fill, options.data_folder, stop));
  return created;
}

}  // namespace fleetlens::backup
