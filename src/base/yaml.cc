#include "base/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "base/bytes.h"

namespace fleetlens {
namespace {

// These hold for the text, and again for the tree: aliases can make that endless, or enormous, from a few
// lines.
constexpr int kDeepest = 32;
constexpr int kMostNodes = 100'000;
constexpr int64_t kLargestYaml = 4 * kMiB;

std::string TooMuch() {
  return fmt::format("it nests or repeats too much; there may be {} levels, {} values and {} of text",
                     kDeepest, kMostNodes, FormatBytes(kLargestYaml));
}

// Follows a parse that builds nothing, and throws where the library would exhaust the stack or the memory.
class Scout final : public YAML::EventHandler {
 public:
  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a comma outside brackets, the library finds empty documents for ever.
    if (std::exchange(document_at_, mark.pos) == mark.pos)
      throw YAML::ParserException(mark, "nothing can start with this character; put it in quotes");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t) override { Count(mark); }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t) override { Count(mark); }
  void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t, const std::string&) override {
    Count(mark);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t,
                       YAML::EmitterStyle::value) override {
    Enter(mark);
  }
  void OnSequenceEnd() override { --depth_; }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t,
                  YAML::EmitterStyle::value) override {
    Enter(mark);
  }
  void OnMapEnd() override { --depth_; }

 private:
  void Enter(const YAML::Mark& mark) {
    ++depth_;
    Count(mark);
  }
  void Count(const YAML::Mark& mark) {
    if (depth_ > kDeepest || ++nodes_ > kMostNodes) throw YAML::ParserException(mark, TooMuch());
  }

  int document_at_ = -1;
  int depth_ = 0;
  int nodes_ = 0;
};

// Throws what the library throws.
std::vector<YAML::Node> LoadDocuments(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  for (Scout scout; parser.HandleNextDocument(scout);) {
  }
  std::vector<YAML::Node> documents;
  for (const YAML::Node& document : YAML::LoadAll(text)) {
    if (!document.IsNull()) documents.push_back(document);
  }
  return documents;
}

struct TreeSize {
  int nodes = 0;
  int64_t bytes = 0;
};

Result<YamlNode> Convert(const YAML::Node& source, int depth, TreeSize& size) {
  YamlNode node{.line = source.Mark().line + 1};
  size.bytes += std::ssize(source.Scalar());
  if (depth > kDeepest || ++size.nodes > kMostNodes || size.bytes > kLargestYaml)
    return Invalid("line {}: {}", node.line, TooMuch());
  if (source.IsScalar()) {
    node.kind = YamlNode::Kind::kScalar;
    node.text = source.Scalar();
  } else if (source.IsSequence()) {
    node.kind = YamlNode::Kind::kList;
    for (const YAML::Node& item : source) {
      ASSIGN_OR_RETURN(node.children.emplace_back(), Convert(item, depth + 1, size));
    }
  } else if (source.IsMap()) {
    node.kind = YamlNode::Kind::kMap;
    std::map<std::string, int> lines;
    for (const auto& entry : source) {
      size.bytes += std::ssize(entry.first.Scalar());
      ASSIGN_OR_RETURN(YamlNode child, Convert(entry.second, depth + 1, size));
      child.key = entry.first.Scalar();
      child.line = entry.first.Mark().line + 1;
      if (const auto [earlier, is_new] = lines.emplace(child.key, child.line); !is_new) {
        return Invalid("line {}: '{}' is already set on line {}; keep one", child.line, child.key,
                       earlier->second);
      }
      node.children.push_back(std::move(child));
    }
  }
  return node;
}

}  // namespace

Result<YamlNode> ParseYaml(std::string_view text) {
  // The library scans all that is in brackets before the scout hears of any of it.
  const auto starts_value = [](char c) { return c == '[' || c == '{' || c == ','; };
  if (std::ssize(text) > kLargestYaml || std::ranges::count_if(text, starts_value) > kMostNodes)
    return Invalid("line 1: {}", TooMuch());
  try {
    const std::vector<YAML::Node> documents = LoadDocuments(std::string(text));
    if (documents.empty()) return YamlNode{};
    if (documents.size() > 1) {
      return Invalid("line {}: a second document starts here; remove the '---'",
                     documents[1].Mark().line + 1);
    }
    TreeSize size;
    return Convert(documents.front(), 0, size);
  } catch (const YAML::Exception& error) {
    const bool tabs = text.contains("\n\t");
    return Invalid("line {}: {}{}", error.mark.line + 1, error.msg,
                   tabs ? "; indent with spaces, not tabs" : "");
  }
}

}  // namespace fleetlens
