// What the host collectors' tests share.
#pragma once

#include <algorithm>

#include "collect/host/kinds.h"
#include "collect/testing.h"

namespace fleetlens {

// The collector of that name, on a tree of its own.
class Host {
 public:
  explicit Host(std::string_view name, std::string_view proc_file = "") : file_(JoinPath("proc", proc_file)) {
    const std::vector<CollectorKind> kinds = HostCollectorKinds();
    collector_ = std::ranges::find(kinds, name, &CollectorKind::name)->make(RootsIn(folder_), buffer_);
  }

  const TempFolder& tree() const { return folder_; }

  Collected Collect(double seconds = 0) { return CollectFrom(*collector_, At(seconds)); }

  // Collects with this in `proc_file`.
  Collected Read(std::string_view content) {
    folder_.Write(file_, content);
    return Collect();
  }

 private:
  TempFolder folder_;
  ReadBuffer buffer_;
  std::string file_;
  std::unique_ptr<Collector> collector_;
};

}  // namespace fleetlens
