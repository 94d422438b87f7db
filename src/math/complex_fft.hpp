#pragma once

#include <functional>
#include <memory>

#include "math/fft.hpp"

namespace skysharp::math {

using ComplexImage = Spectrum;

/// Calls action(0) to action(count - 1), in any order and on any threads.
using Loop = std::function<void(Index count, const std::function<void(Index)>& action)>;

/// The Loop of one thread.
void in_turn(Index count, const std::function<void(Index)>& action);

/// The unitary transform of complex images of any one size. Safe to call from any thread.
class ComplexFft {
 public:
  ComplexFft(Index rows, Index cols, Loop loop = in_turn);

  [[nodiscard]] ComplexImage forward(const ComplexImage& image) const;
  [[nodiscard]] ComplexImage inverse(const ComplexImage& spectrum) const;

 private:
  class Direction;
  std::shared_ptr<const Direction> forward_;
  std::shared_ptr<const Direction> inverse_;
  Loop loop_;
};

}  // namespace skysharp::math
