#include "cli/generate/output.h"

#include "base/file.h"
#include "base/text.h"

namespace fleetlens {
namespace {

std::vector<Flag> WithOutput(std::vector<Flag> flags, Flag output) {
  output.letter = 'o';
  flags.push_back(std::move(output));
  flags.push_back({"force", "", "Replace files that have other content"});
  return flags;
}

Status SaveFiles(const Arguments& arguments, std::span<const setup::File> files, std::string_view place) {
  return ReportWritten(setup::WriteFiles(files, arguments.Has("force")), place);
}

}  // namespace

Status ReportWritten(const Result<std::vector<std::string>>& written, std::string_view place) {
  // Exit status 3 is not for a folder that is missing.
  if (!written && written.error().code == ErrorCode::kNotFound)
    return Fail(ErrorCode::kFailed, "{}", written.error().message);
  RETURN_IF_ERROR(written);
  if (written->empty()) {
    PrintNote(fmt::format("{} is up to date", place));
  } else if (written->size() == 1) {
    PrintNote("wrote " + written->front());
  } else {
    PrintNote(fmt::format("wrote {} files below {}", written->size(), place));
  }
  return {};
}

std::vector<Flag> WithFileOutput(std::vector<Flag> flags) {
  return WithOutput(std::move(flags),
                    {"output", "PATH", "Write to this file or folder (default standard output)"});
}

std::vector<Flag> WithFolderOutput(std::vector<Flag> flags) {
  return WithOutput(std::move(flags), {"output", "DIR", "Write below this folder; required"});
}

Status EmitFile(const Arguments& arguments, setup::File file) {
  const std::string output = arguments.Value("output");
  if (!arguments.Has("output") || output == "-") return Print(file.content);
  if (output.empty()) return Invalid("--output cannot be empty");
  file.path = output.ends_with('/') || ListFolder(output) ? JoinPath(output, file.path) : output;
  return SaveFiles(arguments, {&file, 1}, file.path);
}

Result<std::string> OutputFolder(const Arguments& arguments) {
  std::string folder = arguments.Value("output");
  if (folder.empty() || folder == "-")
    return Invalid("this makes several files; name their folder with --output");
  return folder;
}

Status EmitFiles(const Arguments& arguments, std::vector<setup::File> files) {
  ASSIGN_OR_RETURN(const std::string folder, OutputFolder(arguments));
  for (setup::File& file : files) file.path = JoinPath(folder, file.path);
  return SaveFiles(arguments, files, folder);
}

}  // namespace fleetlens
