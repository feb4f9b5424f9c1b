#include "base/json_limits.h"

#include <vector>

namespace fleetlens {
namespace {

// The place of the quote that ends the string which starts at `start`, or else past the text.
size_t EndOfString(std::string_view text, size_t start) {
  size_t i = start + 1;
  while (i < text.size() && text[i] != '"') i += text[i] == '\\' ? 2 : 1;
  return i;
}

}  // namespace

Status CheckJsonLimits(std::string_view text, const JsonLimits& limits) {
  std::vector<int64_t> members;  // Of each list or object that is open.
  int64_t values = 0;            // Each but the first follows a bracket or a comma.
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') i = EndOfString(text, i);
    if (c == '{' || c == '[') members.push_back(0);
    if (members.empty()) continue;
    if (std::ssize(members) > limits.deepest)
      return Invalid("the JSON is nested over {} levels deep", limits.deepest);
    if ((c == '{' || c == '[' || c == ',') && ++values > limits.most_values)
      return Invalid("the JSON has over {} values", limits.most_values);
    if (c == ':' && ++members.back() > limits.most_members)
      return Invalid("the JSON has an object of over {} members", limits.most_members);
    if (c == '}' || c == ']') members.pop_back();
  }
  return {};
}

}  // namespace fleetlens
