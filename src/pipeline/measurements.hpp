#pragma once

#include "row.hpp"
#include "skysharp/survey/field.hpp"

namespace skysharp::pipeline {

/// Sets the centroid, size and shape, or the flags that say why not. If the object
/// `may_be_anywhere` and there is none at the entry's position, the brightest is measured.
void measure_object(const Patch& restored, const survey::Entry& entry, double target_sigma,
                    bool may_be_anywhere, Row& row);

void measure_psf(const Image& psf, Row& row);

}  // namespace skysharp::pipeline
