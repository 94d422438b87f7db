#pragma once

#include <Eigen/Core>

namespace skysharp::nn {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// c = alpha a b + beta c, on the calling thread. Unlike Eigen's product, it uses the CPU's widest
/// vectors. `transposed` is "NN", "TN" or "NT", as in BLAS.
void gemm(const char* transposed, float alpha, const Eigen::Ref<const Matrix>& a,
          const Eigen::Ref<const Matrix>& b, float beta, Eigen::Ref<Matrix> c);

}  // namespace skysharp::nn
