#include "store/compression.h"

#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <memory>

#include "base/bytes.h"

namespace fleetlens {
namespace {

constexpr unsigned long long kLargestContent = 1 * kGiB;
constexpr size_t kBelievedContent = 4 * kMiB;

}  // namespace

std::string Compress(std::string_view bytes) {
  thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> kContext(ZSTD_createCCtx(),
                                                                                 ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(kContext.get(), ZSTD_c_checksumFlag, 1);
  std::string compressed(ZSTD_compressBound(bytes.size()), '\0');
  // With room for the worst case, only a lack of memory makes this fail, and then resize throws.
  compressed.resize(
      ZSTD_compress2(kContext.get(), compressed.data(), compressed.size(), bytes.data(), bytes.size()));
  return compressed;
}

Result<std::string> Decompress(std::string_view compressed) {
  thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> kContext(ZSTD_createDCtx(),
                                                                                 ZSTD_freeDCtx);
  const unsigned long long size = ZSTD_getFrameContentSize(compressed.data(), compressed.size());
  if (size > kLargestContent) return Invalid("compressed data is damaged: it has no valid size");
  // A damaged size must not cost memory, so a large one is believed only as far as the content bears it out.
  std::string bytes;
  size_t outcome = 0;
  do {
    bytes.resize(std::min<size_t>(size, std::max(kBelievedContent, 4 * bytes.size())));
    outcome =
        ZSTD_decompressDCtx(kContext.get(), bytes.data(), bytes.size(), compressed.data(), compressed.size());
  } while (bytes.size() < size && ZSTD_getErrorCode(outcome) == ZSTD_error_dstSize_tooSmall);
  if (ZSTD_isError(outcome) != 0)
    return Invalid("compressed data is damaged: {}", ZSTD_getErrorName(outcome));
  return bytes;
}

}  // namespace fleetlens
