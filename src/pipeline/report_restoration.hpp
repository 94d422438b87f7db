#pragma once

#include "skysharp/core/options.hpp"
#include "skysharp/plot/page.hpp"

namespace skysharp::pipeline {

/// Shows an output of `restore` beside its first frame. `folder`, unless it is empty, is where that
/// frame and the PSF are now.
void add_restoration(plot::Page& page, const Path& path, const Path& folder);

}  // namespace skysharp::pipeline
