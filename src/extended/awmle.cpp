#include "extended/multiscale.hpp"
#include "math/starlet.hpp"

namespace skysharp::extended {
namespace {

/// The variance of a plane of white noise of unit variance.
float noise_gain(int plane) {
  const Index samples = Index{8} << plane;
  const Eigen::ArrayXf frequency = axis(samples, 0, 1. / static_cast<double>(samples));
  return math::starlet_plane(frequency, frequency, plane).square().mean();
}

/// Peels the planes of the starlet transform off an image, the finest first.
struct Peeler {
  void peel(const Grid& grid, const Image& image, int scale) {
    const Image& finer = scale == 0 ? image : remainder;
    plane.resizeLike(image);
    spare.resizeLike(image);
    grid.filter(finer, Separable::spline(scale), spare);
    grid.each([&](Index i) { plane(i) = finer(i) - spare(i); });
    remainder.swap(spare);
  }

  Image plane;
  Image remainder;
  Image spare;
};

class StarletFilter {
 public:
  explicit StarletFilter(const Problem& problem)
      : grid_(problem.grid),
        criteria_(problem.settings),
        product_(grid_.blank()),
        mask_(grid_.blank()) {}

  void operator()(std::vector<Strand>& strands) {
    if (data_masks_.empty()) judge_data(strands);
    const bool correlates = strands.size() == 2;
    for (int scale = 0; scale < std::ssize(criteria_.masks); ++scale) {
      const Significance kind = criteria_.masks[scale];
      for (int k = 0; correlates && k < 2; ++k)
        objects_[k].peel(grid_, strands[k].lucy.object, scale);
      if (kind == Significance::correlation) find_correlation_mask();
      for (std::size_t k = 0; k < strands.size(); ++k) {
        Image& residual = strands[k].lucy.excess;
        residuals_[k].peel(grid_, residual, scale);
        const Image& plane = residuals_[k].plane;
        // The planes and the remainder sum to the residual, so only what is refused need go.
        if (kind == Significance::sigma) {
          find_sigma_mask(plane, strands[k].variance, kResidualFloor * noise_gain(scale));
          const Image& in_data = data_masks_[k][scale];
          grid_.each([&](Index i) { residual(i) -= (1 - in_data(i) * mask_(i)) * plane(i); });
        } else if (kind == Significance::correlation) {
          grid_.each([&](Index i) { residual(i) -= (1 - mask_(i)) * plane(i); });
        }
      }
    }
  }

 private:
  void judge_data(const std::vector<Strand>& strands) {
    for (const Strand& strand : strands) {
      std::vector<Image>& masks = data_masks_.emplace_back();
      const Image pixels = strand.filled(grid_);
      for (int scale = 0; scale < std::ssize(criteria_.masks); ++scale) {
        residuals_[0].peel(grid_, pixels, scale);
        find_sigma_mask(residuals_[0].plane, strand.variance, kDataFloor * noise_gain(scale));
        masks.push_back(mask_);
      }
    }
  }

  void local_mean(const Image& first, const Image& second, Image& mean) {
    grid_.each([&](Index i) { product_(i) = first(i) * second(i); });
    mean.resizeLike(product_);
    grid_.filter(product_, criteria_.window, mean);
  }

  void find_sigma_mask(const Image& plane, const Image& variance, float gain) {
    local_mean(plane, plane, mask_);
    grid_.each_row([&](Index row) { to_sigma_mask(mask_.row(row), variance.row(row), gain); });
  }

  void find_correlation_mask() {
    local_mean(objects_[0].plane, objects_[1].plane, mask_);
    for (Peeler& object : objects_) local_mean(object.plane, object.plane, object.spare);
    grid_.each_row([&](Index row) {
      to_correlation_mask(mask_.row(row), objects_[0].spare.row(row), objects_[1].spare.row(row),
                          criteria_.alpha);
    });
  }

  const Grid& grid_;
  Criteria criteria_;
  std::array<Peeler, 2> residuals_;
  std::array<Peeler, 2> objects_;
  std::vector<std::vector<Image>> data_masks_;  ///< by strand and scale
  Image product_;
  Image mask_;
};

}  // namespace

Image restore_awmle(Problem& problem) {
  return restore_multiscale(problem, StarletFilter(problem));
}

}  // namespace skysharp::extended
