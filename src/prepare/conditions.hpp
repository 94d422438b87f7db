// The steps that every kind of scene takes to make a Cutout.

#pragma once

#include "prepare/noise.hpp"
#include "sky/cutout.hpp"

namespace skysharp::prepare {

/// Sets the stamp's PSF, or else the flag and returns false.
bool set_psf(Cutout& cutout, PsfImage psf);

/// Keeps the noise above what a float can resolve under the brightest pixel, which matters for
/// noise-free simulations. Sets the flag and returns false if there is neither noise nor light.
bool set_noise(Cutout& cutout, Noise noise, double gain);

/// Returns the level that it took off. A stamp is too small to refine a sky that was subtracted
/// already, since its galaxy's wings would go with it. So the level must plainly be a pedestal.
float subtract_pedestal(Image& pixels, const NoiseEstimate& estimate);

/// Sets the masked fraction and its flag from the pixels around the object.
void note_missing(Cutout& cutout, const ImageView& nearby);

}  // namespace skysharp::prepare
