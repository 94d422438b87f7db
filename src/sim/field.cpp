#include "skysharp/sim/field.hpp"

#include <cmath>

#include "skysharp/sim/psf.hpp"
#include "skysharp/sim/scene.hpp"
#include "skysharp/sim/sky.hpp"

namespace skysharp::sim {
namespace {

constexpr Index kGrid = 96;
constexpr double kStarShare = 0.05;

}  // namespace

Field::Field(const Settings& settings) : settings_(settings) {
  std::array<Image, 4> corners;
  for (std::int64_t i = 0; Image & corner : corners) {
    Random random(settings.seed, i++, Purpose::psf);
    const double fwhm = settings.fwhm * random.uniform(0.9, 1.1);
    corner = settings.space ? draw_space_psf(random, fwhm) : draw_ground_psf(random, fwhm);
  }
  psf_terms_ = {corners[0], corners[1] - corners[0], corners[2] - corners[0],
                corners[3] - corners[2] - corners[1] + corners[0]};
}

Field::Object Field::draw(std::int64_t number) const {
  Random random(settings_.seed, number, Purpose::object);
  Object object{.x = random.uniform(1, static_cast<double>(settings_.cols)),
                .y = random.uniform(1, static_cast<double>(settings_.rows)),
                // Faint objects outnumber bright ones.
                .snr = 1 / random.uniform(1 / settings_.snr_max, 1 / settings_.snr_min),
                .star = random.chance(kStarShare)};
  const Box box = Box::around(std::lround(object.y) - 1, std::lround(object.x) - 1, kGrid, kGrid);
  const double row = object.y - 1 - static_cast<double>(box.top);
  const double col = object.x - 1 - static_cast<double>(box.left);
  const Sky sky = object.star ? Sky::star(kGrid, row, col)
                              : Sky::galaxy(random, kGrid, row, col, draw_radius(random, 2.5));

  const auto u = static_cast<float>(object.x / static_cast<double>(settings_.cols));
  const auto v = static_cast<float>(object.y / static_cast<double>(settings_.rows));
  const Image blurred =
      sky.through(psf_terms_[0] + u * psf_terms_[1] + v * psf_terms_[2] + u * v * psf_terms_[3]);
  object.flux = object.snr / blurred.matrix().norm();
  object.observed = {box, static_cast<float>(object.flux) * blurred};
  object.truth = {box, static_cast<float>(object.flux) * sky.through_target()};
  return object;
}

}  // namespace skysharp::sim
