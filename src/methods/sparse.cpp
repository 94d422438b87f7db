// Reweighted l1 on undecimated wavelets, with positivity: Sureau et al. (2020), Eq. 8.

#include <array>

#include "skysharp/math/sparse_solver.hpp"
#include "skysharp/math/starlet.hpp"
#include "skysharp/methods/method.hpp"

namespace skysharp::methods {
namespace {

/// For each plane, in sigmas of the noise that H* leaves in it.
constexpr std::array kThresholds{3.F, 4.F, 4.F};
constexpr math::StoppingRule kSparseStop{150, 3e-3F};

math::Solution restore_sparse(const Problem& problem, float multiplier) {
  const math::Frequencies& frequencies = problem.frequencies();
  std::vector<math::SparseSolver::Plane> planes;
  for (int plane = 0; const float sigmas : kThresholds) {
    Image filter = math::starlet_plane(frequencies.down, frequencies.across, plane++);
    const float noise = problem.noise_after({filter});
    planes.push_back({std::move(filter), multiplier * sigmas * noise});
  }
  math::SparseSolver solver(problem.misfit(), planes, problem.linear_sky());
  const int first_pass = solver.solve(kSparseStop).iterations;
  solver.reweight();
  math::Solution solution = solver.solve(kSparseStop);
  solution.iterations += first_pass;
  solution.pixels = problem.through_target(solution.pixels);
  return solution;
}

}  // namespace

Restorer make_sparse_restorer(const Settings& settings) {
  return [&settings](const Problem& problem) {
    return restore_sparse(problem, settings.lambda.multiplier);
  };
}

}  // namespace skysharp::methods
