#pragma once

#include <atomic>
#include <exception>

namespace skysharp {

/// Carries an exception out of an OpenMP region, which it may not leave by itself.
class FirstError {
 public:
  template <class Action>
  void guard(Action&& action) noexcept {
    try {
      action();
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }
  [[nodiscard]] bool failed() const { return failed_; }
  void rethrow() const {
    if (failed_) std::rethrow_exception(error_);
  }

 private:
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
};

}  // namespace skysharp
