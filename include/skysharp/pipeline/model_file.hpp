#pragma once

#include <string>

#include "skysharp/io/hdf5.hpp"
#include "skysharp/methods/model.hpp"

namespace skysharp::pipeline {

/// Throws InputError for a file that is not a whole model.
methods::Model read_model(const Path& path);
/// `recipe` is the TOML that trained it, kept for the record.
void write_model(io::Hdf5File& file, const methods::Model& model, const std::string& recipe);

/// The model that ships for a method: in share/skysharp/models, beside the program's bin folder.
Path shipped_model(const std::string& method);

}  // namespace skysharp::pipeline
