#include "math/strip_fft.hpp"

#include <cstring>

#include "core/vectorised.hpp"
#include "math/fftw.hpp"

namespace skysharp::math {
namespace {

constexpr Index kStripRows = StripFft::kRows;

SKYSHARP_VECTORISED void copy_lines(const Complex* from, Index from_stride, Complex* to,
                                    Index to_stride, Index count) {
  for (Index k = 0; k < count; ++k)
    std::memcpy(to + k * to_stride, from + k * from_stride, kStripRows * sizeof(Complex));
}

SKYSHARP_VECTORISED void multiply_line(float* line, const float* transfer, float real_scale,
                                       float imag_scale, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    const float real = real_scale * transfer[2 * i];
    const float imag = imag_scale * transfer[2 * i + 1];
    const float product_real = line[2 * i] * real - line[2 * i + 1] * imag;
    line[2 * i + 1] = line[2 * i] * imag + line[2 * i + 1] * real;
    line[2 * i] = product_real;
  }
}

}  // namespace

struct StripFft::Plans {
  Plans(Index length, Index pairs_in_row) : rows(length), half(pairs_in_row), pairs(half) {
    Eigen::ArrayXcf in(std::max(rows, tile_size()));
    Eigen::ArrayXcf out(in.size());
    const auto plan = [&](fftwf_iodim64 along, fftwf_iodim64 across, int sign) {
      return plan_transforms(along, across, in.data(), out.data(), sign);
    };
    forward_rows = plan({half, 1, kRows}, {kRows, half, 1}, FFTW_FORWARD);
    inverse_rows = plan({half, kRows, 1}, {kRows, 1, half}, FFTW_BACKWARD);
    forward_line = plan({rows, 1, 1}, {1, 0, 0}, FFTW_FORWARD);
    inverse_line = plan({rows, 1, 1}, {1, 0, 0}, FFTW_BACKWARD);
  }
  [[nodiscard]] Index tile_size() const { return (half + 1) * kRows; }

  Index rows;
  Index half;
  PixelPairs pairs;
  FftwPlan forward_rows, inverse_rows, forward_line, inverse_line;
};

Index StripFft::fast_size(Index least) {
  // Factors of 7 and 9 take up to twice as long a pixel, which only the memory saved can justify.
  constexpr Index kLarge = 2048;
  for (Index unit = 1;; unit *= 2) {
    for (const Index factor : {8, 9, 10, 12, 14}) {
      const Index size = factor * unit;
      const bool slow = factor == 9 || factor == 14;
      if (size >= least && size % kRows == 0 && (!slow || size > kLarge)) return size;
    }
  }
}

StripFft::StripFft(Index rows, Index cols) : plans_(std::make_shared<Plans>(rows, cols / 2)) {}

void StripFft::forward_rows(const float* strip, Complex* lines, Index stride) const {
  Complex* const tile = scratch(plans_->tile_size());
  fftwf_execute_dft(plans_->forward_rows.get(), raw(strip), raw(tile));
  plans_->pairs.separate(tile, kRows, kRows);
  copy_lines(tile, kRows, lines, stride, plans_->half + 1);
}

void StripFft::inverse_rows(const Complex* lines, Index stride, float* strip) const {
  Complex* const tile = scratch(plans_->tile_size());
  copy_lines(lines, stride, tile, kRows, plans_->half + 1);
  plans_->pairs.join(tile, kRows, kRows);
  fftwf_execute_dft(plans_->inverse_rows.get(), raw(tile), raw(strip));
}

void StripFft::forward_line(const Complex* in, Complex* out) const {
  fftwf_execute_dft(plans_->forward_line.get(), raw(in), raw(out));
}

void StripFft::inverse_line(const Complex* in, Complex* out) const {
  fftwf_execute_dft(plans_->inverse_line.get(), raw(in), raw(out));
}

void StripFft::filter_line(Complex* line, const Complex* transfer, bool conjugate,
                           float scale) const {
  Complex* const spectrum = scratch(plans_->rows);
  forward_line(line, spectrum);
  multiply_line(*raw(spectrum), *raw(transfer), scale, conjugate ? -scale : scale, plans_->rows);
  inverse_line(spectrum, line);
}

}  // namespace skysharp::math
