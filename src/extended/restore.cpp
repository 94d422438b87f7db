#include <array>

#include <fmt/format.h>
#include <unistd.h>

#include "core/text.hpp"
#include "extended/problem.hpp"
#include "extended/significance.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::extended {
namespace {

struct Method {
  const char* name;
  Image (*restore)(Problem&);
  bool distributed;
  Index images;            ///< that it holds at once, roughly
  Index images_per_frame;  ///< and besides
};

constexpr std::array kMethods{
    Method{"auto", restore_auto, true, 16, 0},       Method{"rl", restore_rl, true, 8, 0},
    Method{"awmle", restore_awmle, true, 18, 0},     Method{"acmle", restore_acmle, false, 40, 0},
    Method{"mistral", restore_mistral, true, 18, 0}, Method{"idac", restore_idac, false, 16, 3},
};

const Method& method_of(const Settings& settings) {
  return *std::ranges::find(kMethods, settings.method, &Method::name);
}

constexpr Index kSmallestSide = 8;
constexpr Index kLargestSide = 65'536;

}  // namespace

Options Settings::options() {
  std::vector<std::string> names(kMethods.size());
  std::ranges::transform(kMethods, names.begin(), &Method::name);
  return {
      Option{"method", &method, "How to restore it"}.one_of(names),
      {"read-noise",
       &read_noise,
       "The sigma of one frame's read noise; 0 measures it",
       {0, 1e30},
       "image units"},
      {"gain", &gain, "Electrons per image unit; 0 measures it", {0, 1e30}},
      Option{"shot-noise", &shot_noise, "Whether the light adds noise; auto measures it"}.one_of(
          {"auto", "on", "off"}),
      {"sky", &sky,
       "The sky level, which is subtracted. With auto, the method auto fits it in dark sky, and "
       "the others take 0"},
      {"iterations",
       &iterations,
       "The number of iterations (auto, mistral: the most in each stage); 0 lets the method choose",
       {0, 1e6}},
      {"fixed-psf", &fixed_psf, "auto, mistral, idac: keep the PSF as it is given"},
      {"significance", &significance,
       "awmle, acmle: the mask, sigma, correlation or none; or one for each scale, from the "
       "finest, with commas between"},
      {"scales", &scales, "awmle, acmle: the scales besides the coarse remainder", {1, 5}},
      {"window", &window, "awmle, acmle: the odd side of the masks' window", {3, 31}, "pixel"},
      {"alpha", &alpha, "awmle, acmle: the exponent of the correlation mask", {0.1, 100}},
      {"angles", &angles, "acmle: the angles at the coarsest scale, a multiple of 4", {8, 64}},
      Option{"finest", &finest, "acmle: what the finest scale holds"}.one_of(
          {"curvelets", "wavelets"}),
      {"mu",
       &mu,
       "mistral: the prior's weight, per squared image unit; 0 chooses it from the data",
       {0, 1e60}},
      {"delta",
       &delta,
       "mistral: the gradient above which the prior is linear; 0 chooses it from the noise",
       {0, 1e30},
       "image units"},
      {"psf-error",
       &psf_error,
       "mistral: the relative error of a single calibrator's transfer function",
       {0.001, 10}},
      {"cutoff",
       &cutoff,
       "idac: the telescope's cut-off frequency; 0 finds it from the PSF",
       {0, 1},
       "cycles/pixel"},
  };
}

std::optional<double> Settings::sky_level() const { return parse_number<double>(sky); }

bool Settings::distributed() const { return method_of(*this).distributed; }

void Settings::check() const {
  if (sky != "auto" && !(std::abs(sky_level().value_or(kMissing)) < 1e30))
    throw InputError(fmt::format("sky must be a number or auto, not '{}'", sky));
  parse_significance(significance, scales);
  if (window % 2 == 0) throw InputError(fmt::format("window must be odd, not {}", window));
  if (angles % 4 != 0)
    throw InputError(fmt::format("angles must be a multiple of 4, not {}", angles));
}

void require_feasible(const Input& input, const Settings& settings, int ranks) {
  const Box& size = input.size;
  if (std::min(size.rows, size.cols) < kSmallestSide ||
      std::max(size.rows, size.cols) > kLargestSide) {
    throw InputError(input.name, fmt::format("is {} x {} pixels, and a side must be from {} to {}",
                                             size.cols, size.rows, kSmallestSide, kLargestSide));
  }
  const Box psf = Box::of(input.psfs[0]);
  if (!size.contains(psf)) {
    throw InputError(input.name, fmt::format("is {} x {} pixels, and the PSF is larger: {} x {}",
                                             size.cols, size.rows, psf.cols, psf.rows));
  }
  const Method& method = method_of(settings);
  if (method.images_per_frame > 0 && input.frames < 2)
    throw InputError(input.name, fmt::format("is one frame, and {} needs several", method.name));

  const double needed =
      sizeof(float) * static_cast<double>(Grid::extent(size, psf).area()) *
      static_cast<double>(method.images + method.images_per_frame * input.frames) /
      (method.distributed ? ranks : 1);
  const auto present = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (needed > present) {
    throw InputError(input.name,
                     fmt::format("needs about {:.0f} GB on each rank, and this node has {:.0f}",
                                 needed / 1e9, present / 1e9));
  }
}

void restore(const Communicator& team, int threads, const Input& input, const Settings& settings,
             const Listener& listener) {
  const Grid grid(team, threads, input.size, Box::of(input.psfs[0]));
  Problem problem(grid, input, settings, listener);
  problem.finish(method_of(settings).restore(problem));
}

}  // namespace skysharp::extended
