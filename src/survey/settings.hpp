#pragma once

#include <string>
#include <vector>

#include "core/options.hpp"

namespace skysharp::survey {

/// Where one field's data are, and how to read them.
struct FieldSettings {
  Path image;
  Path stamps;
  Path meds;
  Path noise_stamps;

  Path weight;
  std::string weight_type = "none";
  double gain = 0;
  Path mask;
  std::vector<std::int64_t> mask_bits;
  double saturation = 0;
  Path segmentation;
  Path background;
  std::string sky = "estimate";
  std::int64_t sky_cell = 64;

  Path catalog;
  std::string id_column;
  std::string x_column;
  std::string y_column;
  std::string ra_column;
  std::string dec_column;
  std::string select;
  bool clip_catalog = false;
  double detect_threshold = 1.5;

  Path psf;
  double psf_sampling = 1;
  Path psf_positions;
  std::vector<std::int64_t> psf_grid;
  double psf_offset_x = 0;
  double psf_offset_y = 0;

  // These two are options of the whole run.
  std::vector<std::string> copy_columns;
  /// Whether cutouts are to hold what only shear needs.
  bool for_shear = false;

  Options options();
  /// The image, cube or MEDS file.
  [[nodiscard]] const Path& pixels() const;
  /// The file that decides which objects there are.
  [[nodiscard]] const Path& objects() const { return catalog.empty() ? pixels() : catalog; }
  [[nodiscard]] bool needs_detection() const { return !image.empty() && catalog.empty(); }
  /// The members that hold a path, if it is not empty.
  [[nodiscard]] std::vector<Path*> paths();
  /// The files that those name, without their extensions and planes.
  [[nodiscard]] std::vector<Path> files();

  template <class Archive>
  void serialize(Archive& archive) {
    for (const Option& option : options())
      std::visit([&](auto* value) { archive(*value); }, option.value);
    archive(copy_columns, for_shear);
  }
};

}  // namespace skysharp::survey
