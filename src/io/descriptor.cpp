#include "io/descriptor.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace skysharp::io {

Descriptor::Descriptor(const Path& path, int flags)
    : number_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

}  // namespace skysharp::io
