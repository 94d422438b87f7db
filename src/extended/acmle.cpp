#include "extended/multiscale.hpp"
#include "math/curvelet.hpp"

namespace skysharp::extended {
namespace {

using math::Curvelets;

/// The pixels at which a wedge's coefficients lie.
Image sample(const Image& image, const Curvelets::Wedge& wedge) {
  const auto positions = [](Index count, Index size) {
    return axis(count, 0, static_cast<double>(size) / static_cast<double>(count))
        .cast<int>()
        .eval();
  };
  return image(positions(wedge.rows, image.rows()), positions(wedge.cols, image.cols()));
}

class CurveletFilter {
 public:
  explicit CurveletFilter(const Problem& problem)
      : grid_(problem.grid),
        criteria_(problem.settings),
        transform_(grid_.whole().rows, grid_.whole().cols, static_cast<int>(criteria_.masks.size()),
                   static_cast<int>(problem.settings.angles), problem.settings.finest == "wavelets",
                   std::bind_front(&Grid::in_any_order, &grid_)) {}

  void operator()(std::vector<Strand>& strands) {
    if (data_masks_.empty()) judge_data(strands);
    std::vector<Curvelets::Coefficients> objects;
    if (strands.size() == 2) {
      for (const Strand& strand : strands)
        objects.push_back(transform_.forward(strand.lucy.object));
    }
    for (std::size_t k = 0; k < strands.size(); ++k) {
      Strand& strand = strands[k];
      Curvelets::Coefficients residual = transform_.forward(strand.lucy.excess);
      // The last wedge is the coarse remainder, which passes whole.
      grid_.in_any_order(std::ssize(residual) - 1, [&](Index index) {
        const Curvelets::Wedge& wedge = transform_.wedges()[index];
        const Significance kind = criteria_.masks[wedge.scale];
        if (kind == Significance::sigma) {
          residual[index] *= data_masks_[k][index] *
                             sigma_mask(residual[index], wedge, strand.variance, kResidualFloor);
        }
        if (kind == Significance::correlation)
          residual[index] *= correlation_mask(objects[0][index], objects[1][index]);
      });
      strand.lucy.excess = transform_.inverse(std::move(residual));
    }
  }

 private:
  void judge_data(const std::vector<Strand>& strands) {
    for (const Strand& strand : strands) {
      const Curvelets::Coefficients data = transform_.forward(strand.filled(grid_));
      std::vector<Image>& masks = data_masks_.emplace_back(data.size());
      grid_.in_any_order(std::ssize(data), [&](Index index) {
        masks[index] =
            sigma_mask(data[index], transform_.wedges()[index], strand.variance, kDataFloor);
      });
    }
  }

  [[nodiscard]] Image sigma_mask(const math::ComplexImage& coefficients,
                                 const Curvelets::Wedge& wedge, const Image& variance,
                                 float floor) const {
    Image mask = criteria_.window.apply(coefficients.abs2());
    // A curvelet gathers noise from its whole length.
    const Image local = criteria_.window.apply(sample(variance, wedge));
    for (Index row = 0; row < mask.rows(); ++row)
      to_sigma_mask(mask.row(row), local.row(row), floor * wedge.noise_gain);
    return mask;
  }

  [[nodiscard]] Image correlation_mask(const math::ComplexImage& first,
                                       const math::ComplexImage& second) const {
    Image mask = criteria_.window.apply((first * second.conjugate()).real());
    const Image first_power = criteria_.window.apply(first.abs2());
    const Image second_power = criteria_.window.apply(second.abs2());
    for (Index row = 0; row < mask.rows(); ++row)
      to_correlation_mask(mask.row(row), first_power.row(row), second_power.row(row),
                          criteria_.alpha);
    return mask;
  }

  const Grid& grid_;
  Criteria criteria_;
  Curvelets transform_;
  std::vector<std::vector<Image>> data_masks_;  ///< by strand and wedge
};

}  // namespace

Image restore_acmle(Problem& problem) {
  return restore_multiscale(problem, CurveletFilter(problem));
}

}  // namespace skysharp::extended
