#include "extended/multiscale.hpp"

namespace skysharp::extended {

Image restore_multiscale(Problem& problem, const ResidualFilter& filter) {
  constexpr Index kIterations = 200;
  const Grid& grid = problem.grid;
  std::array<Stack, 2> halves;
  std::vector<Strand> strands;
  if (std::ranges::contains(Criteria(problem.settings).masks, Significance::correlation)) {
    halves = problem.halves();
    for (const Stack& half : halves) strands.emplace_back(grid, half, problem.psf);
  } else {
    strands.emplace_back(grid, problem.data, problem.psf);
  }

  Image mean;
  const auto object = [&]() -> Image& {
    if (strands.size() == 1) return strands[0].lucy.object;
    return mean = grid.map([&](Index i) {
      return (strands[0].lucy.object(i) + strands[1].lucy.object(i)) / 2;
    });
  };
  for (Index done = 0; done < problem.iterations(kIterations); ++done) {
    std::vector<double> fluxes;
    for (Strand& strand : strands) {
      Lucy& lucy = strand.lucy;
      lucy.project();
      lucy.compare();
      fluxes.push_back(grid.sum([&](Index i) {
        const float flux = lucy.model(i) * (strand.data.share(i) + lucy.excess(i));
        strand.variance(i) = strand.data.noise.variance(lucy.model(i));
        lucy.excess(i) *= lucy.denominator(i);
        return flux;
      }));
    }
    filter(strands);
    for (std::size_t k = 0; k < strands.size(); ++k) {
      Lucy& lucy = strands[k].lucy;
      grid.each([&](Index i) {
        lucy.excess(i) =
            strands[k].data.share(i) * larger(lucy.excess(i) / lucy.denominator(i), -1);
      });
      lucy.update();
      lucy.conserve(fluxes[k]);
    }
    problem.iterated(object());
  }
  return std::move(object());
}

}  // namespace skysharp::extended
