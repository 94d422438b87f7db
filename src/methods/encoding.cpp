#include "methods/encoding.hpp"

#include <cmath>

#include "core/vectorised.hpp"
#include "methods/network.hpp"

namespace skysharp::methods {
namespace {

/// Calls visit(pixels, first channel, last channel) for each cell of the image.
template <int kFold, class Array, class Visitor>
void for_each_cell(Array& image, Index channels, Visitor visit) {
  const Index each = channels / image.size() * kFold * kFold;
  Index first = 0;
  for (Index top = 0; top < image.rows(); top += kFold) {
    for (Index left = 0; left < image.cols(); left += kFold, first += each) {
      visit(image.template block<kFold, kFold>(top, left), first, first + each);
    }
  }
}

template <class Array, class Visitor>
void for_each_cell(const Encoding& encoding, Array& image, Visitor visit) {
  const Index channels = std::ssize(encoding.basis);
  encoding.fold == 1 ? for_each_cell<1>(image, channels, visit)
                     : for_each_cell<2>(image, channels, visit);
}

SKYSHARP_VECTORISED void compress(Image& image) {
  for (float& x : std::span(image.data(), image.size())) x /= std::sqrt(std::sqrt(1 + x * x / 16));
}

}  // namespace

Image Encoding::decode(std::span<const float> output) const {
  Image image = base;
  for_each_cell(*this, image, [&]<class Block>(Block pixels, Index first, Index last) {
    using Cell = Block::PlainObject;
    Cell sum = Cell::Zero();
    for (Index i = first; i < last; i += sum.size())
      sum += Cell::Map(&output[i]) * Cell::Map(&basis[i]);
    pixels += sum;
  });
  return image;
}

void Encoding::decode_adjoint(const Image& gradient, std::span<float> output_gradient) const {
  for_each_cell(*this, gradient, [&]<class Block>(Block pixels, Index first, Index last) {
    using Cell = Block::PlainObject;
    for (Index i = first; i < last; i += pixels.size())
      Cell::Map(&output_gradient[i]) = pixels * Cell::Map(&basis[i]);
  });
}

Image compressed(Image image) {
  compress(image);
  return image;
}

}  // namespace skysharp::methods
