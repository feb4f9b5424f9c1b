// Files as `trace` and `import` open them: gzip, tar, UTF-16 and other text, what their starts say they are,
// and the events that the AWS CLI saves; and as the server follows them. The input is read plain or gzipped,
// and by itself or as a file in a tar archive.
#include <zlib.h>

#include "fuzz/jobs_and_clues.h"
#include "history/logs/log_follower.h"
#include "history/logs/log_reader.h"
#include "history/logs/tar_archive.h"
#include "history/logs/text_file.h"

namespace fleetlens {
namespace {

constexpr size_t kTarBlock = 512;

std::string Gzip(std::string bytes) {
  constexpr int kSmallWindowWithHeader = 9 + 16;
  z_stream stream{};
  Require(
      deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kSmallWindowWithHeader, 1, Z_DEFAULT_STRATEGY) == Z_OK,
      "zlib starts");
  std::string zipped(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(zipped.data());
  stream.avail_out = static_cast<uInt>(zipped.size());
  Require(deflate(&stream, Z_FINISH) == Z_STREAM_END, "zlib finishes");
  zipped.resize(stream.total_out);
  deflateEnd(&stream);
  return zipped;
}

std::string InTar(std::string_view content) {
  std::string tar(kTarBlock, '\0');
  const auto put = [&](size_t at, std::string_view text) { tar.replace(at, text.size(), text); };
  put(0, "slurmd-n1.log");
  put(124, fmt::format("{:o}", content.size()));
  put(257, "ustar");
  tar += content;
  tar.resize((tar.size() / kTarBlock + 2) * kTarBlock);
  return tar;
}

std::string TextByLines(const std::string& path) {
  TextFile file = TextFile::Open(path, path).value();
  std::string text;
  for (std::string_view lines; !(lines = file.NextLines()).empty();) text += lines;
  Accepted(file.status());
  return text.append(file.pending());
}

// No input is long enough by itself to fill the reader's buffer.
void ReadRepeated(std::string_view input) {
  constexpr size_t kSeveralBuffers = 300'000;
  std::string bytes;
  while (bytes.size() < kSeveralBuffers) bytes += input;
  const std::string path = WriteScratch("repeated", bytes);
  Require(TextByLines(path) == TextFile::Open(path, path).value().TakeAll(), "the lines add up to the text");
}

void Read(const std::string& path) {
  const LogReading reading = ReadLogs({.paths = {path}});
  for (const Error& failure : reading.report.failures)
    Require(!failure.message.empty(), "a failure says why");
  Accepted(reading.clues.ForEach([](const Clue& clue) -> Status {
    CheckClue(clue);
    return {};
  }));
}

void FollowAsItGrows(std::string_view input) {
  LogFollower follower({WriteScratch("followed/slurmd-n1.log", input.substr(0, input.size() / 2))},
                       std::nullopt);
  const auto save = [](std::span<const Clue> clues) -> Status {
    std::ranges::for_each(clues, CheckClue);
    return {};
  };
  Require(follower.Poll(save).has_value(), "only saving fails a poll");
  WriteScratch("followed/slurmd-n1.log", input);
  Require(follower.Poll(save).has_value(), "only saving fails a poll");
}

}  // namespace

void Fuzz(std::string_view input) {
  const std::string plain = WriteScratch("slurmd-n1.log", input);
  const std::string text = TextFile::Open(plain, plain).value().TakeAll();
  if (HasWideHostlist(text)) return;
  if (input.size() % 128 == 127) ReadRepeated(input);
  switch (input.size() % 4) {
    case 0: Read(plain); break;
    case 1: Read(WriteScratch("logs.tar.gz", Gzip(IsTar(input) ? std::string(input) : InTar(input)))); break;
    case 2: FollowAsItGrows(input); break;
    default:
      Require(TextByLines(plain) == text, "the lines add up to the text");
      if (!input.starts_with("\x1F\x8B"))
        Require(TextByLines(WriteScratch("zipped", Gzip(std::string(input)))) == text,
                "gzip changes no text");
      Read(plain);
  }
}

}  // namespace fleetlens
