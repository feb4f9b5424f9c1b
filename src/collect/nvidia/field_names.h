// The names that a counters file may use, from all releases of DCGM.
#pragma once

#include <optional>
#include <string_view>

#include "collect/nvidia/fields.h"

namespace fleetlens {

struct NamedField {
  const GpuField* field = nullptr;  // Null for a field of DCGM's that we do not read.
  double scale = 1;                 // From the field's unit to the name's.
};

// Nothing if DCGM has no field of that name.
std::optional<NamedField> ResolveFieldName(std::string_view name);

std::string_view NearestFieldName(std::string_view name);

}  // namespace fleetlens
