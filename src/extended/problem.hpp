#pragma once

#include "extended/grid.hpp"
#include "extended/restore.hpp"

namespace skysharp::extended {

/// The variance of a pixel.
struct NoiseLaw {
  float read = 0;
  float shot = 0;  ///< for each unit of light: the inverse of the gain
  float sky = 0;   ///< the light that was subtracted

  [[nodiscard]] float variance(float level) const { return read + shot * larger(level + sky, 0); }
  [[nodiscard]] NoiseLaw times(float factor) const { return {read * factor, shot * factor, sky}; }
};

/// The mean of some frames, less the sky.
struct Stack {
  Image pixels;      ///< 0 where there are none
  Image share;       ///< of the frames that have the pixel; 0 in the margin
  NoiseLaw noise{};  ///< where all have it

  /// The pixels smoothed over their gaps.
  [[nodiscard]] Image smoothed(const Grid& grid) const;
  void subtract_sky(const Grid& grid, float level);
  /// A first guess at the object: smooth, and continued into the margin and the gaps.
  [[nodiscard]] Image first_guess(const Grid& grid) const;
  /// The mean of `level` weighted by its light: the brightness of the object, not of the frame.
  [[nodiscard]] float typical(const Grid& grid, const Image& level) const;
  /// The mean of squared residuals over their variance, weighted by the model's light. It is 1
  /// where the model is the truth.
  [[nodiscard]] double misfit(const Grid& grid, const Image& model) const;
};

/// What a method works on. Its pixels are in units of a power of two that puts the brightest near
/// 1000, so that no constant depends on the image's units.
class Problem {
 public:
  Problem(const Grid& on, const Input& from, const Settings& chosen, const Listener& listener);

  /// The frames first, first + step, ...
  [[nodiscard]] Stack stack(Index first, Index step) const;
  /// Two stacks with independent noise. A single frame is split by thinning.
  [[nodiscard]] std::array<Stack, 2> halves() const;

  /// The user's number, or else the method's.
  [[nodiscard]] Index iterations(Index usual) const {
    return settings.iterations > 0 ? settings.iterations : usual;
  }
  void iterated(const Image& object);
  void finish(const Image& object);

  const Grid& grid;
  const Input& input;
  const Settings& settings;
  float unit = 1;
  Stack data;  ///< of all frames
  Image psf;   ///< the calibrators' mean
  Findings findings;

 private:
  [[nodiscard]] Stack read(Index first, Index step) const;
  [[nodiscard]] Bands bands(const Image& object) const;

  const Listener& listener_;
};

/// The noise of a stack of `frames` frames: what the settings give, and the rest from the pixels.
NoiseLaw estimate_noise(const Problem& problem);

// Each method returns the object.
Image restore_auto(Problem& problem);
Image restore_rl(Problem& problem);
Image restore_awmle(Problem& problem);
Image restore_acmle(Problem& problem);
Image restore_mistral(Problem& problem);
Image restore_idac(Problem& problem);

}  // namespace skysharp::extended
