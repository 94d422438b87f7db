#include "commands/evaluate/quality.hpp"

namespace skysharp::commands {
namespace {

constexpr Index kWindow = 4;
constexpr int kBorder = 6;
// The paper's constants are for a range of 975.
constexpr double kLuminanceFloor = 300. / (975 * 975);
constexpr double kContrastFloor = 30. / (975 * 975);

Mask near_object(const Image& truth) {
  Mask near = truth > 0;
  const Index rows = near.rows() - 1;
  const Index cols = near.cols() - 1;
  for (int step = 0; step < kBorder; ++step) {
    const Mask before = near;
    near.topRows(rows) = near.topRows(rows) || before.bottomRows(rows);
    near.bottomRows(rows) = near.bottomRows(rows) || before.topRows(rows);
    near.leftCols(cols) = near.leftCols(cols) || before.rightCols(cols);
    near.rightCols(cols) = near.rightCols(cols) || before.leftCols(cols);
  }
  return near;
}

double similarity(const Image& image, const Image& truth, const Box& window, double range) {
  const auto x = crop(image, window).cast<double>() / range;
  const auto y = crop(truth, window).cast<double>() / range;
  const double mean_x = x.mean();
  const double mean_y = y.mean();
  const double covariance = ((x - mean_x) * (y - mean_y)).mean();
  const double variances = ((x - mean_x).square() + (y - mean_y).square()).mean();
  return (2 * mean_x * mean_y + kLuminanceFloor) * (2 * covariance + kContrastFloor) /
         ((mean_x * mean_x + mean_y * mean_y + kLuminanceFloor) * (variances + kContrastFloor));
}

}  // namespace

Quality quality_of(const Image& image, const Image& truth) {
  const double range = truth.maxCoeff();
  Quality quality;
  const auto squares = (image.cast<double>() - truth.cast<double>()).square();
  quality.squared_error = squares.cast<float>();
  // No float resolves more than 150 dB.
  quality.psnr_map = (-10 * (squares / (range * range)).max(1e-15).log10()).cast<float>();
  quality.ssim_map.resizeLike(image);
  for (Index row = 0; row < image.rows(); ++row) {
    for (Index col = 0; col < image.cols(); ++col) {
      const Box window = Box::around(row, col, kWindow, kWindow) & Box::of(image);
      quality.ssim_map(row, col) = static_cast<float>(similarity(image, truth, window, range));
    }
  }
  const Mask near = near_object(truth);
  const auto count = static_cast<double>(near.count());
  quality.mse = near.select(squares, 0).sum() / count;
  quality.psnr = 10 * std::log10(range * range / quality.mse);
  quality.mssim = near.select(quality.ssim_map.cast<double>(), 0).sum() / count;
  return quality;
}

}  // namespace skysharp::commands
