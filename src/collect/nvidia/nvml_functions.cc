#include "collect/nvidia/nvml_functions.h"

#include <dlfcn.h>

#include "collect/nvidia/driver_root.h"

namespace fleetlens::nvml {
namespace {

using enum Code;

void* library = nullptr;

}  // namespace

Status Load(const std::string& driver_root) {
  // By its path, since a search path would bring that root's C library along.
  const std::optional<std::string> below = driver_root.empty() ? std::nullopt : FindNvmlBelow(driver_root);
  library = dlopen(below ? below->c_str() : kNvmlLibrary, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr && !below && !driver_root.empty()) {
    return Fail(ErrorCode::kNotFound,
                "cannot load NVML: {}, nor is it in a library folder below {}; check --nvidia-driver-root",
                dlerror(), driver_root);
  }
  if (library == nullptr) return Fail(ErrorCode::kNotFound, "cannot load NVML: {}", dlerror());
  if (const Code code = kInit(); code != kSuccess) return Failure("initialise NVML", code);
  return {};
}

std::unexpected<Error> Failure(std::string_view action, Code code) {
  const auto fail = [&](ErrorCode kind, std::string_view reason) {
    return Fail(kind, "cannot {}: {} (NVML code {})", action, reason, std::to_underlying(code));
  };
  switch (code) {
    case kDriverNotLoaded: return fail(ErrorCode::kNotFound, "NVIDIA's driver is not loaded");
    case kNoPermission: return fail(ErrorCode::kDenied, "no permission to use /dev/nvidia*");
    case kGpuLost: return fail(ErrorCode::kFailed, "the GPU has fallen off the bus");
    case kResetRequired: return fail(ErrorCode::kFailed, "the GPU needs a reset");
    case kDriverMismatch:
      return fail(ErrorCode::kFailed, "the library and the loaded driver differ in version");
    default: return fail(ErrorCode::kFailed, "the call failed");
  }
}

void* FindSymbol(const char* symbol) { return library == nullptr ? nullptr : dlsym(library, symbol); }

}  // namespace fleetlens::nvml
