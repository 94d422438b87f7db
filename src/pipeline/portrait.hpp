// An object of a finished run, beside the data that it came from.

#pragma once

#include <array>
#include <map>

#include "plan.hpp"
#include "skysharp/pipeline/output_file.hpp"
#include "skysharp/plot/picture.hpp"

namespace skysharp::pipeline {

enum class View : std::uint8_t { observed, psf, restored, residual };
inline constexpr std::array kViewNames{"observed", "psf", "restored", "residual"};

struct Portrait {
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

/// Reads portraits, soonest in the order of their rows. Every failure is an InputError.
class Portraits {
 public:
  /// `folder`, unless it is empty, stands for the one that the run was started in.
  Portraits(OutputFile& file, Path folder);

  /// With the restored view alone, which needs no input. The object must have been restored.
  Portrait restored(std::int64_t row);
  /// Adds the other views, by reading the run's inputs again.
  void add_input(std::int64_t row, Portrait& portrait);

  survey::FieldSettings field_of(std::int64_t row);
  /// The object as its input describes it.
  survey::Entry entry(std::int64_t row) { return locate(row).entry; }

 private:
  struct Place {
    survey::Field& field;
    std::size_t unit;
    survey::Entry entry;
  };
  Place locate(std::int64_t row);

  OutputFile& file_;
  Path folder_;
  double target_fwhm_;
  std::map<std::string, std::vector<std::string>> field_texts_;
  FieldCache cache_;
  std::size_t last_unit_ = 0;
};

}  // namespace skysharp::pipeline
