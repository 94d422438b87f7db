#pragma once

#include "core/options.hpp"
#include "plot/page.hpp"

namespace skysharp::commands {

/// Shows an output of `restore` beside its first frame. `folder`, unless it is empty, is where that
/// frame and the PSF are now.
void add_restoration(plot::Page& page, const Path& path, const Path& folder);

}  // namespace skysharp::commands
