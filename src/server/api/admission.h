#pragma once

#include "net/http_admission.h"
#include "server/access/access.h"

namespace fleetlens {

// What the server's port takes on. Whoever may write samples is trusted, and nobody else may send a large
// body. `access` must outlive the result.
HttpAdmission ServerAdmission(Access& access);

}  // namespace fleetlens
