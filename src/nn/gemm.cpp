#include "nn/gemm.hpp"

#include <oneapi/dnnl/dnnl.hpp>

#include "nn/operators/single_threaded.hpp"

namespace skysharp::nn {

void gemm(const char* transposed, float alpha, const Eigen::Ref<const Matrix>& a,
          const Eigen::Ref<const Matrix>& b, float beta, Eigen::Ref<Matrix> c) {
  const SingleThreaded single;
  const Eigen::Index depth = transposed[0] == 'T' ? a.rows() : a.cols();
  dnnl::sgemm(transposed[0], transposed[1], c.rows(), c.cols(), depth, alpha, a.data(),
              a.outerStride(), b.data(), b.outerStride(), beta, c.data(), c.outerStride());
}

}  // namespace skysharp::nn
