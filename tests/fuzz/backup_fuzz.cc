// A backup: the gzip stream, the archive and the manifest. The input is read as the file, as the archive
// within it, and as the manifest within that.
#include "backup/manifest.h"
#include "fuzz/fuzz.h"

namespace fleetlens {
namespace {

using backup::ArchiveReader;

backup::Source SourceOf(std::vector<std::string_view> pieces) {
  return [pieces = std::move(pieces), next = size_t{0}]() mutable -> Result<std::string> {
    return std::string(next < pieces.size() ? pieces[next++] : "");
  };
}

// The entries after the manifest, if all is sound.
std::optional<std::vector<std::string>> ReadBackup(std::vector<std::string_view> pieces) {
  ArchiveReader archive(SourceOf(std::move(pieces)));
  const auto manifest = backup::ReadManifest(archive);
  if (!Accepted(manifest)) return std::nullopt;
  Accepted(backup::CheckSupersedes({.ledger_id = 1, .generation = 2}, *manifest));
  std::vector<std::string> names;
  while (true) {
    const auto entry = archive.Next();
    if (!Accepted(entry)) return std::nullopt;
    if (!*entry) return names;
    const std::string& name = names.emplace_back((*entry)->name);
    Require(!name.starts_with('/') && !("/" + name + "/").contains("/../"),
            "no name leads out of the folder");
    int64_t size = 0;
    const Status copied = archive.CopyTo([&](std::string_view bytes) {
      size += std::ssize(bytes);
      return Status();
    });
    if (!Accepted(copied)) return std::nullopt;
    Require(size == (*entry)->size, "an entry has its size");
  }
}

}  // namespace

void Fuzz(std::string_view input) {
  if (input.starts_with("\x1f\x8b"))
    return Require(ReadBackup({input}) == ReadBackup(Pieces(input)), "a backup is the same in pieces");

  std::string file;
  const backup::Sink sink = [&](std::string_view bytes) {
    file += bytes;
    return Status();
  };
  if (input.starts_with('{')) {
    backup::ArchiveWriter archive(sink, kFuzzNow);
    Require(archive.Add("backup.json", std::string(input)) && archive.Finish(), "it can be archived");
  } else {
    backup::GzipWriter gzip(sink, backup::Packing::kStored);
    Require(gzip.Write(input) && gzip.Finish(), "it can be zipped");
  }
  ReadBackup({file});
}

}  // namespace fleetlens
