#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "collect/collector.h"
#include "collect/kernel_file.h"

namespace fleetlens {

// A collector that needs only the kernel's trees, and how to make it. The buffer must outlive it.
struct CollectorKind {
  std::string_view name;
  std::function<std::unique_ptr<Collector>(const Roots&, ReadBuffer&)> make;
  bool on_by_default = true;
};

}  // namespace fleetlens
