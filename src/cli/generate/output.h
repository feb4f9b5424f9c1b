// Where the commands of `generate` put what they make.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/command_line.h"
#include "setup/files.h"

namespace fleetlens {

// `flags`, and those of the two functions below.
std::vector<Flag> WithFileOutput(std::vector<Flag> flags);
std::vector<Flag> WithFolderOutput(std::vector<Flag> flags);

// To standard output, or to --output. In a folder, the file keeps its own name.
Status EmitFile(const Arguments& arguments, setup::File file);

// The folder of --output, which is required.
Result<std::string> OutputFolder(const Arguments& arguments);

Status EmitFiles(const Arguments& arguments, std::vector<setup::File> files);

// Tells the user which paths below `place` were written, or passes on why none was.
Status ReportWritten(const Result<std::vector<std::string>>& written, std::string_view place);

}  // namespace fleetlens
