#include "backup/gzip_stream.h"

#include <zlib.h>

#include <algorithm>
#include <utility>

namespace fleetlens::backup {
namespace {

constexpr int kGzipWindowBits = 16 + MAX_WBITS;
constexpr int kMemoryLevel = 8;
constexpr size_t kZlibBufferBytes = size_t{1} << 18U;

void SetBuffers(z_stream& stream, std::string_view input, std::string& output, size_t room) {
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
  stream.avail_in = static_cast<uInt>(input.size());
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  stream.avail_out = static_cast<uInt>(room);
}

template <int (*kEnd)(z_stream*)>
void DeleteStream(z_stream* stream) {
  kEnd(stream);
  delete stream;
}

}  // namespace

// If zlib cannot set a stream up, its first use fails.
GzipWriter::GzipWriter(const Sink& sink, Packing packing)
    : sink_(sink), stream_(new z_stream{}, DeleteStream<deflateEnd>), buffer_(kZlibBufferBytes, '\0') {
  deflateInit2(stream_.get(), packing == Packing::kStored ? Z_NO_COMPRESSION : Z_BEST_SPEED, Z_DEFLATED,
               kGzipWindowBits, kMemoryLevel, Z_DEFAULT_STRATEGY);
}

Status GzipWriter::Write(std::string_view bytes) { return Deflate(bytes, Z_NO_FLUSH); }
Status GzipWriter::Finish() { return Deflate("", Z_FINISH); }

Status GzipWriter::Deflate(std::string_view bytes, int flush) {
  do {
    SetBuffers(*stream_, bytes, buffer_, buffer_.size());
    if (deflate(stream_.get(), flush) == Z_STREAM_ERROR)
      return Fail(ErrorCode::kUnavailable, "there is too little memory to compress");
    bytes.remove_prefix(bytes.size() - stream_->avail_in);
    RETURN_IF_ERROR(sink_({buffer_.data(), buffer_.size() - stream_->avail_out}));
  } while (stream_->avail_out == 0);
  return {};
}

GzipReader::GzipReader(Source source)
    : source_(std::move(source)),
      stream_(new z_stream{}, DeleteStream<inflateEnd>),
      buffer_(kZlibBufferBytes, '\0') {
  inflateInit2(stream_.get(), kGzipWindowBits);
}

Result<std::string_view> GzipReader::Read(size_t most) {
  const size_t room = std::min(most, buffer_.size());
  while (true) {
    if (consumed_ == input_.size()) {
      ASSIGN_OR_RETURN(input_, source_());
      consumed_ = 0;
      if (input_.empty() && within_member_) return Invalid("it is cut short");
      if (input_.empty()) return "";
    }
    SetBuffers(*stream_, std::string_view(input_).substr(consumed_), buffer_, room);
    const int code = inflate(stream_.get(), Z_NO_FLUSH);
    if (code != Z_OK && code != Z_STREAM_END)
      return Invalid("it does not unzip ({})", stream_->msg != nullptr ? stream_->msg : zError(code));
    consumed_ = input_.size() - stream_->avail_in;
    const size_t count = room - stream_->avail_out;
    within_member_ = code != Z_STREAM_END;
    if (!within_member_) inflateReset(stream_.get());
    if (count > 0) return std::string_view(buffer_.data(), count);
  }
}

}  // namespace fleetlens::backup
