#include "skysharp/math/fft.hpp"

#include <map>
#include <memory>
#include <mutex>
#include <numbers>
#include <stdexcept>

#include <fftw3.h>

#include "skysharp/core/observation.hpp"

namespace skysharp::math {
namespace {

constexpr double kPi = std::numbers::pi;

fftwf_complex* raw(Spectrum& spectrum) { return reinterpret_cast<fftwf_complex*>(spectrum.data()); }

Frequencies make_frequencies(Index rows, Index cols) {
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
  f.target = f.gaussian(kTargetSigma);
  return f;
}

/// Plans are estimated, not measured, so that every rank and every restart rounds alike.
struct Plan {
  Plan(Index rows, Index cols) : frequencies(make_frequencies(rows, cols)) {
    Image image(rows, cols);
    Spectrum spectrum(rows, cols / 2 + 1);
    const auto height = static_cast<int>(rows);
    const auto width = static_cast<int>(cols);
    forward.reset(fftwf_plan_dft_r2c_2d(height, width, image.data(), raw(spectrum), FFTW_ESTIMATE));
    inverse.reset(fftwf_plan_dft_c2r_2d(height, width, raw(spectrum), image.data(), FFTW_ESTIMATE));
  }

  using Handle = std::unique_ptr<fftwf_plan_s, decltype(&fftwf_destroy_plan)>;
  Handle forward{nullptr, fftwf_destroy_plan};
  Handle inverse{nullptr, fftwf_destroy_plan};
  Frequencies frequencies;
};

const Plan& plan(Index rows, Index cols) {
  using Size = std::pair<Index, Index>;
  thread_local std::map<Size, const Plan*> seen;
  const Plan*& found = seen[{rows, cols}];
  if (found == nullptr) {
    if (cols % 2 != 0) throw std::invalid_argument("a transform needs an even number of columns");
    static std::mutex planner;  // FFTW's planner is not thread-safe.
    static std::map<Size, Plan> plans;
    const std::lock_guard lock(planner);
    found = &plans.try_emplace({rows, cols}, rows, cols).first->second;
  }
  return *found;
}

Index image_cols(const Spectrum& spectrum) { return 2 * (spectrum.cols() - 1); }

float normalisation(const Spectrum& spectrum) {
  return 1 / static_cast<float>(spectrum.rows() * image_cols(spectrum));
}

Image consume(Spectrum& spectrum) {
  Image image(spectrum.rows(), image_cols(spectrum));
  fftwf_execute_dft_c2r(plan(image.rows(), image.cols()).inverse.get(), raw(spectrum),
                        image.data());
  return image;
}

}  // namespace

Spectrum fft(const Image& image) {
  Spectrum spectrum(image.rows(), image.cols() / 2 + 1);
  // An out-of-place real transform leaves its input as it was.
  fftwf_execute_dft_r2c(plan(image.rows(), image.cols()).forward.get(),
                        const_cast<float*>(image.data()), raw(spectrum));
  return spectrum;
}

Image inverse_fft(const Spectrum& spectrum, const Image& filter) {
  Spectrum product(spectrum.rows(), spectrum.cols());
  const float scale = normalisation(spectrum);
  for (Index i = 0; i < product.size(); ++i) product(i) = spectrum(i) * (scale * filter(i));
  return consume(product);
}

Image inverse_fft(const Spectrum& spectrum) {
  Spectrum scaled = spectrum * normalisation(spectrum);
  return consume(scaled);
}

Spectrum transfer_function(const ImageView& kernel, Index rows, Index cols) {
  const Box kept = Box::around(kernel.rows() / 2, kernel.cols() / 2, rows, cols) & Box::of(kernel);
  const Index before = kernel.cols() / 2 - kept.left;
  const Index after = kept.cols - before;
  Image wrapped = Image::Zero(rows, cols);
  for (Index row = kept.top; row < kept.bottom(); ++row) {
    auto line = wrapped.row((row - kernel.rows() / 2 + rows) % rows);
    line.head(after) = kernel.row(row).segment(kernel.cols() / 2, after);
    line.tail(before) = kernel.row(row).segment(kept.left, before);
  }
  return fft(wrapped);
}

Image Frequencies::gaussian(double sigma) const {
  return (squared * static_cast<float>(-2 * kPi * kPi * sigma * sigma)).exp();
}

Spectrum Frequencies::point(double row, double col) const {
  const auto ramp = [](const Eigen::ArrayXf& frequency, double position) {
    Eigen::VectorXcf phases(frequency.size());
    for (Index i = 0; i < phases.size(); ++i) {
      phases[i] = std::polar(1.F, static_cast<float>(-2 * kPi * position * frequency[i]));
      // The Nyquist frequency stands for both of its signs.
      if (std::abs(frequency[i]) == 0.5F) phases[i].imag(0);
    }
    return phases;
  };
  return (ramp(down, row) * ramp(across, col).transpose()).array();
}

const Frequencies& frequencies(Index rows, Index cols) { return plan(rows, cols).frequencies; }

}  // namespace skysharp::math
