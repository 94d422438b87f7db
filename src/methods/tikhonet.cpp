#include "network.hpp"

namespace skysharp::methods {
namespace {

/// Lambda and the input's norm change with the amount of empty sky, so both come from a region of
/// this size at most, around the brightest light.
constexpr Index kReferenceSize = 48;
constexpr float kInputNorm = 8;

Box reference_region(const Problem& problem) {
  const Box& window = problem.window();
  if (window.rows <= kReferenceSize && window.cols <= kReferenceSize) return window;
  const auto [row, col] = peak_of(problem.apply(problem.filter(Penalty::smooth, 1)));
  Box region =
      Box::around(window.top + row, window.left + col, std::min(window.rows, kReferenceSize),
                  std::min(window.cols, kReferenceSize));
  region.top = std::clamp(region.top, window.top, window.bottom() - region.rows);
  region.left = std::clamp(region.left, window.left, window.right() - region.cols);
  return region;
}

Encoding encode_for_tikhonet(const Problem& problem, const LambdaChoice& choice) {
  const Box region = reference_region(problem);
  const float lambda =
      region == problem.window()
          ? problem.lambda(Penalty::identity, choice)
          : Problem(problem.observation(), region).lambda(Penalty::identity, choice);
  Image solution = problem.apply(problem.filter(Penalty::identity, lambda));
  const float norm = crop(solution, region.within(problem.window())).matrix().norm();
  const float scale = std::max(norm / kInputNorm, 1e-20F);
  solution /= scale;
  return {.fold = 1,
          .input = {solution.data(), solution.data() + solution.size()},
          .basis = std::vector<float>(solution.size(), scale),
          .base = Image::Zero(solution.rows(), solution.cols())};
}

}  // namespace

const Preprocessing kTikhonetPreprocessing{
    "tikhonet", 1, 1, [](const Problem& problem) { return encode_for_tikhonet(problem, {}); }};

Restorer make_tikhonet_restorer(const Settings& settings) {
  return [&settings, network = std::make_shared<Network>(settings)](const Problem& problem) {
    return math::Solution{network->run(encode_for_tikhonet(problem, settings.lambda))};
  };
}

}  // namespace skysharp::methods
