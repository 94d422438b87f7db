// Loaded before the program, this makes its writes and reads go wrong as the environment says:
//   KILL_AT=n   SIGKILL before the n-th write, sync or rename, counted in each process
//   FULL_AT=n   every write from the n-th on finds the disk full, except of a file's first block
//   CRASH_AT=n  reading FITS pixels from the n-th on is a segmentation fault

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include <dlfcn.h>
#include <unistd.h>

namespace {

long setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? -1 : std::atol(value);
}

template <class Function>
Function* original(Function* /*replacement*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

void count_step() {
  static std::atomic<long> steps = 0;
  if (++steps == setting("KILL_AT")) std::raise(SIGKILL);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

ssize_t pwrite(int file, const void* bytes, size_t count, off_t offset) {
  static std::atomic<long> writes = 0;
  count_step();
  if (++writes >= setting("FULL_AT") && setting("FULL_AT") > 0 && offset > 0) {
    errno = ENOSPC;
    return -1;
  }
  return original(pwrite, "pwrite")(file, bytes, count, offset);
}

/// Its name in libraries that were built with _FILE_OFFSET_BITS=64.
ssize_t pwrite64(int file, const void* bytes, size_t count, off64_t offset) {
  return pwrite(file, bytes, count, offset);
}

int fsync(int file) {
  count_step();
  return original(fsync, "fsync")(file);
}

int rename(const char* from, const char* to) noexcept {
  count_step();
  return original(rename, "rename")(from, to);
}

/// CFITSIO's fits_read_img.
int ffgpv(void* file, int type, long long first, long long count, void* null, void* pixels,
          int* any_null, int* status) {
  if (first == setting("CRASH_AT")) std::raise(SIGSEGV);
  return original(ffgpv, "ffgpv")(file, type, first, count, null, pixels, any_null, status);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
