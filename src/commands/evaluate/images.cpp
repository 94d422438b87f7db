#include "commands/evaluate/images.hpp"

#include <optional>

#include <fmt/format.h>

#include "commands/evaluate/quality.hpp"
#include "io/fits_writer.hpp"
#include "io/planes.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {
namespace {

Image mean_frame(const Path& file) {
  constexpr Index kLargestSide = 16'384;
  const io::Planes frames({file});
  const Box& size = frames.size();
  if (std::max(size.rows, size.cols) > kLargestSide)
    throw InputError(file, fmt::format("has a side of more than {} pixels", kLargestSide));
  Image mean = Image::Zero(size.rows, size.cols);
  for (Index frame = 0; frame < frames.count(); ++frame)
    mean += frames.read(frame, size) / static_cast<float>(frames.count());
  if (!all_finite(mean)) throw InputError(file, "has pixels that are not finite");
  return mean;
}

}  // namespace

ResultTable evaluate_images(const EvaluateSettings& settings) {
  if (settings.truth.empty()) throw InputError("evaluate needs --truth to score images");
  const Image truth = mean_frame(settings.truth);
  if (truth.maxCoeff() <= 0) throw InputError(settings.truth, "has no positive pixel");
  std::optional<io::FitsWriter> maps;
  if (!settings.maps.empty()) maps.emplace(settings.maps);

  ResultTable table{{"image", "mse", "psnr", "mssim"}};
  for (const Path& input : settings.inputs) {
    const Image image = mean_frame(input);
    if (Box::of(image) != Box::of(truth)) throw InputError(input, "differs in size from the truth");
    const Quality quality = quality_of(image, truth);
    table.rows.push_back({input.string(), fmt::format("{:.6g}", quality.mse),
                          fmt::format("{:.2f}", quality.psnr),
                          fmt::format("{:.4f}", quality.mssim)});
    if (!maps) continue;
    for (const auto& [name, map] : {std::pair("SQUARED_ERROR", &quality.squared_error),
                                    {"PSNR", &quality.psnr_map},
                                    {"SSIM", &quality.ssim_map}}) {
      maps->add_image({image.cols(), image.rows()}, name);
      maps->set("EXTVER", std::ssize(table.rows));
      maps->set("SK_INPUT", input.string());
      maps->write_pixels(0, *map);
    }
  }
  if (maps) maps->finish();
  return table;
}

}  // namespace skysharp::commands
