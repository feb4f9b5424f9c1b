#include "base/version.h"

namespace fleetlens {

std::string_view Version() { return FLEETLENS_VERSION; }

}  // namespace fleetlens
