#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/communicator.hpp"
#include "core/options.hpp"
#include "skysharp/core/image.hpp"

/// The restoration of planets and other extended objects. Equations are numbered as in Baena
/// Galle, Nunez and Gladysz (2013).
namespace skysharp::extended {

struct Settings {
  std::string method = "auto";
  double read_noise = 0;
  double gain = 0;
  std::string shot_noise = "auto";
  std::string sky = "auto";
  std::int64_t iterations = 0;
  bool fixed_psf = false;
  std::string significance = "sigma";
  std::int64_t scales = 3;
  std::int64_t window = 5;
  double alpha = 24.5;
  std::int64_t angles = 16;
  std::string finest = "curvelets";
  double mu = 0;
  double delta = 0;
  double psf_error = 0.25;
  double cutoff = 0;

  Options options();
  /// Throws InputError for what the options' ranges and choices do not catch.
  void check() const;
  /// Empty if it is not given.
  [[nodiscard]] std::optional<double> sky_level() const;
  /// Whether the method can spread one image over several ranks.
  [[nodiscard]] bool distributed() const;
};

/// Exposures of one object, and what is known of their blur.
struct Input {
  std::string name;  ///< for messages
  Index frames = 0;
  Box size;
  /// Pixels that are not finite are missing.
  std::function<Image(Index frame, const Box& box)> read;
  /// Of one size, and of unit sum.
  std::vector<Image> psfs;
  /// The modulus of the object's transform, with frequency zero at [rows / 2, cols / 2]; or empty.
  Image modulus{};
};

/// Hands an image to rank 0 in bands of rows, from the top. Every rank must call it.
using Bands = std::function<void(const std::function<void(Index row, Image band)>&)>;

/// What was found besides the object, in the image's units.
struct Findings {
  std::int64_t iterations = 0;
  double sky = 0;
  double read_noise = 0;  ///< of one frame
  double gain = 0;        ///< 0 without shot noise
  /// Only those that were estimated.
  std::vector<Image> psfs{};
  /// Sentences for the user.
  std::vector<std::string> notes{};
};

/// Both are called on every rank.
struct Listener {
  std::function<void(std::int64_t iteration, const Bands& object)> iterated;
  std::function<void(const Findings& findings, const Bands& object)> finished;
};

/// Throws InputError unless the method can work on input of this size. It reads no pixels.
void require_feasible(const Input& input, const Settings& settings, int ranks);

/// Every rank of the team calls it. An InputError is thrown by all of them alike.
void restore(const Communicator& team, int threads, const Input& input, const Settings& settings,
             const Listener& listener);

}  // namespace skysharp::extended
