// Usage as the ledger stores it. Totals and peaks are exact; a timeline's cells are rounded to a
// thousandth of its highest. docs/storage.md has the format.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "model/usage.h"

namespace fleetlens {

std::string EncodeUsage(const Usage& usage);
Result<Usage> DecodeUsage(std::string_view encoded);

}  // namespace fleetlens
