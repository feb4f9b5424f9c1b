// What a config asks of AWS, for `generate iam` and `doctor` alike.
#pragma once

#include "server/server.h"
#include "setup/iam_policy.h"

namespace fleetlens {

// What a server with these settings asks of AWS. The last of `clusters` is the one that it would scale.
setup::AwsUse AwsUseOfServer(const ServerOptions& server);

}  // namespace fleetlens
