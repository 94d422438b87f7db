#include "skysharp/methods/encoding.hpp"

#include "skysharp/core/error.hpp"

namespace skysharp::methods {
namespace {

/// Calls visit(channel of the output, pixel of the image) for every channel of every cell.
template <int kFold, class Visitor>
void for_each_channel(const Encoding& encoding, Visitor visit) {
  const Index cols = encoding.base.cols();
  const Index planes = std::ssize(encoding.basis) / encoding.base.size();
  Index channel = 0;
  for (Index top = 0; top < encoding.base.rows(); top += kFold) {
    for (Index left = 0; left < cols; left += kFold) {
      for (Index plane = 0; plane < planes; ++plane) {
        for (Index i = 0; i < Index{kFold} * kFold; ++i) {
          visit(channel++, (top + i / kFold) * cols + left + i % kFold);
        }
      }
    }
  }
}

template <class Visitor>
void for_each_channel(const Encoding& encoding, Visitor visit) {
  encoding.fold == 1 ? for_each_channel<1>(encoding, visit) : for_each_channel<2>(encoding, visit);
}

}  // namespace

Image Encoding::decode(std::span<const float> output) const {
  Image image = base;
  for_each_channel(
      *this, [&](Index channel, Index pixel) { image(pixel) += output[channel] * basis[channel]; });
  return image;
}

void Encoding::decode_adjoint(const Image& gradient, std::span<float> output_gradient) const {
  for_each_channel(*this, [&](Index channel, Index pixel) {
    output_gradient[channel] = gradient(pixel) * basis[channel];
  });
}

const Preprocessing& find_preprocessing(const std::string& name) {
  for (const Preprocessing* known : {&kSharpnetPreprocessing, &kTikhonetPreprocessing}) {
    if (name == known->name) return *known;
  }
  throw InputError("there is no preprocessing '" + name + "'");
}

}  // namespace skysharp::methods
