#pragma once

#include <cstdio>
#include <stdexcept>
#include <string>

namespace skysharp {

/// A fault in what the user gave us: an option or a file. The program exits with status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  InputError(const std::string& file, const std::string& cause)
      : std::runtime_error(file + ": " + cause) {}
};

/// Tells the user of a doubt that does not stop the work.
inline void warn(const std::string& text) {
  std::fprintf(stderr, "skysharp: warning: %s\n", text.c_str());
}

}  // namespace skysharp
