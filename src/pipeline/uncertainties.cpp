#include "uncertainties.hpp"

#include <string_view>

#include "skysharp/measure/uncertainty.hpp"

namespace skysharp::pipeline {
namespace {

/// The Tikhonov filters whose noise best predicts the methods' scatter, as multiples of SURE's
/// lambda. A size draws on finer detail than an ellipticity.
constexpr float kSizeLambda = 0.1F;
constexpr float kShapeLambda = 10;

struct MethodCalibration {
  std::string_view method;
  measure::Calibration size;
  measure::Calibration shape;
};

/// Fitted to the scatter over repeated noise draws, as docs/shear.md describes. A method that is
/// not listed takes the first.
constexpr std::array kCalibrations{
    MethodCalibration{"tikhonet", {1.10, 0.86, 0.20}, {1.50, 0.74, 0.13}},
    MethodCalibration{"sharpnet", {0.99, 1.30, 0.22}, {1.23, 0.87, 0.12}},
    MethodCalibration{"tikhonov", {1.11, 1.05, 0.50}, {1.57, 0.57, 0.11}},
    MethodCalibration{"admmnet", {0.95, 1.30, 0.60}, {1.93, 0.74, 0.16}},
    MethodCalibration{"sparse", {1.00, 0.86, 0.44}, {2.02, 0.74, 0.11}},
    MethodCalibration{"lowrank", {0.98, 0.86, 0.51}, {1.46, 0.74, 0.18}},
};

const MethodCalibration& calibration_of(std::string_view method) {
  const auto* found = std::ranges::find(kCalibrations, method, &MethodCalibration::method);
  return found == kCalibrations.end() ? kCalibrations.front() : *found;
}

measure::LinearResponse linear_response(const methods::Problem& problem, float multiple,
                                        double target_sigma) {
  const math::Frequencies& frequencies = problem.frequencies();
  const Image gain =
      problem.filter(methods::Penalty::smooth, multiple * problem.cautious_lambda()).gain;
  const Image passed = gain * problem.misfit().power;
  measure::LinearResponse linear{frequencies, passed / frequencies.target, passed * gain};
  if (const double wider = target_sigma * target_sigma - kTargetSigma * kTargetSigma; wider > 0)
    linear.noise_power *= frequencies.gaussian(std::sqrt(2 * wider));
  return linear;
}

}  // namespace

void Uncertainties::set_size_error(Row& row) const {
  row.size_error = static_cast<float>(
      measure::size_error(restored, shape, linear_response(problem, kSizeLambda, target_sigma),
                          calibration_of(method.name).size));
}

void Uncertainties::set_ellipticity_errors(Row& row) const {
  if (std::isnan(row.g1)) return;
  const Eigen::Array2d errors = measure::shear_error(
      restored, shape, {row.g1, row.g2}, linear_response(problem, kShapeLambda, target_sigma),
      calibration_of(method.name).shape);
  row.g1_error = static_cast<float>(errors[0]);
  row.g2_error = static_cast<float>(errors[1]);
}

}  // namespace skysharp::pipeline
