#include "history/import.h"

#include "server/api/handlers.h"
#include "server/api/json.h"

namespace fleetlens {

Result<HttpResponse> PostImport(const Call& call) {
  RETURN_IF_ERROR(CheckJsonLimits(call.request.body, kBodyLimits));
  ASSIGN_OR_RETURN(ImportBatch batch, DecodeImportBatch(call.request.body));
  auto outcome =
      Import(std::move(batch), call.scheduler.cluster, call.services.ledger, call.services.series, call.now);
  // What was sent has passed, so a damaged ledger must not look like its fault.
  if (!outcome) return Fail(ErrorCode::kFailed, "{}", outcome.error().message);
  const ImportCounts& runs = outcome->runs;
  return JsonReply({
      {"runs",
       {{"added", runs.added},
        {"updated", runs.updated},
        {"unchanged", runs.unchanged},
        {"shifted", runs.shifted}}},
      {"clues", {{"added", outcome->clues_added}, {"unchanged", outcome->clues_unchanged}}},
      {"zone_hints",
       ToArray(outcome->zone_hints,
               [](const ZoneHint& hint) {
                 return Json{{"time", FormatRfc3339(Time(hint.written.time_since_epoch() - hint.utc_offset))},
                             {"utc_offset_seconds", hint.utc_offset / 1s}};
               })},
      {"cluster", ToJson(outcome->cluster)},
      {"other_clusters", ToArray(outcome->other_clusters,
                                 [&](const auto& other) {
                                   return Json{{"name", other.first},
                                               {"runs", other.second},
                                               {"left_out", outcome->other_clusters_left_out}};
                                 })},
  });
}

}  // namespace fleetlens
