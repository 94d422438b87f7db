#include "sky/target.hpp"

#include "core/size_cache.hpp"
#include "math/fft.hpp"

namespace skysharp {
namespace {

struct TargetTransfer {
  TargetTransfer(Index rows, Index cols)
      : values(math::frequencies(rows, cols)->gaussian(kTargetSigma)) {}
  Image values;
};

}  // namespace

std::shared_ptr<const Image> target_transfer(Index rows, Index cols) {
  const std::shared_ptr<const TargetTransfer>& owner = for_size<TargetTransfer>(rows, cols);
  return {owner, &owner->values};
}

Image widened(const Image& restored, double fwhm) {
  const double sigma = std::sqrt(fwhm * fwhm - kTargetFwhm * kTargetFwhm) / kFwhmPerSigma;
  const Box padded = Box::of(restored).grown(round_up(std::lround(4 * sigma) + 1, 4));
  const Image blurred =
      math::inverse_fft(math::fft(cut(restored, padded)),
                        math::frequencies(padded.rows, padded.cols)->gaussian(sigma));
  return crop(blurred, Box::of(restored).within(padded));
}

}  // namespace skysharp
