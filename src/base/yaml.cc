#include "base/yaml.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>

namespace fleetlens {
namespace {

// Aliases can make a tree endless, or enormous, from a few lines.
constexpr int kDeepest = 32;
constexpr int kMostNodes = 100'000;

Result<YamlNode> Convert(const YAML::Node& source, int depth, int& count) {
  YamlNode node{.line = source.Mark().line + 1};
  if (depth > kDeepest || ++count > kMostNodes)
    return Invalid("line {}: it nests or repeats too much", node.line);
  if (source.IsScalar()) {
    node.kind = YamlNode::Kind::kScalar;
    node.text = source.Scalar();
  } else if (source.IsSequence()) {
    node.kind = YamlNode::Kind::kList;
    for (const YAML::Node& item : source) {
      ASSIGN_OR_RETURN(node.children.emplace_back(), Convert(item, depth + 1, count));
    }
  } else if (source.IsMap()) {
    node.kind = YamlNode::Kind::kMap;
    for (const auto& entry : source) {
      ASSIGN_OR_RETURN(YamlNode child, Convert(entry.second, depth + 1, count));
      child.key = entry.first.Scalar();
      child.line = entry.first.Mark().line + 1;
      const auto earlier = std::ranges::find(node.children, child.key, &YamlNode::key);
      if (earlier != node.children.end()) {
        return Invalid("line {}: '{}' is already set on line {}; keep one", child.line, child.key,
                       earlier->line);
      }
      node.children.push_back(std::move(child));
    }
  }
  return node;
}

}  // namespace

Result<YamlNode> ParseYaml(std::string_view text) {
  try {
    std::vector<YAML::Node> documents;
    for (const YAML::Node& document : YAML::LoadAll(std::string(text))) {
      if (!document.IsNull()) documents.push_back(document);
    }
    if (documents.empty()) return YamlNode{};
    if (documents.size() > 1) {
      return Invalid("line {}: a second document starts here; remove the '---'",
                     documents[1].Mark().line + 1);
    }
    int count = 0;
    return Convert(documents.front(), 0, count);
  } catch (const YAML::Exception& error) {
    const bool tabs = text.contains("\n\t");
    return Invalid("line {}: {}{}", error.mark.line + 1, error.msg,
                   tabs ? "; indent with spaces, not tabs" : "");
  }
}

}  // namespace fleetlens
