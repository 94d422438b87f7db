#pragma once

#include <functional>

namespace skysharp::io {

/// False if `call` ended in an arithmetic or a memory fault, which would have ended the process.
/// It is left by a jump, so it must be a call of C code, whose state is never used again.
bool survives(const std::function<void()>& call);

}  // namespace skysharp::io
