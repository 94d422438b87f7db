#pragma once

#include <optional>
#include <vector>

#include "io/descriptor.hpp"

namespace skysharp::io {

/// Throws InputError unless a file of that name can be made, and none exists or `overwrite`. One of
/// the `inputs` is never overwritten.
void require_output(const Path& file, bool overwrite, const std::vector<Path>& inputs = {});

/// The right to write an output, which one process holds at a time. It ends with the process,
/// however that ends.
class Claim {
 public:
  /// Throws InputError if another job holds it, and as `require_output` does.
  Claim(const Path& file, bool overwrite, const std::vector<Path>& inputs = {});
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

 private:
  Path lock_file_;
  std::optional<Descriptor> lock_;
};

}  // namespace skysharp::io
