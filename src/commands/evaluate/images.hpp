#pragma once

#include "commands/evaluate/evaluate.hpp"
#include "commands/shared/result_table.hpp"

namespace skysharp::commands {

/// MSE, PSNR and mean SSIM of each FITS image, or of the mean of a cube's frames. It writes their
/// maps if the settings ask.
ResultTable evaluate_images(const EvaluateSettings& settings);

}  // namespace skysharp::commands
