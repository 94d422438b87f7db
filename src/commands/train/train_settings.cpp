#include <algorithm>

#include "commands/train/train.hpp"
#include "methods/method.hpp"
#include "sky/stamp.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {

Options TrainSettings::options() {
  return sources.after({
      {"output", &output, "The model file to write"},
      Option{"method", &method, "The method that the model is for"}.one_of(
          methods::method_names(/*trainable_only=*/true)),
      Option{"family", &design.family, "The kind of network"}.one_of(
          {"xdense", "classical", "unet"}),
      Option{"activation", &design.activation, "What follows batch norm"}.one_of({"relu", "swish"}),
      {"widths",
       &design.widths,
       "For each level: layers in a dense block, or a U-Net's channels",
       {1, 512}},
      {"initial", &initial, "A model of the same design to start from"},
      {"snr-min", &domain.snr_min, "The lowest SNR to train on", {0.1, 1e6}},
      {"snr-max", &domain.snr_max, "The highest SNR to train on", {0.1, 1e6}},
      {"fwhm-min", &domain.fwhm_min, "The narrowest PSF to train on", {1.2, 12}, "pixel"},
      {"fwhm-max", &domain.fwhm_max, "The widest PSF to train on", {1.2, 12}, "pixel"},
      {"sizes", &sizes, "Stamp sizes, multiples of 8; each batch draws one", {24, 256}, "pixel"},
      {"varied-share",
       &varied_share,
       "The share of stamps that may hold anything; the rest hold one centred galaxy",
       {0, 1}},
      Option{"loss", &loss, "log of the error in pixels, flux and shape; or the paper's mse"}
          .one_of({"log", "mse"}),
      Option{"optimizer", &optimizer, "muon, or the paper's adam"}.one_of({"muon", "adam"}),
      {"rate", &rate, "The peak learning rate, which then falls linearly to zero", {1e-7, 1}},
      {"weight-decay", &weight_decay, "Decoupled weight decay", {0, 10}},
      {"clip",
       &clip,
       "The largest norm of one stamp's gradient at the network's output; 0 is no limit",
       {0, 1e6}},
      {"epochs", &epochs, "Epochs; each ends with validation and a checkpoint", {1, 1e6}},
      {"steps", &steps, "Batches in an epoch", {1, 1e7}},
      {"batch", &batch, "Stamps in a batch, over all ranks and threads", {1, 1e5}},
      {"group",
       &group,
       "Stamps that one thread takes at once, and that batch norm averages over",
       {1, 1024}},
      {"frozen-share",
       &frozen_share,
       "The last part of training, in which batch norm's statistics are fixed",
       {0, 1}},
      {"validation", &validation, "Stamps in the validation set", {1, 1e6}},
      {"calibration",
       &calibration,
       "Galaxies to fit the error bars on, with 24 noise draws each; 0 keeps those of --initial or "
       "of the method",
       {0, 1e4}},
      {"seed", &seed, "Fixes the first weights and every stamp"},
      threads_option(threads),
      time_limit_option(time_limit),
      overwrite_option(overwrite),
  });
}

void TrainSettings::check() const {
  if (batch % group != 0) throw InputError("batch must be a multiple of group");
  if (domain.snr_min > domain.snr_max || domain.fwhm_min > domain.fwhm_max) {
    throw InputError("snr-min and fwhm-min may not exceed snr-max and fwhm-max");
  }
  if (!sources.galaxies.empty() && varied_share == 1)
    throw InputError(sources.galaxies, "real galaxies need a varied-share below 1");
  if (sizes.empty() || std::ranges::any_of(sizes, [](std::int64_t size) {
        return size % kWindowGranularity != 0;
      })) {
    throw InputError("sizes must list multiples of 8");
  }
}

}  // namespace skysharp::commands
