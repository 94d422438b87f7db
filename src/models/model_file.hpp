// Models as HDF5 files.

#pragma once

#include "io/hdf5.hpp"
#include "methods/method.hpp"

namespace skysharp::models {

/// Of any released format. Throws InputError.
methods::Model read_model(const Path& path);
/// `recipe` says how it was trained.
void write_model(io::Hdf5File& file, const methods::Model& model, const std::string& recipe);

/// The one in that file, or if that is empty the method's own; none for a method without a network.
/// Throws InputError if it is another method's.
methods::Model model_for(const methods::Method& method, const Path& path);
/// Of that model's file; empty if there is none.
std::string model_checksum(const methods::Method& method, const Path& path);

}  // namespace skysharp::models
