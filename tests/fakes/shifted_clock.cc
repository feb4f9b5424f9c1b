// For LD_PRELOAD: adds to the wall clock the seconds that the file $CLOCK_SHIFT holds as a 64-bit integer. A
// test may overwrite them at any time. Timers keep their pace.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <ctime>

namespace {

const volatile int64_t* shift = nullptr;

[[gnu::constructor]] void MapShift() {
  const char* path = std::getenv("CLOCK_SHIFT");
  if (path == nullptr) return;
  const int fd = open(path, O_RDONLY | O_CLOEXEC);
  void* mapped = mmap(nullptr, sizeof(int64_t), PROT_READ, MAP_SHARED, fd, 0);
  if (mapped == MAP_FAILED) std::abort();
  shift = static_cast<const volatile int64_t*>(mapped);
  close(fd);
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library uses reserved names.
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const auto outcome = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  if (outcome == 0 && clock == CLOCK_REALTIME && shift != nullptr) time->tv_sec += *shift;
  return outcome;
}
