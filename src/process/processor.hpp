#pragma once

#include <optional>
#include <span>

#include "core/table.hpp"
#include "core/timings.hpp"
#include "measure/measurement.hpp"
#include "methods/method.hpp"
#include "shear/response.hpp"

namespace skysharp::process {

/// What is done to every source.
struct Settings {
  const methods::Method* method = &methods::all_methods().front();
  methods::Settings of_method{};
  double target_fwhm = kTargetFwhm;
  bool shear = false;
  Box stamp_size{0, 0, 64, 64};
};

Option target_fwhm_option(double& fwhm);

/// The columns that a processor fills, and the steps that have declared them.
struct Columns {
  explicit Columns(bool with_shear);

  Schema schema;
  Key<std::int64_t> id, input_row;
  Key<Flags> flags;
  Key<double> x, y, ra, dec;
  Key<std::uint32_t> stamp_checksum;
  std::vector<measure::Measurement> measurements;
  std::optional<shear::Response> shear;
};

std::uint32_t stamp_checksum(std::span<const float> stamp);

/// Takes the sources of scenes to their rows and stamps. A source that fails is flagged, and its
/// stamp is NaN. It keeps scratch memory, so each thread has its own.
class Processor {
 public:
  /// The settings must outlive it.
  explicit Processor(const Settings& settings);

  [[nodiscard]] const Schema& schema() const { return columns_.schema; }

  struct Result {
    Table rows;
    std::vector<Image> stamps;
  };
  Result process(const Scene& scene);

  /// One source, so that threads can share a scene. `row` must begin with the schema's columns.
  /// `stamp` is empty if none is wanted. Returns the row's flags.
  Flags process(const Scene& scene, const Source& source, Record row, std::span<float> stamp,
                StageClock& clock);

  /// Restores a cutout, and shows it to `use`. Returns the flags that the method raises.
  Flags restore(const Source& source, const Eigen::Matrix2d& jacobian, const Cutout& cutout,
                StageClock& clock, const std::function<void(const measure::Restoration&)>& use);

 private:
  [[nodiscard]] Flags measure(const measure::Restoration& object, Record row, StageClock& clock);

  const Settings& settings_;
  Columns columns_;
  methods::Restorer restorer_;
};

}  // namespace skysharp::process
