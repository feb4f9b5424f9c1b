#include "prom/relabel.h"

#include <re2/re2.h>

#include <algorithm>

namespace fleetlens {

struct RelabelRule::Compiled {
  Compiled(RelabelConfig given, const RE2::Options& options)
      : config(std::move(given)), regex(config.regex, options) {}

  RelabelConfig config;
  RE2 regex;
};

Result<RelabelRule> RelabelRule::Compile(RelabelConfig config) {
  RE2::Options options(RE2::Quiet);
  options.set_dot_nl(true);  // As in Prometheus 3.
  RelabelRule rule;
  rule.compiled_ = std::make_shared<const Compiled>(std::move(config), options);
  const RE2& regex = rule.compiled_->regex;
  if (!regex.ok()) return Invalid("'{}' is not a regular expression: {}", regex.pattern(), regex.error());
  return rule;
}

bool RelabelRule::Passes(std::span<const Label> labels) const {
  const RelabelConfig& config = compiled_->config;
  thread_local std::string joined;
  joined.clear();
  for (const std::string& name : config.source_labels) {
    if (&name != config.source_labels.data()) joined += config.separator;
    const auto label = std::ranges::find(labels, name, &Label::name);
    if (label != labels.end()) joined += label->value;
  }
  return RE2::FullMatch(joined, compiled_->regex) == config.keep;
}

}  // namespace fleetlens
