#pragma once

#include "row.hpp"
#include "skysharp/measure/shape.hpp"
#include "skysharp/methods/problem.hpp"
#include "skysharp/survey/field.hpp"

namespace skysharp::pipeline {

/// Sets the centroid and the size, or the flag that says why not. If the object `may_be_anywhere`
/// and there is none at the entry's position, the brightest is measured.
std::optional<measure::Shape> measure_object(const Patch& restored, const survey::Entry& entry,
                                             bool may_be_anywhere, Row& row);

/// Sets g1 and g2, or their flag. The row must have its size's error.
void measure_ellipticity(const Image& restored, const measure::Shape& shape,
                         const survey::Entry& entry, double target_sigma, Row& row);

/// Sets what is read from the data: the flux, the residual and its flag, and a bright object's
/// observed size. The images and `restored_flux` are in units of the problem's sigma; `unit` is the
/// cutout's. The row must have its SNR, centroid and PSF.
void measure_data(const Patch& data, const ImageView& reconvolved, float restored_flux,
                  const methods::Problem& problem, double unit, Row& row);

void measure_psf(const Image& psf, Row& row);

}  // namespace skysharp::pipeline
