#include "sim/field.hpp"

#include <cmath>

#include "sim/psf.hpp"
#include "sim/simulated_stamp.hpp"
#include "sim/sky.hpp"

namespace skysharp::sim {
namespace {

constexpr Index kGrid = 96;
constexpr double kStarShare = 0.05;

}  // namespace

Field::Field(const Settings& settings) : settings_(settings) {
  std::array<Image, 4> corners;
  for (std::int64_t i = 0; Image& corner : corners) {
    Random random(settings.seed, i++, Purpose::psf);
    const double fwhm = settings.fwhm * random.uniform(0.9, 1.1);
    corner = settings.space ? draw_space_psf(random, fwhm) : draw_ground_psf(random, fwhm);
  }
  psf_terms_ = {corners[0], corners[1] - corners[0], corners[2] - corners[0],
                corners[3] - corners[2] - corners[1] + corners[0]};
}

Field::Object Field::draw(std::int64_t number) const {
  const bool paired = settings_.shear != 0;
  Random random(settings_.seed, paired ? number / 2 : number, Purpose::object);
  Object object{.x = random.uniform(1, static_cast<double>(settings_.cols)),
                .y = random.uniform(1, static_cast<double>(settings_.rows)),
                // Faint objects outnumber bright ones.
                .snr = 1 / random.uniform(1 / settings_.snr_max, 1 / settings_.snr_min),
                .star = random.chance(kStarShare)};
  Random placing(settings_.seed, number, Purpose::position);
  if (const Index side = settings_.spacing; side > 0) {
    const auto [down, across] = std::div(number, settings_.cols / side);
    object.x = static_cast<double>(side) * (static_cast<double>(across) + 0.5) + placing.uniform();
    object.y = static_cast<double>(side) * (static_cast<double>(down) + 0.5) + placing.uniform();
  } else if (paired) {
    object.x = placing.uniform(1, static_cast<double>(settings_.cols));
    object.y = placing.uniform(1, static_cast<double>(settings_.rows));
  }
  const Box box = Box::around(std::lround(object.y) - 1, std::lround(object.x) - 1, kGrid, kGrid);
  const double row = object.y - 1 - static_cast<double>(box.top);
  const double col = object.x - 1 - static_cast<double>(box.left);
  const double radius = object.star ? 0 : draw_radius(random, 2.5);
  const auto drawn = [&](const Lens& lens) {
    Random details = random;
    return object.star ? Sky::star(kGrid, row, col)
                       : Sky::galaxy(details, kGrid, row, col, radius, false, lens);
  };
  const Sky sky = drawn({paired && number % 2 == 1, settings_.shear});

  const auto u = static_cast<float>(object.x / static_cast<double>(settings_.cols));
  const auto v = static_cast<float>(object.y / static_cast<double>(settings_.rows));
  const Image psf = psf_terms_[0] + u * psf_terms_[1] + v * psf_terms_[2] + u * v * psf_terms_[3];
  const Image blurred = sky.through(psf);
  // A shear keeps the flux, and changes the SNR.
  object.flux = object.snr / (paired ? drawn({}).through(psf) : blurred).matrix().norm();
  if (paired) object.snr = object.flux * blurred.matrix().norm();
  object.observed = {box, static_cast<float>(object.flux) * blurred};
  object.truth = {box, static_cast<float>(object.flux) * sky.through_target};
  return object;
}

}  // namespace skysharp::sim
