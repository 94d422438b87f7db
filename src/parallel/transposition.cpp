// The World's transpositions are FFTW's.

#include <array>

#include <fftw3-mpi.h>

#include "parallel/world.hpp"

namespace skysharp::parallel {
namespace {

class FftwTransposition final : public Transposition {
 public:
  explicit FftwTransposition(const Shape& shape) {
    const auto [rows, cols, tuple, row_block, col_block] = shape;
    fftwf_mpi_init();
    const std::array sides{rows, cols};
    std::ptrdiff_t unused = 0;
    const std::ptrdiff_t floats =
        fftwf_mpi_local_size_many_transposed(2, sides.data(), tuple, row_block, col_block,
                                             MPI_COMM_WORLD, &unused, &unused, &unused, &unused);
    by_columns_.resize(floats);
    by_rows_.resize(floats);
    constexpr unsigned kFlags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
    to_rows_.reset(fftwf_mpi_plan_many_transpose(cols, rows, tuple, col_block, row_block,
                                                 by_columns_.data(), by_rows_.data(),
                                                 MPI_COMM_WORLD, kFlags | FFTW_MPI_TRANSPOSED_IN));
    to_columns_.reset(fftwf_mpi_plan_many_transpose(
        rows, cols, tuple, row_block, col_block, by_rows_.data(), by_columns_.data(),
        MPI_COMM_WORLD, kFlags | FFTW_MPI_TRANSPOSED_OUT));
  }

  float* by_columns() override { return by_columns_.data(); }
  float* by_rows() override { return by_rows_.data(); }
  void to_rows() override { fftwf_execute(to_rows_.get()); }
  void to_columns() override { fftwf_execute(to_columns_.get()); }

 private:
  using Plan = std::unique_ptr<fftwf_plan_s, decltype(&fftwf_destroy_plan)>;

  std::vector<float> by_columns_;
  std::vector<float> by_rows_;
  Plan to_rows_{nullptr, fftwf_destroy_plan};
  Plan to_columns_{nullptr, fftwf_destroy_plan};
};

}  // namespace

std::unique_ptr<Transposition> World::transposition(const Transposition::Shape& shape) const {
  return size_ == 1 ? nullptr : std::make_unique<FftwTransposition>(shape);
}

}  // namespace skysharp::parallel
