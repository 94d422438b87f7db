#pragma once

#include <functional>
#include <vector>

#include "math/complex_fft.hpp"

namespace skysharp::math {

/// The discrete curvelet transform via wrapping (Candes, Demanet, Donoho and Ying 2006), for real
/// images of any one size. It is a tight frame: it keeps energy, and its adjoint inverts it.
/// Opposite wedges of a real image are conjugates, so only half of the angles are kept.
class Curvelets {
 public:
  /// One scale and angle. Its coefficients sample the whole image on a coarser grid.
  struct Wedge {
    int scale;  ///< 0 is the finest, and `scales` the coarse remainder
    Index rows;
    Index cols;
    float noise_gain;  ///< the mean squared coefficient of white noise of unit variance

    struct Source {
      std::int32_t frequency;  ///< an index of the image's transform
      std::int32_t wrapped;    ///< and of the wedge's
      float window;
    };
    std::vector<Source> entries;  ///< in the order of their frequencies
    ComplexFft fft;
  };
  using Coefficients = std::vector<ComplexImage>;

  /// The coarsest of the `scales` has `angles` wedges, a multiple of 4, and their number doubles at
  /// every other finer one. With `finest_wavelets`, the finest has no angles.
  Curvelets(Index rows, Index cols, int scales, int angles, bool finest_wavelets,
            Loop loop = in_turn);

  [[nodiscard]] const std::vector<Wedge>& wedges() const { return wedges_; }
  [[nodiscard]] Coefficients forward(const Image& image) const;
  [[nodiscard]] Image inverse(Coefficients coefficients) const;

 private:
  void normalise();
  /// Calls action(first, end) on the threads, for runs of the pixels or the frequencies.
  void for_each_band(const std::function<void(Index, Index)>& action) const;

  Index rows_;
  Index cols_;
  ComplexFft fft_;
  Loop loop_;
  std::vector<Wedge> wedges_;
};

}  // namespace skysharp::math
