// A shear maps a transform Q(f) to Q(A f). Its derivative needs only the gradient of Q, which is
// the transform of the image times its coordinates. So nothing is interpolated.

#include "shear/metacalibration.hpp"

#include <numbers>

#include "math/fft.hpp"

namespace skysharp::shear {
namespace {

using math::Spectrum;

/// The new PSF fades out where the old passes less than this, and may be mostly error,
constexpr float kWeakestTransfer = 0.01F;
/// and towards the Nyquist frequency, across which a shear would carry aliases.
constexpr float kHighestFrequency = 0.45F;
/// A shear would move a window's sharp edge, where a real one moves light across it. So the window
/// is mirrored outwards by this many pixels, which are dropped again. Without them m is -0.003.
constexpr Index kMargin = 4;

Image mirrored_outwards(const Image& image) {
  Image grown = cut(image, Box::of(image).grown(kMargin));
  const Index last = image.rows();
  grown.topRows(kMargin) = grown.middleRows(kMargin, kMargin).colwise().reverse();
  grown.bottomRows(kMargin) = grown.middleRows(last, kMargin).colwise().reverse();
  grown.leftCols(kMargin) = grown.middleCols(kMargin, kMargin).rowwise().reverse();
  grown.rightCols(kMargin) = grown.middleCols(last, kMargin).rowwise().reverse();
  return grown;
}

/// About pixel [size / 2, size / 2] of a periodic square.
Image quarter_turn(const Image& image) {
  const Index last = image.rows() - 1;
  Image turned(image.rows(), image.cols());
  turned.row(0) = image.col(0).transpose();
  turned.bottomRows(last) = image.rightCols(last).transpose().colwise().reverse();
  return turned;
}

/// The same for the power spectrum of a real image, of which half is stored.
Image quarter_turn_of_power(const Image& power) {
  const Index size = power.rows();
  Image turned(size, power.cols());
  for (Index row = 0; row < size; ++row) {
    for (Index col = 0; col < power.cols(); ++col)
      turned(row, col) = 2 * row <= size ? power((size - col) % size, row) : power(col, size - row);
  }
  return turned;
}

/// An image's transform, and its derivatives by a shear g1 and g2 about the central pixel.
template <class Transform>
std::array<Spectrum, 3> expansion(const Image& image, const math::Frequencies& frequencies,
                                  Transform transform) {
  const Box centre = Box::of(image).resized(1, 1);
  const Eigen::ArrayXf y = axis(image.rows(), static_cast<double>(-centre.top));
  const Eigen::ArrayXf x = axis(image.cols(), static_cast<double>(-centre.left));
  constexpr std::complex<float> kPhase(0, -2 * std::numbers::pi_v<float>);
  const Spectrum by_fy = kPhase * transform(image.colwise() * y);
  const Spectrum by_fx = kPhase * transform(image.rowwise() * x.transpose());
  const Image fy = frequencies.down.replicate(1, by_fy.cols());
  const Image fx = frequencies.across.transpose().replicate(by_fy.rows(), 1);
  return {transform(image), by_fx * fx - by_fy * fy, by_fx * fy + by_fy * fx};
}

Image fade(const Image& squared_ratio) { return 1 / (1 + squared_ratio.min(1e9F).square()); }

}  // namespace

Metacalibration::Metacalibration(const Stamp& stamp, const Image& second_noise, bool turned) {
  const Box window = Box::of(stamp.pixels).placed_in({kMargin, kMargin});
  const Index size = window.rows + 2 * kMargin;
  const auto held_frequencies = math::frequencies(size, size);
  const math::Frequencies& frequencies = *held_frequencies;
  const auto of_kernel = [size](const Image& kernel) {
    return math::transfer_function(kernel, size, size);
  };
  const std::array psf = expansion(stamp.psf, frequencies, of_kernel);
  const Image psf_power = psf[0].abs2().max(1e-10F);

  // The noise's power once the PSF is taken out.
  const Image sky_noise = stamp.noise.colour(size, size) / psf_power;
  const Image both = sky_noise + quarter_turn_of_power(sky_noise);
  sigma_ = stamp.noise.sigma * std::sqrt(both(0));
  const Image blur = both * (1 / both(0));
  const Image transfer =
      blur.rsqrt() * fade(blur * (kWeakestTransfer * kWeakestTransfer)) *
      fade((frequencies.squared * (1 / (kHighestFrequency * kHighestFrequency))).cube().square());
  const Box centre = window.resized(1, 1);
  psf_ = math::inverse_fft(
      frequencies.point(static_cast<double>(centre.top), static_cast<double>(centre.left)),
      transfer);

  const Spectrum inverse_psf = psf[0].conjugate() * psf_power.inverse();
  const auto add = [&](const Image& pixels, bool turn) {
    const std::array data = expansion(mirrored_outwards(pixels), frequencies, math::fft);
    const Spectrum sky = data[0] * inverse_psf;
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      const Image term =
          math::inverse_fft(i == 0 ? sky : (data[i] - sky * psf[i]) * inverse_psf, transfer);
      terms_[i] += cut(turn ? quarter_turn(term) : term, window);
    }
  };
  terms_.fill(Image::Zero(window.rows, window.cols));
  add(stamp.pixels, turned);
  add(second_noise, !turned);
}

Stamp Metacalibration::sheared(float g1, float g2) const {
  return {terms_[0] + g1 * terms_[1] + g2 * terms_[2], psf_, {sigma_}};
}

}  // namespace skysharp::shear
