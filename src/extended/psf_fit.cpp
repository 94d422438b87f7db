#include "extended/psf_fit.hpp"

#include <numbers>

#include "math/conjugate_gradients.hpp"

namespace skysharp::extended {

PsfFit::PsfFit(const Grid& grid, const Image& object)
    : grid_(grid),
      object_(object),
      spectrum_(grid.transform(object)),
      power_(grid.circular_mean(spectrum_.abs2())) {}

void PsfFit::improve(Image& psf, const Image& pixels, const Image& weights, const PsfPrior& prior,
                     int steps) const {
  const Box size = Box::of(psf);
  const Image negative = prior.negativity * (psf < 0).cast<float>();
  // The gradient at a kernel; without the data and the prior's centre, the curvature along it.
  const auto slope = [&](const Image& kernel, float with_data) -> Image {
    const LineSpectrum transfer = grid_.transfer(kernel);
    Image misfit = grid_.inverse(grid_.lines(transfer * spectrum_));
    grid_.each([&](Index i) { misfit(i) = weights(i) * (misfit(i) - with_data * pixels(i)); });
    const LineSpectrum pull = grid_.lines(spectrum_.conjugate() * grid_.transform(misfit) +
                                          prior.stiffness * (transfer - with_data * prior.centre));
    return grid_.kernel(pull, size) + negative * kernel;
  };

  const auto light = [&](Index i) { return object_(i) * object_(i); };
  const auto weight = static_cast<float>(grid_.sum([&](Index i) { return weights(i) * light(i); }) /
                                         (grid_.sum(light) + 1e-30));
  const Image compliance =
      (weight * power_ + prior.stiffness + prior.negativity + 1e-20F).inverse();
  // The preconditioner favours high frequencies, so it must not see the kernel's edge.
  const auto arch = [](Index count) {
    const double step = std::numbers::pi / static_cast<double>(count);
    return axis(count, step / 2, step).sin().eval();
  };
  const Image taper = outer(arch(size.rows), arch(size.cols));
  psf += math::conjugate_gradients(
      [&](const Image& direction) { return slope(direction, 0); },
      [&](const Image& residual) {
        return (taper *
                grid_.kernel(grid_.lines(compliance * grid_.transfer(taper * residual)), size))
            .eval();
      },
      -slope(psf, 1), steps);
}

}  // namespace skysharp::extended
