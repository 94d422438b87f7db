#include "core/failure.hpp"

#include <new>

#include "skysharp/core/error.hpp"

namespace skysharp {

std::string failure_of(const Path& suspect, const std::function<void()>& read) {
  try {
    read();
  } catch (const InputError& error) {
    return error.what();
  } catch (const std::bad_alloc&) {
    return suspect.string() + ": there is not enough memory to read it, or what goes with it";
  } catch (const std::logic_error& error) {
    return suspect.string() + ": it, or what goes with it, cannot be read: " + error.what();
  }
  return "";
}

}  // namespace skysharp
