#include "sim/psf_errors.hpp"

#include "math/noise.hpp"
#include "psf/cleaning.hpp"
#include "sky/target.hpp"

namespace skysharp::sim {

Image blurred(const Sky& sky, const Image& psf, const PsfError& error) {
  const Index size = sky.spectrum.rows();
  math::Spectrum transfer = math::transfer_function(psf, size, size);
  if (error.size != 0) {
    // Exact, to first order, for a Gaussian.
    const auto frequencies = math::frequencies(size, size);
    const Eigen::ArrayXf& down = frequencies->down;
    const Image plus = frequencies->squared.colwise() - 2 * down.square();
    const Image widening = static_cast<float>(error.size) +
                           (static_cast<float>(error.g1) * plus +
                            static_cast<float>(2 * error.g2) * outer(down, frequencies->across)) /
                               (frequencies->squared + 1e-12F);
    const Image decay = -transfer.abs2().max(1e-6F).min(1.F).log();
    const Image lopsided =
        ((static_cast<float>(error.coma.real()) * down).replicate(1, decay.cols()).rowwise() +
         static_cast<float>(error.coma.imag()) * frequencies->across.transpose()) *
        (frequencies->squared + 1e-12F).rsqrt() * decay * decay.sqrt();
    math::Spectrum factor(decay.rows(), decay.cols());
    factor.real() =
        (-widening * decay).exp() * (1 - static_cast<float>(error.wings) * decay / (decay + 0.2F));
    factor.imag() = factor.real() * lopsided;
    transfer *= factor;
  }
  if (!error.undersampled) return math::inverse_fft(sky.spectrum * transfer);

  // Beyond the band, the PSF is taken to fall as the target does. A centred star stays as it was.
  const Target& target = *target_of(size, size);
  const Index nyquist = size / 2;
  const float share = std::max(transfer(nyquist, 0).real() + transfer(0, nyquist).real(), 0.F) /
                      (2 * target.sampled(0, nyquist));
  return math::inverse_fft(sky.spectrum * (transfer - share * target.sampled)) +
         share * sky.through_target;
}

Image as_measured(Random& random, const Image& psf) {
  const Index side = std::min<Index>(2 * random.integer(12, 28) + 1, psf.rows());
  const Box kept = Box::of(psf).resized(side, side);
  const auto noise = static_cast<float>(random.log_uniform(1e-4, 2e-3)) * psf.matrix().norm();
  const PsfImage cleaned =
      psf::clean(cut(psf, kept) + noise * math::white_noise(random, side, side));
  // A PSF that was moved would no longer agree with the truth.
  if (!cleaned.repair.offset.isZero()) return psf;
  return cut(cleaned.pixels, Box::of(psf).within(kept)) / cleaned.pixels.sum();
}

}  // namespace skysharp::sim
