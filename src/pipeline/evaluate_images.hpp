#pragma once

#include "result_table.hpp"
#include "skysharp/pipeline/evaluate.hpp"

namespace skysharp::pipeline {

/// MSE, PSNR and mean SSIM of each FITS image, or of the mean of a cube's frames. It writes their
/// maps if the settings ask.
ResultTable evaluate_images(const EvaluateSettings& settings);

}  // namespace skysharp::pipeline
