#include "cli/config/backup_settings.h"

#include "aws/s3_url.h"
#include "backup/place.h"

namespace fleetlens {
namespace {

Result<std::string> ParseBackupFolder(std::string_view text) {
  if (text.contains("://") && !aws::ObjectUrl(backup::DailyFileIn(text), "", ""))
    return Invalid("'{}' is neither a path nor like s3://bucket/folder", text);
  return ParseText(text);
}

Result<Duration> ParseBackupInterval(std::string_view text) {
  ASSIGN_OR_RETURN(const Duration interval, ParseDuration(text));
  if (interval < 1s || interval > 24h * 30) return Invalid("'{}' is not between 1s and 30d", text);
  return interval;
}

}  // namespace

std::vector<Setting> BackupSettings(backup::DailyOptions& backups) {
  return {
      ScalarSetting({"backup-to", "DIR", "Back the ledger up to this folder, or to s3://bucket/folder"},
                    backups.folder, ParseBackupFolder),
      ScalarSetting({"backup-interval", "TIME", "How often (default 24h)"}, backups.interval,
                    ParseBackupInterval),
      ScalarSetting({"backup-restore", "BOOL", "Restore that backup if --data has no ledger (default true)"},
                    backups.restore, ParseSwitch),
  };
}

}  // namespace fleetlens
