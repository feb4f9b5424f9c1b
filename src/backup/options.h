#pragma once

#include <string>

#include "aws/client.h"
#include "base/time.h"

namespace fleetlens::backup {

struct DailyOptions {
  std::string folder;  // A path, or like s3://bucket/folder. Empty for no backups.
  Duration interval = 24h;
  bool restore = true;
  aws::ClientOptions aws;
};

}  // namespace fleetlens::backup
