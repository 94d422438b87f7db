// Reweighted l1 on undecimated wavelets, with positivity: Sureau et al. (2020), Eq. 8.

#include <array>

#include "math/sparse_solver.hpp"
#include "math/starlet.hpp"
#include "methods/lambda_options.hpp"
#include "methods/method.hpp"

namespace skysharp::methods {
namespace {

/// For each plane, in sigmas of the noise that H* leaves in it.
constexpr std::array kThresholds{3.F, 4.F, 4.F};
constexpr math::StoppingRule kSparseStop{150, 3e-3F};

math::Solution restore_sparse(const Likelihood& likelihood, float multiplier) {
  const math::Frequencies& frequencies = likelihood.frequencies();
  std::vector<math::SparseSolver::Plane> planes;
  for (int plane = 0; const float sigmas : kThresholds) {
    Image filter = math::starlet_plane(frequencies.down, frequencies.across, plane++);
    const float noise = likelihood.noise_after({filter});
    planes.push_back({std::move(filter), multiplier * sigmas * noise});
  }
  math::SparseSolver solver(likelihood.misfit(), planes, likelihood.linear_sky());
  const int first_pass = solver.solve(kSparseStop).iterations;
  solver.reweight();
  math::Solution solution = solver.solve(kSparseStop);
  solution.iterations += first_pass;
  solution.pixels = likelihood.through_target(solution.pixels);
  return solution;
}

Restorer make_sparse(const Settings& settings) {
  return [multiplier = static_cast<float>(settings.arguments[lambda_multiplier()])](
             const Likelihood& likelihood) { return restore_sparse(likelihood, multiplier); };
}

}  // namespace

Method sparse() {
  return {.name = "sparse",
          .make_restorer = make_sparse,
          .parameters = {lambda_multiplier()},
          .calibration = {{1.02, 0.91, 0.40}, {1.75, 0.90, 0.09}}};
}

}  // namespace skysharp::methods
