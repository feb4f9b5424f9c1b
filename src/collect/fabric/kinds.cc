#include "collect/fabric/kinds.h"

#include "collect/fabric/fabric.h"

namespace fleetlens {

std::vector<CollectorKind> FabricCollectorKinds() {
  return {
      {"amazonefa", [](const Roots& roots, ReadBuffer&) { return MakeEfaCollector(roots); }},
      {"infiniband", [](const Roots& roots, ReadBuffer&) { return MakeInfinibandCollector(roots); }},
      {"lustre", MakeLustreCollector},
  };
}

}  // namespace fleetlens
