#include "io/wcs.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numbers>

#include <wcs.h>
#include <wcsfix.h>
#include <wcshdr.h>

#include "core/text.hpp"
#include "skysharp/core/error.hpp"
#include "skysharp/core/numbers.hpp"

namespace skysharp::io {
namespace {

constexpr double kRadian = std::numbers::pi / 180;

/// The cards of the primary WCS's first two axes. Others, often malformed, only get in the way.
bool defines_wcs(const std::string& card) {
  const std::string_view keyword = trimmed(std::string_view(card).substr(0, 8));
  std::string pattern(keyword);
  std::ranges::replace(pattern, '2', '1');
  constexpr std::array kWhole{"CTYPE1",  "CUNIT1",   "CRPIX1", "CRVAL1",  "CDELT1",
                              "CROTA1",  "CD1_1",    "PC1_1",  "LONPOLE", "LATPOLE",
                              "RADESYS", "RADECSYS", "EQUINOX"};
  constexpr std::array kPrefixes{"PV1_", "A_", "B_", "AP_", "BP_", "WAT"};
  return std::ranges::contains(kWhole, pattern) ||
         std::ranges::any_of(kPrefixes,
                             [&](const char* prefix) { return pattern.starts_with(prefix); });
}

bool any_card(const std::vector<std::string>& cards, std::string_view keyword,
              std::string_view text) {
  return std::ranges::any_of(cards, [&](const std::string& card) {
    return card.starts_with(keyword) && card.find(text) < card.find('/');
  });
}

/// Old SCAMP headers say TAN and mean TPV, and some give the same distortion as SIP too.
void resolve_distortion(std::vector<std::string>& cards) {
  if (any_card(cards, "CTYPE", "-SIP")) {
    std::erase_if(cards, [](const std::string& card) { return card.starts_with("PV"); });
    return;
  }
  // Standard TAN has no parameters on its latitude axis.
  const bool scamp = any_card(cards, "CTYPE", "-TAN") && any_card(cards, "PV1_", "=") &&
                     any_card(cards, "PV2_1", "=");
  if (!scamp && !any_card(cards, "CTYPE", "-TPV")) return;
  std::erase_if(cards, [](const std::string& card) { return card[0] == 'A' || card[0] == 'B'; });
  for (std::string& card : cards) {
    const std::size_t at = card.find("-TAN");
    if (card.starts_with("CTYPE") && at != std::string::npos) card.replace(at, 4, "-TPV");
  }
}

}  // namespace

struct Wcs::State {
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { wcsvfree(&count, &wcs); }

  std::vector<std::string> cards;
  int count = 0;
  wcsprm* wcs = nullptr;
  std::mutex in_use;  ///< WCSLIB keeps scratch memory in it
};

std::optional<Wcs> Wcs::parse(const std::vector<std::string>& cards, const std::string& name) {
  if (!any_card(cards, "CTYPE", "'RA--") || !any_card(cards, "CTYPE", "'DEC-")) return std::nullopt;
  Wcs result;
  result.state_ = std::make_shared<State>();
  State& state = *result.state_;
  std::ranges::copy_if(cards, std::back_inserter(state.cards), defines_wcs);
  resolve_distortion(state.cards);
  std::string header;
  for (const std::string& card : state.cards) header += card;

  int rejected = 0;
  int status = wcspih(header.data(), static_cast<int>(state.cards.size()), WCSHDR_all, 0, &rejected,
                      &state.count, &state.wcs);
  if (status != 0 || state.count < 1 || state.wcs->naxis != 2)
    throw InputError(name, "has a damaged WCS");
  unitfix(7, state.wcs);
  status = wcsset(state.wcs);
  if (status != 0)
    throw InputError(name, std::string("has an unusable WCS: ") + wcs_errmsg[status]);
  return result;
}

Eigen::Vector2d Wcs::to_sky(const Eigen::Vector2d& pixel) const {
  Eigen::Vector2d plane;
  Eigen::Vector2d world;
  double phi = 0;
  double theta = 0;
  int invalid = 0;
  const std::lock_guard lock(state_->in_use);
  if (!pixel.allFinite() || wcsp2s(state_->wcs, 1, 2, pixel.data(), plane.data(), &phi, &theta,
                                   world.data(), &invalid) != 0) {
    return {kMissing, kMissing};
  }
  return {std::fmod(world[state_->wcs->lng] + 360, 360), world[state_->wcs->lat]};
}

Eigen::Vector2d Wcs::to_pixel(const Eigen::Vector2d& sky) const {
  const Eigen::Vector2d world = state_->wcs->lng == 0 ? sky : sky.reverse();
  Eigen::Vector2d plane;
  Eigen::Vector2d pixel;
  double phi = 0;
  double theta = 0;
  int invalid = 0;
  const std::lock_guard lock(state_->in_use);
  if (!sky.allFinite() || wcss2p(state_->wcs, 1, 2, world.data(), &phi, &theta, plane.data(),
                                 pixel.data(), &invalid) != 0) {
    return {kMissing, kMissing};
  }
  return pixel;
}

Eigen::Matrix2d Wcs::jacobian(const Eigen::Vector2d& pixel) const {
  // Offsets in the tangent plane at `pixel`, which stay regular near the poles.
  const Eigen::Vector2d centre = to_sky(pixel) * kRadian;
  Eigen::Matrix2d derivative;
  for (int axis = 0; axis < 2; ++axis) {
    const Eigen::Vector2d moved = to_sky(pixel + Eigen::Vector2d::Unit(axis)) * kRadian;
    const double east = moved[0] - centre[0];
    derivative.col(axis) << -std::cos(moved[1]) * std::sin(east),
        std::sin(moved[1]) * std::cos(centre[1]) -
            std::cos(moved[1]) * std::sin(centre[1]) * std::cos(east);
  }
  return derivative * (3600 / kRadian);
}

Eigen::Vector2d Wcs::reference_pixel() const { return Eigen::Vector2d(state_->wcs->crpix); }

const std::vector<std::string>& Wcs::cards() const { return state_->cards; }

}  // namespace skysharp::io
