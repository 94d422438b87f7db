#pragma once

#include <memory>

#include "skysharp/math/fft.hpp"

namespace skysharp::math {

using ComplexImage = Spectrum;

/// The unitary transform of complex images of any one size. Safe to call from any thread.
class ComplexFft {
 public:
  ComplexFft(Index rows, Index cols);

  [[nodiscard]] ComplexImage forward(const ComplexImage& image) const;
  [[nodiscard]] ComplexImage inverse(const ComplexImage& spectrum) const;

 private:
  struct Plans;
  std::shared_ptr<const Plans> plans_;
};

}  // namespace skysharp::math
