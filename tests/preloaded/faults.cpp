// Loaded before the program, this makes its writes and reads go wrong as the environment says:
//   KILL_AT=n   SIGKILL before the n-th write, sync or rename, counted in each process
//   FULL_AT=n   every write from the n-th on finds the disk full, except of a file's first block
//   CRASH_AT=n  reading FITS pixels from the n-th on is a segmentation fault
//   ON_READ=c   before each read of FITS pixels, runs the shell command c with their count as $1
//   ON_RENAME=c after each rename, runs c with the new name as $1

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string>

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

long setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? -1 : std::strtol(value, nullptr, 10);
}

template <class Function>
Function* original(Function* /*replacement*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

void count_step() {
  static std::atomic<long> steps = 0;
  if (++steps == setting("KILL_AT")) std::raise(SIGKILL);
}

void run_hook(const char* name, const std::string& argument) {
  const char* command = std::getenv(name);
  if (command == nullptr) return;
  const std::array<const char*, 6> words{"sh", "-c", command, "sh", argument.c_str(), nullptr};
  const std::array<const char*, 2> environment{"PATH=/usr/bin:/bin", nullptr};
  pid_t child = 0;
  posix_spawn(&child, "/bin/sh", nullptr, nullptr, const_cast<char**>(words.data()),
              const_cast<char**>(environment.data()));
  waitpid(child, nullptr, 0);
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
  const int status = original(rename, "rename")(from, to);
  run_hook("ON_RENAME", to);
  return status;
}

/// CFITSIO's fits_read_img.
int ffgpv(void* file, int type, long long first, long long count, void* null, void* pixels,
          int* any_null, int* status) {
  static long reads = 0;
  run_hook("ON_READ", std::to_string(++reads));
  if (first == setting("CRASH_AT")) std::raise(SIGSEGV);
  return original(ffgpv, "ffgpv")(file, type, first, count, null, pixels, any_null, status);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
