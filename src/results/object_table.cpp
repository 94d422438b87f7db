#include "results/object_table.hpp"

namespace skysharp::results {
namespace {

/// Scripts may read an exported table by position, so these stay in the order that was released.
/// Any others follow, by name.
constexpr std::array kFirstColumns{"id",
                                   "field",
                                   "input_row",
                                   "flags",
                                   "x",
                                   "y",
                                   "ra",
                                   "dec",
                                   "centroid_x",
                                   "centroid_y",
                                   "noise",
                                   "sky",
                                   "snr",
                                   "flux",
                                   "restored_flux",
                                   "size",
                                   "g1",
                                   "g2",
                                   "flux_error",
                                   "size_error",
                                   "g1_error",
                                   "g2_error",
                                   "sky_size",
                                   "sky_g1",
                                   "sky_g2",
                                   "chi2",
                                   "residual_peak",
                                   "observed_size",
                                   "psf_size",
                                   "psf_g1",
                                   "psf_g2",
                                   "masked_fraction",
                                   "neighbour_light",
                                   "window",
                                   "iterations",
                                   "stamp_checksum",
                                   "shear_g1",
                                   "shear_g2",
                                   "shear_r11",
                                   "shear_r12",
                                   "shear_r21",
                                   "shear_r22",
                                   "shear_snr",
                                   "shear_snr_1p",
                                   "shear_snr_1m",
                                   "shear_snr_2p",
                                   "shear_snr_2m",
                                   "shear_size",
                                   "shear_size_1p",
                                   "shear_size_1m",
                                   "shear_size_2p",
                                   "shear_size_2m"};

}  // namespace

ObjectTable::ObjectTable(OutputFile& file) : TableReader(file.path()), file_(file) {
  std::vector<std::string> datasets = file.members("objects");
  std::ranges::stable_sort(datasets, {}, [](const std::string& dataset) {
    return std::ranges::find(kFirstColumns, dataset) - kFirstColumns.begin();
  });
  for (const std::string& dataset : datasets) {
    std::string unique = dataset;
    while (find({unique})) unique += "_input";
    const std::string path = "objects/" + dataset;
    descriptions_.push_back({unique, dataset, file.type(path), file.text_attribute(path, "unit"),
                             file.text_attribute(path, "description")});
    headings_.push_back({unique});
  }
}

std::vector<double> ObjectTable::numbers(Column column) const {
  return values<double>(descriptions_[column.index]);
}

std::optional<std::vector<std::int64_t>> ObjectTable::integers(Column column) const {
  if (!descriptions_[column.index].whole()) return std::nullopt;
  return values<std::int64_t>(descriptions_[column.index]);
}

}  // namespace skysharp::results
