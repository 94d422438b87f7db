#include "commands/report/restoration.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "io/planes.hpp"
#include "math/statistics.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {
namespace {

using plot::Page;

constexpr int kPictureSide = 640;
constexpr Index kDetailSide = 160;
constexpr int kPsfSide = 256;

/// One image, before or after.
struct ShownImage {
  std::string name;
  io::Planes frames;
  float sky;

  [[nodiscard]] Image read(const Box& box) const { return frames.read(0, box) - sky; }

  /// All of it, read in bands so that it need not fit in memory.
  [[nodiscard]] Image overview(Index factor) const {
    const Box& size = frames.size();
    Image means(divide_up(size.rows, factor), divide_up(size.cols, factor));
    for (Index row = 0; row < means.rows(); ++row)
      means.row(row) = plot::binned(read(Box{row * factor, 0, factor, size.cols} & size), factor);
    return means;
  }
};

/// Around the brightest part of the image, which a few hot pixels do not decide.
Box detail_of(const Image& overview, Index factor, const Box& whole) {
  const Index rows = std::min(kDetailSide, whole.rows);
  const Index cols = std::min(kDetailSide, whole.cols);
  const Index cell = std::max<Index>(kDetailSide / 8 / factor, 1);
  const Image coarse = plot::binned(overview, cell);
  const auto [row, col] = peak_of(coarse.isFinite().select(coarse, 0));
  const auto start = [step = cell * factor](Index index, Index length, Index limit) {
    return std::clamp<Index>(index * step + (step - length) / 2, 0, limit - length);
  };
  return {start(row, rows, whole.rows), start(col, cols, whole.cols), rows, cols};
}

/// On the last image's scale, so that equal colours are equal values.
void add_comparison(Page& page, const std::vector<ShownImage>& states,
                    const std::vector<Image>& images, const std::string& caption) {
  constexpr float kSoftening = 0.5F;
  const float peak = math::quantile(images.back(), 0.9995);
  Page::Figure figure{{}, caption};
  for (std::size_t i = 0; i < images.size(); ++i)
    figure.panels.push_back({states[i].name, plot::glow(images[i], peak, kSoftening)});
  const Box size = Box::of(images.back());
  page.figures({figure},
               std::max<int>(kPictureSide * size.cols / std::max(size.rows, size.cols), 1));
}

plot::Chart profile(const std::vector<ShownImage>& states, const std::vector<Image>& details,
                    const Box& box) {
  const Index row = box.rows / 2;
  plot::Axis y{"Above the sky", 0, 0};
  for (const Image& detail : details) {
    const math::Distribution values(detail.row(row));
    y.low = std::fmin(y.low, values.quantile(0));
    y.high = std::fmax(y.high, 1.05 * values.quantile(1));
  }
  const Eigen::ArrayXd x = axis(box.cols, box.left + 1.).cast<double>();
  plot::Chart chart(fmt::format("Along y = {}", box.top + row + 1), {"x", x[0], x[box.cols - 1]},
                    y);
  for (std::size_t i = 0; i < details.size(); ++i) {
    const Eigen::ArrayXd values = details[i].row(row).transpose().cast<double>();
    chart.line(std::span(x.data(), x.size()), std::span(values.data(), values.size()),
               plot::colour(i));
    chart.legend(states[i].name, plot::colour(i));
  }
  return chart;
}

void add_images(Page& page, const std::vector<ShownImage>& states) {
  const Box& whole = states.back().frames.size();
  const Index factor = plot::binning_for(whole, kPictureSide);
  std::vector<Image> images(states.size());
  for (std::size_t i = 0; i < states.size(); ++i) images[i] = states[i].overview(factor);
  page.section("Before and after");
  add_comparison(page, states, images,
                 factor == 1
                     ? "The whole image, without its sky"
                     : fmt::format("The whole image, without its sky, binned by {}", factor));

  const Box box = detail_of(images.back(), factor, whole);
  for (std::size_t i = 0; i < states.size(); ++i) images[i] = states[i].read(box);
  if (box != whole) {
    add_comparison(page, states, images,
                   fmt::format("Its brightest part: x from {} to {}, and y from {} to {}",
                               box.left + 1, box.right(), box.top + 1, box.bottom()));
  }
  page.charts({profile(states, images, box)});
}

void add_psfs(Page& page, const std::vector<std::pair<const char*, Image>>& psfs) {
  constexpr float kSoftening = 0.003F;
  if (psfs.empty()) return;
  Page::Figure figure{{}, "Each up to its own peak, on a scale that shows the halo"};
  const Image& first = psfs.front().second;
  for (const auto& [name, psf] : psfs) {
    const Box frame = Box::of(psf).resized(first.rows(), first.cols());
    const Image shown = plot::binned(cut(psf, frame), plot::binning_for(frame, kPsfSide));
    figure.panels.push_back({name, plot::glow(shown, largest_magnitude(shown), kSoftening)});
  }
  page.section("PSF");
  page.figures({figure}, kPsfSide);
}

}  // namespace

void add_restoration(Page& page, const Path& path, const Path& folder) {
  const io::Planes restored({path});
  const io::FitsHdu& header = restored.header();
  if (!header.text("SK_METH")) throw InputError(path, "is not an output of skysharp restore");
  const auto text = [&](const char* keyword) { return header.text(keyword).value_or(""); };
  const auto number = [&](const char* keyword) {
    return fmt::format("{:.5g}", header.number(keyword).value_or(kMissing));
  };
  page.table({}, {{"Input", text("SK_INPUT")},
                  {"PSF", text("SK_PSF")},
                  {"Pixels", fmt::format("{} x {}", restored.size().cols, restored.size().rows)},
                  {"Frames", number("SK_NFRAM")},
                  {"Method", text("SK_METH") + ", in skysharp " + text("SK_VERS")},
                  {"Iterations", number("SK_ITER")},
                  {"Read noise", number("SK_RDNOI")},
                  {"Gain", header.number("SK_GAIN") > 0 ? number("SK_GAIN") : "no shot noise"},
                  {"Sky", number("SK_SKY")}});
  std::string cards;
  for (const std::string& card : header.cards()) cards += std::string(trimmed(card)) + "\n";
  page.listing("The header, with the options and what the method found", cards);

  const auto input = [&](const char* keyword) {
    const Path named = text(keyword);
    return folder.empty() ? named : folder / named.filename();
  };
  std::vector<ShownImage> states;
  std::vector<std::pair<const char*, Image>> psfs;
  try {
    const io::Planes observed({input("SK_INPUT")});
    if (observed.size() != restored.size())
      throw InputError(observed.header().name(), "has changed since it was restored");
    states.push_back({header.number("SK_NFRAM") > 1 ? "observed: the first frame" : "observed",
                      observed, static_cast<float>(header.number("SK_SKY").value_or(0))});
    psfs.emplace_back("given", io::open_cube(io::Location::parse(input("SK_PSF"))).read(0));
  } catch (const InputError& error) {
    page.warning(std::string("An input is left out (see --folder): ") + error.what());
  }
  states.push_back({"restored", restored, 0});
  add_images(page, states);

  const io::Location estimated{io::Location::parse(path).file, "PSF"};
  if (!io::FitsHdu::list(estimated, io::FitsHdu::Kind::image).empty()) {
    const io::Planes found({estimated.text()});
    psfs.emplace_back("estimated", found.read(0, found.size()));
  }
  add_psfs(page, psfs);
}

}  // namespace skysharp::commands
