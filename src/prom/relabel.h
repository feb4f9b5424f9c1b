// The `keep` and `drop` rules of Prometheus's relabelling.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "prom/metric_set.h"

namespace fleetlens {

struct RelabelConfig {
  bool keep = true;  // Otherwise it drops.
  std::vector<std::string> source_labels;
  std::string separator = ";";
  std::string regex = "(.*)";
};

// Thread-safe.
class RelabelRule {
 public:
  static Result<RelabelRule> Compile(RelabelConfig config);

  // The expression must match all of the joined values, in which an absent label is empty.
  bool Passes(std::span<const Label> labels) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace fleetlens
