#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "skysharp/core/flags.hpp"
#include "skysharp/core/observation.hpp"
#include "skysharp/survey/partition.hpp"
#include "skysharp/survey/settings.hpp"

namespace skysharp::survey {

/// The zero-based pixel nearest to a FITS coordinate, which must be finite.
inline Index nearest_pixel(double coordinate) {
  return static_cast<Index>(std::floor(coordinate - 0.5));
}

/// A box of that size whose central pixel is the one nearest to FITS's (x, y).
inline Box box_at(double x, double y, const Box& size) {
  return Box::around(nearest_pixel(y), nearest_pixel(x), size.rows, size.cols);
}

/// An object's identity and place.
struct Entry {
  std::int64_t row = 0;        ///< among the field's objects, in input order
  std::int64_t input_row = 0;  ///< the same, counting the rows that were not selected
  std::int64_t id = 0;
  double x = kMissing;
  double y = kMissing;
  double ra = kMissing;
  double dec = kMissing;
  Eigen::Matrix2d jacobian = Eigen::Matrix2d::Constant(kMissing);  ///< see io::Wcs
};

/// An object's pixels, ready for a method. Boxes are in the observation's pixels.
struct Cutout {
  Flags flags = 0;
  Observation observation{};
  /// For shear, in a field: the pixels again, in a square that is centred on the object.
  Patch square{};
  Patch second_noise{};  ///< for shear: another realisation of the noise, if the input has one
  Box window{};          ///< covers the object's significant light
  Box light{};           ///< that light without a margin; empty for a ready-cut stamp
  Image support{};  ///< over the window: 1 on that light, fading to 0; empty for a ready-cut stamp
  bool ready_cut = false;
  /// The observation's first pixel, in those of the field.
  Index top = 0;
  Index left = 0;
  /// A power of two that the pixels were divided by, so that their squares fit in a float.
  double unit = 1;
  double sky = 0;              ///< that was subtracted, in the field's units
  double masked_fraction = 0;  ///< of the pixels on and around the light
  double neighbour_light = 0;  ///< the fraction of the light on the object that was not its own
};

/// A catalogue's column, for all of its rows: exact if it is written as whole numbers.
using CatalogColumn = std::variant<std::vector<std::int64_t>, std::vector<double>>;

/// A set of objects, in units that are fixed by the input alone. Only the function that `read`
/// returns may be used by threads.
class Field {
 public:
  using Cutter = std::function<Cutout(const Entry& entry)>;

  Field() = default;
  Field(const Field&) = delete;
  Field& operator=(const Field&) = delete;
  virtual ~Field() = default;

  [[nodiscard]] virtual Partition partition() const = 0;
  /// In ascending order of row.
  [[nodiscard]] virtual std::vector<Entry> entries(std::size_t unit) const = 0;
  /// Reads all that the unit's objects need. The result does not depend on the field staying open.
  virtual Cutter read(std::size_t unit) = 0;

  /// The columns that the settings' `copy_columns` name.
  [[nodiscard]] virtual std::span<const CatalogColumn> copied_columns() const { return {}; }
  /// The size of ready-cut stamps, and otherwise empty.
  [[nodiscard]] virtual Box stamp() const { return {}; }
  /// Throws InputError if the inputs contradict each other, and returns lesser doubts. It reads
  /// pixels, which opening a field does not.
  virtual std::vector<std::string> check() { return {}; }
};

/// The (x, y) of objects.
using Positions = std::vector<Eigen::Vector2d>;

/// An image without a catalogue has the objects that were `detected` in it, or else detects them
/// now. Throws InputError.
std::unique_ptr<Field> open_field(const FieldSettings& settings,
                                  std::optional<Positions> detected = std::nullopt);

/// What is left of a field that cannot be opened: its catalogue's objects, if those can be read.
std::unique_ptr<Field> open_unreadable_field(const FieldSettings& settings);

}  // namespace skysharp::survey
