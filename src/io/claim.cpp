#include "io/claim.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "io/files.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::io {
namespace {

InputError unwritable(const Path& file) {
  return {file, std::string("cannot be written: ") + std::strerror(errno)};
}

}  // namespace

void require_output(const Path& file, bool overwrite, const std::vector<Path>& inputs) {
  if (file.empty()) throw InputError("--output is needed");
  if (access((folder_of(link_target(file)) / ".").c_str(), W_OK) != 0) throw unwritable(file);
  if (access(file.c_str(), F_OK) != 0) {
    if (errno == ENOENT) return;
    throw unwritable(file);
  }
  if (!is_regular_file(file)) throw InputError(file, "exists, and is not a regular file");
  std::error_code absent;
  if (std::ranges::any_of(inputs,
                          [&](const Path& input) { return equivalent(file, input, absent); }))
    throw InputError(file, "is also an input");
  if (!overwrite) throw InputError(file, "exists; to replace it, give --overwrite");
}

Claim::Claim(const Path& file, bool overwrite, const std::vector<Path>& inputs) {
  require_output(file, overwrite, inputs);
  lock_file_ = companion(file, ".skysharp-lock");
  // The last holder may have removed the file between our opening and our locking it.
  std::error_code removed;
  do {
    if (!lock_.emplace(lock_file_, O_RDWR | O_CREAT)) throw unwritable(file);
    // A file system that has no locks fails in another way, and must not stop the job.
    if (flock(**lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      throw InputError(file, "another job is writing it");
  } while (!equivalent(lock_->alias(), lock_file_, removed));
  if (overwrite || !exists(file)) return;
  unlink(lock_file_.c_str());
  throw InputError(file, "another job has just written it");
}

Claim::~Claim() { unlink(lock_file_.c_str()); }

}  // namespace skysharp::io
