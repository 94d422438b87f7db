#pragma once

#include "psf/model.hpp"

namespace skysharp::process {

/// The scene of one ready-cut stamp that is held in memory.
inline Scene stamp_scene(Image pixels, Image psf, bool estimate_sky = true) {
  const Box box = Box::of(pixels);
  return {.kind = Scene::Kind::ready_cut,
          .observations = {std::make_shared<Observation>(Observation{
              box, std::move(pixels), std::make_shared<psf::Constant>(std::move(psf))})},
          .sources = {Source::in_stamp(0, box)},
          .estimate_sky = estimate_sky};
}

}  // namespace skysharp::process
