// A network refines one Tikhonov solution: Sureau et al. (2020), section 3.3.

#include "methods/lambda_options.hpp"
#include "methods/network.hpp"

namespace skysharp::methods {
namespace {

/// Lambda and the input's norm change with the amount of empty sky, so both come from a region of
/// this size at most, around the brightest light.
constexpr Index kReferenceSize = 48;
constexpr float kInputNorm = 8;

Box reference_region(const Likelihood& likelihood) {
  const Box& window = likelihood.window();
  if (window.rows <= kReferenceSize && window.cols <= kReferenceSize) return window;
  const auto [row, col] = peak_of(likelihood.apply(likelihood.filter(Penalty::smooth, 1)));
  Box region =
      Box::around(window.top + row, window.left + col, std::min(window.rows, kReferenceSize),
                  std::min(window.cols, kReferenceSize));
  region.top = std::clamp(region.top, window.top, window.bottom() - region.rows);
  region.left = std::clamp(region.left, window.left, window.right() - region.cols);
  return region;
}

Encoding encode_for_tikhonet(const Likelihood& likelihood, const LambdaChoice& choice) {
  const Box region = reference_region(likelihood);
  const float lambda =
      region == likelihood.window()
          ? likelihood.lambda(Penalty::identity, choice)
          : Likelihood(likelihood.stamp(), region).lambda(Penalty::identity, choice);
  Image solution = likelihood.apply(likelihood.filter(Penalty::identity, lambda));
  const float norm = crop(solution, region.within(likelihood.window())).matrix().norm();
  const float scale = std::max(norm / kInputNorm, 1e-20F);
  solution /= scale;
  return {.fold = 1,
          .input = {solution.data(), solution.data() + solution.size()},
          .basis = std::vector<float>(solution.size(), scale),
          .base = Image::Zero(solution.rows(), solution.cols())};
}

Restorer make_tikhonet(const Settings& settings) {
  return [lambda = lambda_choice(settings.arguments),
          network = std::make_shared<Network>(settings)](const Likelihood& likelihood) {
    return math::Solution{network->run(encode_for_tikhonet(likelihood, lambda))};
  };
}

}  // namespace

Method tikhonet() {
  const auto encode = [](const Likelihood& likelihood) {
    return encode_for_tikhonet(likelihood, {});
  };
  return {.name = "tikhonet",
          .make_restorer = make_tikhonet,
          .parameters = {lambda_rule(), lambda_multiplier()},
          .preprocessing = {{.fold = 1, .inputs = {1}, .outputs = 1, .encode = encode}},
          .calibration = {{1.09, 1.14, 0.18}, {1.32, 0.77, 0.12}},
          .band_limited = true,
          .covers_stamp = true};
}

}  // namespace skysharp::methods
