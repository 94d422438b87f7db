// An object of a finished run, beside the data that it came from.

#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>

#include "plot/picture.hpp"
#include "results/origins.hpp"
#include "results/output_file.hpp"
#include "survey/field.hpp"

namespace skysharp::views {

enum class View : std::uint8_t { observed, psf, restored, residual };
inline constexpr std::array kViewNames{"observed", "psf", "restored", "residual"};

struct ObjectViews {
  /// In the field's pixels and units, and empty if unknown. The observed view is what the method
  /// saw, without sky or neighbours. The PSF's origin lies on the object.
  std::map<View, Patch> views;
  Box stamp;        ///< where the saved stamp lies
  Box light;        ///< the part that is worth a look
  float noise = 0;  ///< the sigma of a pixel

  /// The view within `frame`, binned to at most `side` pixels across.
  [[nodiscard]] plot::Picture picture(View view, const Box& frame, Index side) const;
};

Option folder_option(Path& folder);

/// Reads objects. Every failure is an InputError.
class ViewReader {
 public:
  /// `folder`, unless it is empty, stands for the one that the run was started in.
  ViewReader(results::OutputFile& file, Path folder);

  /// With the restored view alone, which needs no input. The object must have been restored.
  ObjectViews restored(std::int64_t row);
  /// Adds the other views, by reading the run's inputs again.
  void add_input(std::int64_t row, ObjectViews& object);

  /// With all views. Objects that share a tile are read together, so ask for many at once.
  std::vector<ObjectViews> with_input(std::span<const std::int64_t> rows);

  survey::FieldSettings field_of(std::int64_t row);
  /// The object as its input has it, and the scene that it lies in. They last until the next call.
  std::pair<const Source&, const Scene&> find(std::int64_t row);

 private:
  /// Opens the object's field, and returns the unit that holds it.
  std::size_t unit_of(std::int64_t row);

  results::OutputFile& file_;
  results::Origins origins_;
  /// Another version measures the noise in another way, so that a new value proves no change.
  bool same_version_;
  double target_fwhm_;

  struct OpenField {
    std::int64_t index;
    survey::FieldSettings settings;
    std::unique_ptr<survey::Field> field;
    std::unordered_map<std::int64_t, std::size_t> units{};  ///< by input row
    std::size_t listed = 0;                                 ///< the units that are among those
  };
  std::optional<OpenField> open_;
  struct OpenUnit {
    std::size_t number;
    std::vector<Scene> scenes;
  };
  std::optional<OpenUnit> unit_;
};

}  // namespace skysharp::views
