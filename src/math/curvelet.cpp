#include "math/curvelet.hpp"

#include <map>
#include <numbers>

namespace skysharp::math {
namespace {

/// Meyer's window, which falls smoothly from 1 at 0 to 0 at 1. Its square and that of its mirror
/// image sum to 1.
double meyer(double t) {
  if (t <= 0 || t >= 1) return t <= 0 ? 1 : 0;
  return std::cos(std::numbers::pi / 2 * t * t * t * t * (35 + t * (-84 + t * (70 - 20 * t))));
}

/// The low pass of a scale is flat up to this frequency, in cycles per pixel, and ends at twice it.
double passband(int scale) { return std::ldexp(1. / 3, -scale); }

double low_pass(int scale, double down, double across) {
  return meyer(std::abs(down) / passband(scale) - 1) *
         meyer(std::abs(across) / passband(scale) - 1);
}

/// The position, from 0 to 8, at which a direction meets the unit square. East is from 0 to 2.
double pseudo_angle(double down, double across) {
  if (std::abs(across) >= std::abs(down)) return (across > 0 ? 1 : 5) + down / across;
  return (down > 0 ? 3 : 7) - across / down;
}

/// A frequency that a window covers, in cycles over the image. It may lie beyond Nyquist's.
struct Sample {
  Index down;
  Index across;
  double window;
};

/// The next number whose only factors are 2, 3 and 5.
Index smooth_size(Index size) {
  for (;; ++size) {
    Index rest = size;
    for (const Index factor : {2, 3, 5}) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) return size;
  }
}

/// Wraps a window around the origin, onto a rectangle as long as the window and as wide as its
/// widest cut, so that no two samples meet.
Curvelets::Wedge wrap(const std::vector<Sample>& samples, bool points_across, int scale,
                      const Box& image) {
  std::map<Index, std::pair<Index, Index>> cuts;
  for (const Sample& sample : samples) {
    const Index along = points_across ? sample.across : sample.down;
    const Index side = points_across ? sample.down : sample.across;
    auto& [low, high] = cuts.try_emplace(along, side, side).first->second;
    low = std::min(low, side);
    high = std::max(high, side);
  }
  Index rows = cuts.rbegin()->first - cuts.begin()->first + 1;
  Index cols = 1;
  for (const auto& [along, cut] : cuts) cols = std::max(cols, cut.second - cut.first + 1);
  if (points_across) std::swap(rows, cols);
  rows = smooth_size(rows);
  cols = smooth_size(cols);

  Curvelets::Wedge wedge{scale, rows, cols, 0, {}, {rows, cols}};
  for (const Sample& sample : samples) {
    const auto index = [&](Index height, Index width) {
      return static_cast<std::int32_t>(modulo(sample.down, height) * width +
                                       modulo(sample.across, width));
    };
    wedge.entries.push_back(
        {index(image.rows, image.cols), index(rows, cols), static_cast<float>(sample.window)});
  }
  std::ranges::stable_sort(wedge.entries, {}, &Curvelets::Wedge::Source::frequency);
  return wedge;
}

/// The windows of one scale: one if `angles` is 0, or else those of half the angles.
std::vector<std::vector<Sample>> draw_windows(const Box& image, int scale, bool coarsest,
                                              int angles) {
  // The finest curvelets reach past Nyquist's frequency, so that they too are smooth.
  const bool whole_cell = scale == 0 && angles == 0;
  const auto range = [&](Index size) {
    const auto last = static_cast<Index>(2 * passband(scale) * static_cast<double>(size));
    return whole_cell ? std::pair(-(size / 2), (size - 1) / 2) : std::pair(-last, last);
  };
  const auto [top, bottom] = range(image.rows);
  const auto [left, right] = range(image.cols);
  std::vector<std::vector<Sample>> windows(std::max(angles / 2, 1));
  for (Index row = top; row <= bottom; ++row) {
    for (Index col = left; col <= right; ++col) {
      const double down = static_cast<double>(row) / static_cast<double>(image.rows);
      const double across = static_cast<double>(col) / static_cast<double>(image.cols);
      const double outer = whole_cell ? 1 : low_pass(scale, down, across);
      const double inner = coarsest ? 0 : low_pass(scale + 1, down, across);
      if (outer <= inner) continue;
      const double radial = std::sqrt(outer * outer - inner * inner);
      if (angles == 0) {
        windows[0].push_back({row, col, radial});
        continue;
      }
      const double position = pseudo_angle(down, across) * angles / 8 - 0.5;
      for (const double centre : {std::floor(position), std::floor(position) + 1}) {
        const Index angle = modulo(static_cast<Index>(centre), angles);
        const double window = std::numbers::sqrt2 * radial * meyer(std::abs(position - centre));
        if (angle < angles / 2 && window > 0) windows[angle].push_back({row, col, window});
      }
    }
  }
  return windows;
}

}  // namespace

Curvelets::Curvelets(Index rows, Index cols, int scales, int angles, bool finest_wavelets,
                     Loop loop)
    : rows_(rows), cols_(cols), fft_(rows, cols, loop), loop_(std::move(loop)) {
  const Box image{0, 0, rows, cols};
  for (int scale = 0; scale <= scales; ++scale) {
    const bool isotropic = scale == scales || (scale == 0 && finest_wavelets);
    const int count = isotropic ? 0 : angles << ((scales - scale) / 2);
    for (int angle = 0; const auto& samples : draw_windows(image, scale, scale == scales, count)) {
      if (!samples.empty()) wedges_.push_back(wrap(samples, 4 * angle < count, scale, image));
      ++angle;
    }
  }
  normalise();
}

/// Makes the squared windows sum to 1 where they meet their aliases, as they do elsewhere.
void Curvelets::normalise() {
  Eigen::ArrayXd total = Eigen::ArrayXd::Zero(rows_ * cols_);
  for (const Wedge& wedge : wedges_) {
    for (const Wedge::Source& entry : wedge.entries) {
      const Index opposite =
          modulo(-(entry.frequency / cols_), rows_) * cols_ + modulo(-entry.frequency, cols_);
      total[entry.frequency] += 0.5 * entry.window * entry.window;
      total[opposite] += 0.5 * entry.window * entry.window;
    }
  }
  for (Wedge& wedge : wedges_) {
    double energy = 0;
    for (Wedge::Source& entry : wedge.entries) {
      entry.window = static_cast<float>(entry.window / std::sqrt(total[entry.frequency]));
      energy += entry.window * entry.window;
    }
    wedge.noise_gain = static_cast<float>(energy / static_cast<double>(wedge.rows * wedge.cols));
  }
}

void Curvelets::for_each_band(const std::function<void(Index, Index)>& action) const {
  constexpr Index kBand = 1 << 14;
  const Index size = rows_ * cols_;
  loop_(divide_up(size, kBand),
        [&](Index band) { action(band * kBand, std::min((band + 1) * kBand, size)); });
}

Curvelets::Coefficients Curvelets::forward(const Image& image) const {
  ComplexImage spectrum(rows_, cols_);
  for_each_band([&](Index first, Index end) {
    std::copy(image.data() + first, image.data() + end, spectrum.data() + first);
  });
  spectrum = fft_.forward(spectrum);
  Coefficients coefficients(wedges_.size());
  loop_(std::ssize(wedges_), [&](Index index) {
    const Wedge& wedge = wedges_[index];
    ComplexImage wrapped = ComplexImage::Zero(wedge.rows, wedge.cols);
    for (const Wedge::Source& entry : wedge.entries)
      wrapped(entry.wrapped) = entry.window * spectrum(entry.frequency);
    coefficients[index] = wedge.fft.inverse(wrapped);
  });
  return coefficients;
}

Image Curvelets::inverse(Coefficients coefficients) const {
  loop_(std::ssize(wedges_), [&](Index index) {
    coefficients[index] = wedges_[index].fft.forward(coefficients[index]);
  });
  ComplexImage spectrum(rows_, cols_);
  for_each_band([&](Index first, Index end) {
    std::fill(spectrum.data() + first, spectrum.data() + end, 0);
    for (std::size_t index = 0; index < wedges_.size(); ++index) {
      const std::vector<Wedge::Source>& entries = wedges_[index].entries;
      for (auto entry = std::ranges::lower_bound(entries, first, {}, &Wedge::Source::frequency);
           entry != entries.end() && entry->frequency < end; ++entry)
        spectrum(entry->frequency) += entry->window * coefficients[index](entry->wrapped);
    }
  });
  spectrum = fft_.inverse(spectrum);
  Image image(rows_, cols_);
  for_each_band([&](Index first, Index end) {
    for (Index i = first; i < end; ++i) image(i) = spectrum(i).real();
  });
  return image;
}

}  // namespace skysharp::math
