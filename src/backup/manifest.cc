#include "backup/manifest.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/json.h"
#include "base/json_object.h"
#include "base/text.h"
#include "base/version.h"
#include "store/ledger/ledger.h"

namespace fleetlens::backup {
namespace {

constexpr std::string_view kManifestFile = "backup.json";
constexpr std::string_view kFormat = "fleetlens backup";
constexpr int64_t kFormatVersion = 1;
constexpr int64_t kLargestManifest = 64 * kKiB;

constexpr std::string_view kIdFact = "ledger_id";
constexpr std::string_view kGenerationFact = "backup_generation";

Result<Manifest> ParseManifest(std::string_view text) {
  const Result<Document> document = Document::Parse(text);
  const Field root = document ? document->root() : Field();
  if (root["format"].Text() != kFormat) return Invalid("its {} is not ours", kManifestFile);
  if (root["version"].Number() > kFormatVersion) {
    return Fail(ErrorCode::kFailed, "it has format {}, and this fleetlens knows {}; use release {} or later",
                root["version"].Text(), kFormatVersion, root["release"].Text());
  }
  const std::optional<Time> created = root["created"].Moment();
  const auto id = ParseNumber<int64_t>(root["ledger_id"].Text());
  const auto generation = ParseNumber<int64_t>(root["generation"].Text());
  if (!created || !id || !generation) return Invalid("its {} is incomplete", kManifestFile);
  return Manifest{*created, {*id, *generation}};
}

}  // namespace

Result<Lineage> LoadLineage(Database& ledger) {
  ASSIGN_OR_RETURN(const auto id, GetFact(ledger, kIdFact));
  ASSIGN_OR_RETURN(const auto generation, GetFact(ledger, kGenerationFact));
  return Lineage{id.value_or(0), generation.value_or(0)};
}

Status EnsureLedgerId(Database& ledger) {
  return ledger.Execute("INSERT OR IGNORE INTO facts VALUES (?, random())", {kIdFact});
}

Status AdvanceGeneration(Database& ledger, Time now) {
  RETURN_IF_ERROR(EnsureLedgerId(ledger));
  ASSIGN_OR_RETURN(const Lineage lineage, LoadLineage(ledger));
  return SetFact(ledger, kGenerationFact, std::max(lineage.generation + 1, UnixMillis(now)));
}

Status WriteManifest(const Manifest& manifest, ArchiveWriter& archive) {
  return archive.Add(std::string(kManifestFile),
                     JsonObject()
                         .Add("format", kFormat)
                         .Add("version", kFormatVersion)
                         .Add("release", Version())
                         .Add("created", FormatRfc3339(manifest.created))
                         .Add("ledger_id", std::to_string(manifest.lineage.ledger_id))
                         .Add("generation", std::to_string(manifest.lineage.generation))
                         .Pretty());
}

Result<Manifest> ReadManifest(ArchiveReader& archive) {
  ASSIGN_OR_RETURN(const std::optional<Entry> entry, archive.Next());
  if (!entry || entry->name != kManifestFile || entry->size > kLargestManifest)
    return Invalid("it does not start with {}", kManifestFile);
  std::string text;
  RETURN_IF_ERROR(archive.CopyTo([&](std::string_view bytes) {
    text += bytes;
    return Status();
  }));
  return ParseManifest(text);
}

Status CheckSupersedes(const Lineage& ledger, const Manifest& backup) {
  const std::string created = FormatRfc3339(AlignDown(backup.created, 1s));
  if (ledger.ledger_id != backup.lineage.ledger_id)
    return Fail(ErrorCode::kInUse, "it is a backup of another ledger, made at {}", created);
  if (ledger.generation < backup.lineage.generation)
    return Fail(ErrorCode::kInUse, "it is a backup of a later state of this ledger, made at {}", created);
  return {};
}

}  // namespace fleetlens::backup
