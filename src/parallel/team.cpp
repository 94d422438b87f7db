#include "skysharp/parallel/team.hpp"

#include <array>

#include <fftw3-mpi.h>

namespace skysharp::parallel {

void Team::exchange(std::span<const float> sent, int to, std::span<float> received,
                    int from) const {
  if (world_ == nullptr) {
    std::ranges::copy(sent, received.begin());
    return;
  }
  const auto peer = [](int rank) { return rank == kNobody ? MPI_PROC_NULL : rank; };
  MPI_Sendrecv(sent.data(), static_cast<int>(sent.size()), MPI_FLOAT, peer(to), 0, received.data(),
               static_cast<int>(received.size()), MPI_FLOAT, peer(from), 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
}

struct Transposition::Plans {
  using Plan = std::unique_ptr<fftwf_plan_s, decltype(&fftwf_destroy_plan)>;

  std::vector<float> by_columns;
  std::vector<float> by_rows;
  Plan to_rows{nullptr, fftwf_destroy_plan};
  Plan to_columns{nullptr, fftwf_destroy_plan};
};

Transposition::Transposition(std::ptrdiff_t rows, std::ptrdiff_t cols, std::ptrdiff_t tuple,
                             std::ptrdiff_t row_block, std::ptrdiff_t col_block)
    : plans_(std::make_unique<Plans>()) {
  fftwf_mpi_init();
  const std::array sides{rows, cols};
  std::ptrdiff_t unused = 0;
  const std::ptrdiff_t floats =
      fftwf_mpi_local_size_many_transposed(2, sides.data(), tuple, row_block, col_block,
                                           MPI_COMM_WORLD, &unused, &unused, &unused, &unused);
  plans_->by_columns.resize(floats);
  plans_->by_rows.resize(floats);
  constexpr unsigned kFlags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
  plans_->to_rows.reset(fftwf_mpi_plan_many_transpose(cols, rows, tuple, col_block, row_block,
                                                      by_columns(), by_rows(), MPI_COMM_WORLD,
                                                      kFlags | FFTW_MPI_TRANSPOSED_IN));
  plans_->to_columns.reset(fftwf_mpi_plan_many_transpose(rows, cols, tuple, row_block, col_block,
                                                         by_rows(), by_columns(), MPI_COMM_WORLD,
                                                         kFlags | FFTW_MPI_TRANSPOSED_OUT));
}

Transposition::~Transposition() = default;

float* Transposition::by_columns() const { return plans_->by_columns.data(); }
float* Transposition::by_rows() const { return plans_->by_rows.data(); }
void Transposition::to_rows() const { fftwf_execute(plans_->to_rows.get()); }
void Transposition::to_columns() const { fftwf_execute(plans_->to_columns.get()); }

}  // namespace skysharp::parallel
