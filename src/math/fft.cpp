#include "math/fft.hpp"

#include <numbers>
#include <stdexcept>
#include <vector>

#include "core/size_cache.hpp"
#include "core/vectorised.hpp"
#include "math/fftw.hpp"

namespace skysharp::math {
namespace {

constexpr double kPi = std::numbers::pi;

Frequencies make_frequencies(Index rows, Index cols) {
  if (cols % 2 != 0) throw std::invalid_argument("a transform needs an even number of columns");
  Frequencies f;
  f.down = axis(rows, 0, 1. / static_cast<double>(rows));
  f.down.tail(rows / 2) -= 1;
  f.across = axis(cols / 2 + 1, 0, 1. / static_cast<double>(cols));
  f.squared =
      f.down.square().replicate(1, f.across.size()).rowwise() + f.across.square().transpose();
  f.cubed = f.squared * f.squared.sqrt();
  f.multiplicity = Image::Constant(rows, f.across.size(), 2);
  f.multiplicity.leftCols(1) = 1;
  f.multiplicity.rightCols(1) = 1;
  return f;
}

class Plan {
 public:
  Plan(Index rows, Index cols)
      : frequencies(make_frequencies(rows, cols)), rows_(rows), half_(cols / 2), pairs_(half_) {
    Spectrum outer(rows, half_ + 1);
    Spectrum lines = make_lines();
    const auto pass = [&](Index length, Index count, Index outer_step, Index outer_gap, Index step,
                          Index gap, int sign) {
      const bool reads_outer = (sign == FFTW_FORWARD) == (outer_step == 1);
      fftwf_iodim64 along{length, step, outer_step};
      fftwf_iodim64 across{count, gap, outer_gap};
      if (reads_outer) {
        std::swap(along.is, along.os);
        std::swap(across.is, across.os);
      }
      return plan_transforms(along, across, (reads_outer ? outer : lines).data(),
                             (reads_outer ? lines : outer).data(), sign);
    };
    for (const int sign : {FFTW_FORWARD, FFTW_BACKWARD}) {
      along_rows_.push_back(pass(half_, rows, 1, half_, lines.cols(), 1, sign));
      along_cols_.push_back(pass(rows, half_ + 1, half_ + 1, 1, 1, lines.cols(), sign));
    }
  }

  void forward(const Image& image, Spectrum& spectrum) const {
    Spectrum lines = make_lines();
    // An out-of-place complex transform leaves its input as it was.
    fftwf_execute_dft(along_rows_[0].get(), raw(image.data()), raw(lines.data()));
    pairs_.separate(lines.data(), lines.cols(), rows_);
    fftwf_execute_dft(along_cols_[0].get(), raw(lines.data()), raw(spectrum.data()));
  }

  /// Gives half the image's area times the image.
  void inverse(const Spectrum& spectrum, Image& image) const {
    Spectrum lines = make_lines();
    fftwf_execute_dft(along_cols_[1].get(), raw(spectrum.data()), raw(lines.data()));
    pairs_.join(lines.data(), lines.cols(), rows_);
    fftwf_execute_dft(along_rows_[1].get(), raw(lines.data()), raw(image.data()));
  }

  Frequencies frequencies;

 private:
  /// A line for each frequency along the rows.
  [[nodiscard]] Spectrum make_lines() const { return {half_ + 1, padded_stride(rows_)}; }

  Index rows_;
  Index half_;
  PixelPairs pairs_;
  std::vector<FftwPlan> along_rows_;  ///< forward, and backward
  std::vector<FftwPlan> along_cols_;
};

const Plan& plan(Index rows, Index cols) { return *for_size<Plan>(rows, cols); }

Index image_cols(const Spectrum& spectrum) { return 2 * (spectrum.cols() - 1); }

float normalisation(const Spectrum& spectrum) {
  return 2 / static_cast<float>(spectrum.rows() * image_cols(spectrum));
}

Image transform_back(const Spectrum& scaled) {
  Image image(scaled.rows(), image_cols(scaled));
  plan(image.rows(), image.cols()).inverse(scaled, image);
  return image;
}

SKYSHARP_VECTORISED void multiply(const float* __restrict spectrum, const float* __restrict filter,
                                  float scale, float* __restrict product, Index count) {
  for (Index i = 0; i < count; ++i) {
    product[2 * i] = spectrum[2 * i] * (scale * filter[i]);
    product[2 * i + 1] = spectrum[2 * i + 1] * (scale * filter[i]);
  }
}

}  // namespace

Spectrum fft(const Image& image) {
  Spectrum spectrum(image.rows(), image.cols() / 2 + 1);
  plan(image.rows(), image.cols()).forward(image, spectrum);
  return spectrum;
}

Image inverse_fft(const Spectrum& spectrum, const Image& filter) {
  Spectrum product(spectrum.rows(), spectrum.cols());
  multiply(*raw(spectrum.data()), filter.data(), normalisation(spectrum), *raw(product.data()),
           product.size());
  return transform_back(product);
}

Image inverse_fft(const Spectrum& spectrum) {
  return transform_back(spectrum * normalisation(spectrum));
}

Spectrum transfer_function(const ImageView& kernel, Index rows, Index cols) {
  const Box kept = Box::around(kernel.rows() / 2, kernel.cols() / 2, rows, cols) & Box::of(kernel);
  const Index before = kernel.cols() / 2 - kept.left;
  const Index after = kept.cols - before;
  Image wrapped = Image::Zero(rows, cols);
  for (Index row = kept.top; row < kept.bottom(); ++row) {
    auto line = wrapped.row(modulo(row - kernel.rows() / 2, rows));
    line.head(after) = kernel.row(row).segment(kernel.cols() / 2, after);
    line.tail(before) = kernel.row(row).segment(kept.left, before);
  }
  return fft(wrapped);
}

Image Frequencies::gaussian(double sigma) const {
  return (squared * static_cast<float>(-2 * kPi * kPi * sigma * sigma)).exp();
}

Spectrum Frequencies::point(double row, double col) const {
  const auto ramp = [](Index count, Index kept, double position) {
    Eigen::VectorXcf phases(kept);
    const Index half = count / 2;
    const std::complex<double> turn =
        std::polar(1., -2 * kPi * position / static_cast<double>(count));
    std::complex<double> phase = 1;
    for (Index i = 0; i <= half; ++i, phase *= turn) {
      phases[i] = Complex(phase);
      if (i > 0 && count - i < phases.size()) phases[count - i] = std::conj(Complex(phase));
    }
    // The Nyquist frequency stands for both of its signs.
    if (count % 2 == 0) phases[half].imag(0);
    return phases;
  };
  return (ramp(down.size(), down.size(), row) *
          ramp(2 * (across.size() - 1), across.size(), col).transpose())
      .array();
}

std::shared_ptr<const Frequencies> frequencies(Index rows, Index cols) {
  const std::shared_ptr<const Plan>& owner = for_size<Plan>(rows, cols);
  return {owner, &owner->frequencies};
}

}  // namespace skysharp::math
