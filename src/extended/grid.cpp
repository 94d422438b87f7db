#include "extended/grid.hpp"

#include <array>
#include <numeric>

#include <sys/mman.h>

namespace skysharp::extended {
namespace {

std::span<const float> rows_of(const Image& image, Index top, Index rows) {
  return {image.data() + top * image.cols(), static_cast<std::size_t>(rows * image.cols())};
}

std::span<float> pixels_of(Image& image) {
  return {image.data(), static_cast<std::size_t>(image.size())};
}

/// The row or column of the grid that holds this one of a kernel, whose origin is at the corner.
Index around_origin(Index index, Index kernel_size, Index grid_size) {
  return modulo(index - kernel_size / 2, grid_size);
}

/// A hint, which saves most of a large array's page faults.
template <class Array>
void prefer_huge_pages(Array& array) {
  constexpr std::size_t kHugePage = 2 << 20;
  void* start = array.data();
  std::size_t bytes = array.size() * sizeof(typename Array::Scalar);
  if (std::align(kHugePage, 4 * kHugePage, start, bytes) != nullptr)
    madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace

Box Grid::extent(const Box& frame, const Box& psf) {
  // Half the PSF keeps light from wrapping around. With three quarters, the unseen sky that two
  // edges share lies under the PSF's faint outskirts only.
  const auto side = [](Index data, Index kernel) {
    return math::StripFft::fast_size(data + std::max(3 * kernel / 4, 2 * kStrip));
  };
  return {0, 0, side(frame.rows, psf.rows), side(frame.cols, psf.cols)};
}

Grid::Grid(const Communicator& team, int threads, const Box& frame, const Box& psf)
    : team_(team),
      threads_(threads),
      whole_(extent(frame, psf)),
      frame_(whole_.resized(frame.rows, frame.cols)),
      slab_rows_(kStrip * divide_up(whole_.rows / kStrip, team.size())),
      slab_(slab(team.rank())),
      fft_(whole_.rows, whole_.cols) {
  const Index lines = whole_.cols / 2 + 1;
  const Index block = divide_up(lines, team.size());
  first_line_ = std::min(team.rank() * block, lines);
  line_count_ = std::min(block, lines - first_line_);
  if (team.size() == 1) {
    local_.resize(lines, whole_.rows + 8);  // Keeps the lines out of each other's cache sets.
    prefer_huge_pages(local_);
    pieces_ = lines_ = local_.data();
    piece_stride_ = line_stride_ = local_.cols();
    return;
  }
  transposition_ =
      team.transposition({lines, whole_.rows / kStrip, 2 * kStrip, block, slab_rows_ / kStrip});
  pieces_ = reinterpret_cast<Complex*>(transposition_->by_columns());
  lines_ = reinterpret_cast<Complex*>(transposition_->by_rows());
  piece_stride_ = slab_.rows;
  line_stride_ = whole_.rows;
}

Box Grid::slab(int rank) const {
  return whole_ & Box{rank * slab_rows_, 0, slab_rows_, whole_.cols};
}

Image Grid::blank() const {
  Image image(slab_.rows, slab_.cols);
  prefer_huge_pages(image);
  return image;
}

void Grid::in_parallel(Index count, const std::function<void(Index)>& action) const {
#pragma omp parallel for num_threads(threads_) schedule(static)
  for (Index i = 0; i < count; ++i) action(i);
}

void Grid::in_any_order(Index count, const std::function<void(Index)>& action) const {
#pragma omp parallel for num_threads(threads_) schedule(dynamic)
  for (Index i = 0; i < count; ++i) action(i);
}

void Grid::each_row(const std::function<void(Index)>& action) const {
  in_parallel(slab_.rows, action);
}

double Grid::sum_strips(const std::function<double(Index)>& strip_sum) const {
  std::vector<double> sums(strips());
  in_parallel(strips(), [&](Index strip) { sums[strip] = strip_sum(strip); });
  sums = team_.join(sums);
  return std::accumulate(sums.begin(), sums.end(), 0.);
}

float Grid::largest(float mine) const { return std::ranges::max(team_.join(std::vector{mine})); }

Halo Grid::halo(const Image& image, Index reach) const {
  Halo halo{image, Image(reach, slab_.cols), Image(reach, slab_.cols)};
  if (slab_.empty()) return halo;
  const auto holders = static_cast<int>(divide_up(whole_.rows, slab_rows_));
  const int next = (team_.rank() + 1) % holders;
  const int previous = (team_.rank() + holders - 1) % holders;
  // A strip at a time, since a slab may be thinner than the reach, and must pass on what it got.
  for (Index done = 0; done < reach; done += kStrip) {
    const Index count = std::min(kStrip, reach - done);
    const auto pass = [&](Index first, int to, Image& side, Index top, int from) {
      team_.exchange({halo.row(first), static_cast<std::size_t>(count * slab_.cols)}, to,
                     pixels_of(side).subspan(top * slab_.cols, count * slab_.cols), from);
    };
    pass(slab_.rows - done - count, next, halo.above, reach - done - count, previous);
    pass(done, previous, halo.below, done, next);
  }
  return halo;
}

void Grid::filter(const Image& image, const Separable& taps, Image& out) const {
  const Halo rows = halo(image, taps.reach());
  each_row([&](Index row) {
    taps.apply([&](Index offset) { return rows.row(row + offset); }, slab_.cols, &out(row, 0));
  });
}

Image Grid::filter(const Image& image, const Separable& taps) const {
  Image out = blank();
  filter(image, taps, out);
  return out;
}

void Grid::rows_to_lines(const Image& image) const {
  in_parallel(strips(), [&](Index strip) {
    fft_.forward_rows(&image(strip * kStrip, 0), pieces_ + strip * kStrip, piece_stride_);
  });
  if (transposition_) transposition_->to_rows();
}

void Grid::lines_to_rows(Image& image) const {
  if (transposition_) transposition_->to_columns();
  in_parallel(strips(), [&](Index strip) {
    fft_.inverse_rows(pieces_ + strip * kStrip, piece_stride_, &image(strip * kStrip, 0));
  });
}

void Grid::apply(const Image& image, const LineSpectrum& transfer, bool conjugate,
                 Image& out) const {
  rows_to_lines(image);
  in_parallel(line_count_, [&](Index k) {
    fft_.filter_line(line(k), &transfer(k, 0), conjugate, inverse_scale());
  });
  lines_to_rows(out);
}

LineSpectrum Grid::transform(const Image& image) const {
  LineSpectrum spectrum(line_count_, whole_.rows);
  prefer_huge_pages(spectrum);
  rows_to_lines(image);
  in_parallel(line_count_, [&](Index k) { fft_.forward_line(line(k), &spectrum(k, 0)); });
  return spectrum;
}

Image Grid::inverse(const LineSpectrum& spectrum) const {
  in_parallel(line_count_, [&](Index k) { fft_.inverse_line(&spectrum(k, 0), line(k)); });
  Image image = blank();
  lines_to_rows(image);
  each([&, scale = inverse_scale()](Index i) { image(i) *= scale; });
  return image;
}

LineSpectrum Grid::transfer(const Image& kernel) const {
  Image wrapped = Image::Zero(slab_.rows, slab_.cols);
  const Index before = kernel.cols() / 2;
  for (Index row = 0; row < kernel.rows(); ++row) {
    const Index at = around_origin(row, kernel.rows(), whole_.rows);
    if (!slab_.contains(at, 0)) continue;
    wrapped.row(at - slab_.top).head(kernel.cols() - before) =
        kernel.row(row).tail(kernel.cols() - before);
    wrapped.row(at - slab_.top).tail(before) = kernel.row(row).head(before);
  }
  return transform(wrapped);
}

Image Grid::kernel(const LineSpectrum& spectrum, const Box& size) const {
  const Image wrapped = inverse(spectrum);
  Image kernel = Image::Zero(size.rows, size.cols);
  const Index before = size.cols / 2;
  for (Index row = 0; row < size.rows; ++row) {
    const Index at = around_origin(row, size.rows, whole_.rows);
    if (!slab_.contains(at, 0)) continue;
    kernel.row(row) << wrapped.row(at - slab_.top).tail(before),
        wrapped.row(at - slab_.top).head(size.cols - before);
  }
  team_.sum(pixels_of(kernel));  // Exact: one rank alone holds each pixel.
  return kernel;
}

Image Grid::frequencies() const {
  Eigen::ArrayXf down = axis(whole_.rows, 0, 1. / static_cast<double>(whole_.rows));
  down.tail(whole_.rows / 2) -= 1;
  Image radius(line_count_, whole_.rows);
  for (Index k = 0; k < line_count_; ++k) {
    const float across = static_cast<float>(first_line_ + k) / static_cast<float>(whole_.cols);
    radius.row(k) = (down.square() + across * across).sqrt();
  }
  return radius;
}

Image Grid::circular_mean(const Image& values) const {
  constexpr int kRingsPerCycle = 256;
  struct Tally {
    float sum;
    float count;
  };
  using Rings = std::array<Tally, 3 * kRingsPerCycle / 4>;
  Image result = frequencies() * kRingsPerCycle + 0.5F;
  std::vector<Rings> by_line(line_count_);
  in_parallel(line_count_, [&](Index k) {
    for (Index i = 0; i < values.cols(); ++i) {
      Tally& ring = by_line[k][static_cast<int>(result(k, i))];
      ring = {ring.sum + values(k, i), ring.count + 1};
    }
  });
  Rings all{};
  for (const Rings& rings : team_.join(by_line)) {
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i] = {all[i].sum + rings[i].sum, all[i].count + rings[i].count};
  }
  return result.unaryExpr([&](float radius) {
    const Tally& ring = all[static_cast<int>(radius)];
    return ring.sum / ring.count;
  });
}

void Grid::collect(const Image& image,
                   const std::function<void(Index row, Image band)>& take) const {
  constexpr Index kBandRows = 256;
  for (int rank = 0; rank < team_.size(); ++rank) {
    const Box part = slab(rank) & frame_;
    for (Index top = part.top; top < part.bottom(); top += kBandRows) {
      const Box box = part & Box{top, 0, kBandRows, whole_.cols};
      const bool mine = rank == team_.rank();
      const Image sent = mine ? cut(image, box.within(slab_)) : Image();
      Image band(team_.root() ? box.rows : 0, box.cols);
      team_.exchange(rows_of(sent, 0, sent.rows()), mine ? 0 : Communicator::kNobody,
                     pixels_of(band), team_.root() ? rank : Communicator::kNobody);
      team_.on_root([&] { take(top - frame_.top, std::move(band)); });
    }
  }
}

}  // namespace skysharp::extended
