#include "plot/picture.hpp"

#include <array>
#include <span>
#include <stdexcept>

#include <png.h>

namespace skysharp::plot {
namespace {

using Colour = std::array<float, 3>;

/// A stretch of the palette, which passes through evenly spaced colours.
struct Ramp {
  int first;
  int steps;
  std::span<const Colour> colours;
};

constexpr std::array<Colour, 6> kEmbers{
    {{0, 0, 4}, {56, 16, 104}, {150, 40, 110}, {228, 85, 65}, {250, 175, 60}, {255, 255, 230}}};
constexpr std::array<Colour, 3> kColdToHot{{{20, 80, 170}, {247, 247, 247}, {180, 20, 35}}};
constexpr Ramp kGlow{1, 190, kEmbers};
constexpr Ramp kBalance{192, 62, kColdToHot};
constexpr int kPaletteSize = 256;

std::array<std::uint8_t, 3 * kPaletteSize> palette() {
  constexpr std::uint8_t kGrey = 96;
  std::array<std::uint8_t, 3 * kPaletteSize> bytes{kGrey, kGrey, kGrey};
  for (const Ramp& ramp : {kGlow, kBalance}) {
    const int spans = static_cast<int>(ramp.colours.size()) - 1;
    for (int step = 0; step <= ramp.steps; ++step) {
      const int span = std::min(step * spans / ramp.steps, spans - 1);
      const float along = static_cast<float>(step * spans) / ramp.steps - span;
      for (int channel = 0; channel < 3; ++channel) {
        bytes[3 * (ramp.first + step) + channel] = static_cast<std::uint8_t>(
            std::lerp(ramp.colours[span][channel], ramp.colours[span + 1][channel], along));
      }
    }
  }
  return bytes;
}

Picture painted(const Image& fractions, const Ramp& ramp) {
  return fractions.unaryExpr([&](float fraction) {
    return static_cast<std::uint8_t>(
        std::isnan(fraction)
            ? 0
            : ramp.first + std::lround(std::clamp(fraction, 0.F, 1.F) * ramp.steps));
  });
}

}  // namespace

Picture glow(const Image& pixels, float peak, float softening) {
  const float knee = peak > 0 ? peak * softening : 1;
  return painted(pixels.unaryExpr([knee, top = std::asinh(1 / softening)](float value) {
    return std::asinh(value / knee) / top;
  }),
                 kGlow);
}

Picture glow(const Image& pixels) { return glow(pixels, largest_magnitude(pixels)); }

Picture balance(const Image& pixels, float limit) {
  return painted(pixels / (2 * limit) + 0.5F, kBalance);
}

Image binned(const Image& pixels, Index factor) {
  if (factor == 1) return pixels;
  Image means(divide_up(pixels.rows(), factor), divide_up(pixels.cols(), factor));
  for (Index row = 0; row < means.rows(); ++row) {
    for (Index col = 0; col < means.cols(); ++col) {
      const auto square =
          crop(pixels, Box{row * factor, col * factor, factor, factor} & Box::of(pixels));
      means(row, col) =
          square.isFinite().select(square, 0).sum() / static_cast<float>(square.isFinite().count());
    }
  }
  return means;
}

Index binning_for(const Box& box, Index side) {
  return divide_up(std::max(box.rows, box.cols), side);
}

std::string png(const Picture& picture) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = picture.cols();
  image.height = picture.rows();
  image.format = PNG_FORMAT_RGB_COLORMAP;
  image.colormap_entries = kPaletteSize;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  const auto bottom_up = static_cast<png_int_32>(-picture.cols());
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, picture.data(), bottom_up,
                                palette().data()) == 0) {
    throw std::runtime_error(std::string("cannot make a PNG: ") + image.message);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace skysharp::plot
