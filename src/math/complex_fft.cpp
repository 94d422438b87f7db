#include "skysharp/math/complex_fft.hpp"

#include "fftw.hpp"

namespace skysharp::math {
namespace {

ComplexImage execute_unitary(const FftwPlan& plan, const ComplexImage& in) {
  ComplexImage out(in.rows(), in.cols());
  fftwf_execute_dft(plan.get(), raw(in.data()), raw(out.data()));
  Eigen::Map<Eigen::ArrayXf>(*raw(out.data()), 2 * out.size()) *=
      1 / std::sqrt(static_cast<float>(in.size()));
  return out;
}

}  // namespace

struct ComplexFft::Plans {
  FftwPlan forward;
  FftwPlan inverse;
};

ComplexFft::ComplexFft(Index rows, Index cols) {
  ComplexImage in(rows, cols);
  ComplexImage out(rows, cols);
  const auto towards = [&](int sign) {
    return plan_transforms({{rows, cols, cols}, {cols, 1, 1}}, {1, 0, 0}, in.data(), out.data(),
                           sign);
  };
  plans_ = std::make_shared<Plans>(Plans{towards(FFTW_FORWARD), towards(FFTW_BACKWARD)});
}

ComplexImage ComplexFft::forward(const ComplexImage& image) const {
  return execute_unitary(plans_->forward, image);
}

ComplexImage ComplexFft::inverse(const ComplexImage& spectrum) const {
  return execute_unitary(plans_->inverse, spectrum);
}

}  // namespace skysharp::math
