#include "base/own_program.h"

#include <sys/auxv.h>

#include <cerrno>

#include "base/file.h"
#include "base/text.h"

namespace fleetlens {

std::vector<std::string> OwnProgramWith(std::string argument) {
  std::vector<std::string> words = {"/proc/self/exe"};
  // The kernel loaded no interpreter, so what it started, and what that link names, is the loader itself.
  if (getauxval(AT_BASE) == 0) {
    const std::string line = ReadFile("/proc/self/cmdline").value_or("");
    const auto given = Split(line, std::string_view("\0", 1));
    for (size_t i = 1; i < given.size() && given[i - 1] != program_invocation_name; ++i)
      words.emplace_back(given[i]);
  }
  words.push_back(std::move(argument));
  return words;
}

}  // namespace fleetlens
