#include "net/token_file.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"

namespace fleetlens {

Result<std::vector<std::string>> ReadTokenFile(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string content, ReadTextFile(path));
  std::vector<std::string> tokens;
  std::string_view rest = content;
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view line = Trim(TakeLine(rest));
    if (line.empty() || line.starts_with('#')) continue;
    if (!std::ranges::all_of(line, [](char c) { return c > ' ' && c <= '~'; })) {
      return Invalid("{}: line {} is not a token; a token is one word of ASCII on a line of its own", path,
                     number);
    }
    tokens.emplace_back(line);
  }
  if (tokens.empty()) return Invalid("{} holds no token; copy one from the server's data folder", path);
  return tokens;
}

}  // namespace fleetlens
