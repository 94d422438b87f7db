#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <random>

namespace skysharp {

enum class Purpose : std::uint8_t {
  weights,
  psf,
  training_batch,
  training_sample,
  validation_batch,
  validation_sample,
  object,
  position,
  sky_noise,
  filling,
  second_noise,
  calibration,
};

/// A stream of random numbers fixed by its key alone, so that no result depends on which thread
/// or rank draws it. The generator is SplitMix64 (Steele, Lea and Flood 2014).
class Random {
 public:
  using result_type = std::uint64_t;

  Random(std::int64_t seed, std::int64_t object, Purpose purpose) {
    for (const std::int64_t key : {seed, object, static_cast<std::int64_t>(purpose)}) {
      state_ = (*this)() ^ static_cast<result_type>(key);
    }
  }

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
  result_type operator()() {
    result_type bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
  }

  double uniform(double low = 0, double high = 1) {
    return std::uniform_real_distribution(low, high)(*this);
  }
  double log_uniform(double low, double high) {
    return std::exp(uniform(std::log(low), std::log(high)));
  }
  /// Both bounds are included.
  int integer(int low, int high) { return std::uniform_int_distribution(low, high)(*this); }
  bool chance(double probability) { return uniform() < probability; }
  float normal() { return normal_(*this); }

 private:
  result_type state_ = 0;
  std::normal_distribution<float> normal_;
};

}  // namespace skysharp
