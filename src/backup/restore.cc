#include "backup/restore.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "backup/scratch.h"
#include "store/ledger/schema.h"

namespace fleetlens::backup {
namespace {

// A link counts, wherever it leads.
bool IsTaken(const std::string& path) {
  struct stat file{};
  return lstat(path.c_str(), &file) == 0;
}

Result<UniqueFd> ClaimFolder(const std::string& folder) {
  RETURN_IF_ERROR(CreateFolders(folder));
  Result<UniqueFd> lock = LockFile(JoinPath(folder, "server.lock"));
  if (!lock && lock.error().code == ErrorCode::kInUse)
    return Fail(ErrorCode::kInUse, "a server is using {}; stop it, or restore to another --data", folder);
  if (!lock) return lock;
  const std::string ledger = JoinPath(folder, kLedgerFile);
  for (const std::string& path : {ledger, ledger + "-wal", ledger + "-journal"}) {
    // SQLite would apply what is in the log of an earlier ledger to the restored one, and ruin it.
    if (path == ledger ? IsTaken(path) : FileSize(path) > 0)
      return Fail(ErrorCode::kInUse,
                  "{} exists, and is never overwritten; move {}* away, or choose another --data", path,
                  ledger);
  }
  return lock;
}

Status ExtractEntry(ArchiveReader& archive, const std::string& path, const std::stop_token& stop) {
  const std::string folder(ParentPath(path));
  RETURN_IF_ERROR(CreateFolders(folder));
  ASSIGN_OR_RETURN(const UniqueFd fd, OpenFile(path, O_WRONLY | O_CREAT | O_EXCL));
  RETURN_IF_ERROR(archive.CopyTo([&](std::string_view bytes) -> Status {
    if (stop.stop_requested()) return Interrupted();
    return WriteAll(fd.get(), bytes, path);
  }));
  if (fsync(fd.get()) != 0) return SystemError("sync", path);
  return {};
}

struct Extracted {
  Manifest manifest;
  std::vector<std::string> names;  // The ledger's is the last.
};

Result<Extracted> Extract(Source backup, const Scratch& scratch, const std::stop_token& stop) {
  ArchiveReader archive(std::move(backup));
  Extracted extracted;
  ASSIGN_OR_RETURN(extracted.manifest, ReadManifest(archive));
  while (true) {
    ASSIGN_OR_RETURN(const std::optional<Entry> entry, archive.Next());
    if (!entry) break;
    RETURN_IF_ERROR(ExtractEntry(archive, scratch.Path(entry->name), stop));
    extracted.names.push_back(entry->name);
  }
  if (std::erase(extracted.names, kLedgerFile) == 0) return Invalid("it has no {}", kLedgerFile);
  extracted.names.emplace_back(kLedgerFile);

  ASSIGN_OR_RETURN(Database ledger, Database::Open(scratch.Path(kLedgerFile), LedgerSchema(),
                                                   Database::IfMissing::kFail, Database::Scrutiny::kWhole));
  // Its migrations are in a log that stays behind. Closing would move them too, but not say if it failed.
  RETURN_IF_ERROR(ledger.Execute("PRAGMA wal_checkpoint(TRUNCATE)"));
  return extracted;
}

Status MoveIn(const std::string& from, const std::string& to) {
  const std::string folder(ParentPath(to));
  RETURN_IF_ERROR(CreateFolders(folder));
  if (rename(from.c_str(), to.c_str()) != 0) return SystemError("create", to);
  return SyncFolder(folder);
}

}  // namespace

Result<Restored> Restore(Source backup, std::string_view name, const std::string& data_folder,
                         const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const UniqueFd lock, ClaimFolder(data_folder));
  ASSIGN_OR_RETURN(const Scratch scratch, Scratch::Create(JoinPath(data_folder, "restore")));
  const Result<Extracted> extracted = Extract(std::move(backup), scratch, stop);
  if (!extracted && extracted.error().code == ErrorCode::kInvalid) {
    return Invalid("{} is damaged, or no backup of fleetlens: {}; copy it again, or restore another", name,
                   extracted.error().message);
  }
  if (!extracted) return Wrap(fmt::format("cannot restore {}", name), extracted.error());

  Restored restored{.created = extracted->manifest.created};
  for (const std::string& file : extracted->names) {
    const std::string path = JoinPath(data_folder, file);
    if (IsTaken(path)) {
      restored.kept.push_back(file);
    } else {
      RETURN_IF_ERROR(MoveIn(scratch.Path(file), path));
      ++restored.files;
    }
  }
  return restored;
}

}  // namespace fleetlens::backup
