#include "math/noise.hpp"

namespace skysharp::math {

Image white_noise(Random& random, Index rows, Index cols) {
  Image noise(rows, cols);
  for (Index i = 0; i < noise.size(); ++i) noise(i) = random.normal();
  return noise;
}

}  // namespace skysharp::math
