#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/communicator.hpp"
#include "core/vectorised.hpp"
#include "math/fft.hpp"
#include "math/separable.hpp"
#include "math/strip_fft.hpp"

namespace skysharp::extended {

using math::Separable;
/// A line for each frequency across: the transpose of a math::Spectrum's layout.
using LineSpectrum = Pixels<std::complex<float>>;

/// A rank's rows of an image, with those of its neighbours above and below.
struct Halo {
  const Image& own;
  Image above;
  Image below;

  [[nodiscard]] const float* row(Index index) const {
    if (index < 0) return &above(above.rows() + index, 0);
    return index < own.rows() ? &own(index, 0) : &below(index - own.rows(), 0);
  }
};

/// The periodic grid on which the object is sought: the frame of the data, within a margin that
/// keeps opposite edges apart. An Image on the grid holds this rank's slab of rows, and a
/// LineSpectrum a line for each of this rank's frequencies across. Work is cut into the same
/// strips, and sums are added in the same order, for any number of ranks and threads, so the
/// results are the same.
class Grid {
 public:
  static constexpr Index kStrip = math::StripFft::kRows;

  /// The size of the grid for frames and a PSF of these sizes.
  static Box extent(const Box& frame, const Box& psf);

  Grid(const Communicator& team, int threads, const Box& frame, const Box& psf);

  [[nodiscard]] const Communicator& team() const { return team_; }
  [[nodiscard]] const Box& whole() const { return whole_; }
  [[nodiscard]] const Box& frame() const { return frame_; }
  [[nodiscard]] Box slab(int rank) const;
  [[nodiscard]] const Box& slab() const { return slab_; }

  [[nodiscard]] Image blank() const;

  /// Calls action(0) to action(count - 1) on the threads. It must not throw.
  void in_parallel(Index count, const std::function<void(Index)>& action) const;
  /// The same, for actions of unequal cost.
  void in_any_order(Index count, const std::function<void(Index)>& action) const;
  void each_row(const std::function<void(Index)>& action) const;

  /// Calls action(i) for each pixel of the slab, on threads and in vector lanes.
  template <class Action>
  void each(const Action& action) const {
    const Index size = kStrip * slab_.cols;
    in_parallel(strips(), [&](Index strip) { visit(action, strip * size, size); });
  }
  /// The image whose pixel i is value(i).
  template <class Value>
  [[nodiscard]] Image map(const Value& value) const {
    Image image = blank();
    each([&](Index i) { image(i) = value(i); });
    return image;
  }
  /// Over the pixels of all ranks.
  template <class Term>
  [[nodiscard]] double sum(const Term& term) const {
    return sum_strips([&](Index strip) { return add(term, strip * kStrip, slab_.cols); });
  }
  [[nodiscard]] float largest(float mine) const;

  [[nodiscard]] Halo halo(const Image& image, Index reach) const;
  /// `out` must be another image.
  void filter(const Image& image, const Separable& taps, Image& out) const;
  [[nodiscard]] Image filter(const Image& image, const Separable& taps) const;

  /// Not normalised: the first element is the image's sum.
  [[nodiscard]] LineSpectrum transform(const Image& image) const;
  [[nodiscard]] Image inverse(const LineSpectrum& spectrum) const;
  /// The transform of a small kernel whose origin is [rows / 2, cols / 2].
  [[nodiscard]] LineSpectrum transfer(const Image& kernel) const;
  /// The reverse: every rank gets the pixels of a kernel of that size.
  [[nodiscard]] Image kernel(const LineSpectrum& spectrum, const Box& size) const;
  /// |f| in cycles per pixel, in the shape of a LineSpectrum.
  [[nodiscard]] Image frequencies() const;
  /// Replaces real values, in the shape of a LineSpectrum, by their mean in narrow rings of |f|.
  [[nodiscard]] Image circular_mean(const Image& values) const;
  /// Evaluates an expression of spectra on the threads.
  template <class Expression>
  [[nodiscard]] LineSpectrum lines(const Expression& expression) const {
    LineSpectrum result(expression.rows(), expression.cols());
    in_parallel(result.rows(), [&](Index k) { result.row(k) = expression.row(k); });
    return result;
  }

  /// `out` may be `image` itself.
  void convolve(const Image& image, const LineSpectrum& transfer, Image& out) const {
    apply(image, transfer, false, out);
  }
  /// The adjoint of `convolve`.
  void correlate(const Image& image, const LineSpectrum& transfer, Image& out) const {
    apply(image, transfer, true, out);
  }

  /// Gives rank 0 the frame's part of an image, a band of rows at a time, from the top.
  void collect(const Image& image, const std::function<void(Index row, Image band)>& take) const;

 private:
  using Complex = math::StripFft::Complex;

  template <class Action>
  SKYSHARP_VECTORISED static void visit(const Action& action, Index first, Index count) {
#pragma omp simd
    for (Index i = first; i < first + count; ++i) action(i);
  }
  template <class Term>
  SKYSHARP_VECTORISED static double add(const Term& term, Index top, Index cols) {
    double total = 0;
    for (Index first = top * cols; first < (top + kStrip) * cols; first += cols) {
      float row = 0;
#pragma omp simd reduction(+ : row)
      for (Index i = first; i < first + cols; ++i) row += term(i);
      total += row;
    }
    return total;
  }

  [[nodiscard]] Index strips() const { return slab_.rows / kStrip; }
  [[nodiscard]] double sum_strips(const std::function<double(Index)>& strip_sum) const;
  /// Leaves the rows' transforms in `lines`, or takes them from there.
  void rows_to_lines(const Image& image) const;
  void lines_to_rows(Image& image) const;
  [[nodiscard]] Complex* line(Index index) const { return lines_ + index * line_stride_; }
  [[nodiscard]] float inverse_scale() const { return 2 / static_cast<float>(whole_.area()); }
  void apply(const Image& image, const LineSpectrum& transfer, bool conjugate, Image& out) const;

  const Communicator& team_;
  int threads_;
  Box whole_;
  Box frame_;
  Index slab_rows_;  ///< of all but the last ranks
  Box slab_;
  Index first_line_ = 0;
  Index line_count_ = 0;
  math::StripFft fft_;

  // With one rank, the two passes of a transform meet in `local_`; with more, in the buffers of
  // the transposition.
  LineSpectrum local_;
  std::unique_ptr<Transposition> transposition_;
  Complex* pieces_ = nullptr;  ///< this rank's piece of every line
  Complex* lines_ = nullptr;   ///< this rank's whole lines
  Index piece_stride_ = 0;
  Index line_stride_ = 0;
};

}  // namespace skysharp::extended
