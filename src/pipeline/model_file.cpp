#include "skysharp/pipeline/model_file.hpp"

#include <algorithm>
#include <cmath>

#include "skysharp/core/error.hpp"

namespace skysharp::pipeline {
namespace {

constexpr std::int64_t kModelFormatVersion = 1;

}  // namespace

methods::Model read_model(const Path& path) {
  io::Hdf5File file(path, io::Hdf5File::Mode::read);
  if (!file.has("parameters")) throw InputError(path, "is not a skysharp model");
  if (file.integer_attribute("/", "format_version") > kModelFormatVersion) {
    throw InputError(path, "needs a newer skysharp");
  }
  const std::vector snr = file.get<double>("domain/snr");
  const std::vector fwhm = file.get<double>("domain/psf_fwhm");
  if (snr.size() != 2 || fwhm.size() != 2) throw InputError(path, "has a damaged domain");
  methods::Model model{
      file.get_text("preprocessing"),
      {file.get_text("architecture/family"), file.get<std::int64_t>("architecture/widths"),
       file.get_text("architecture/activation")},
      {snr[0], snr[1], fwhm[0], fwhm[1]},
      file.get<float>("parameters")};
  try {
    if (model.parameters.size() != model.architecture().parameter_count() ||
        !std::ranges::all_of(model.parameters, [](float value) { return std::isfinite(value); })) {
      throw InputError("its parameters are damaged");
    }
  } catch (const InputError& error) {
    throw InputError(path, error.what());
  }
  return model;
}

void write_model(io::Hdf5File& file, const methods::Model& model, const std::string& recipe) {
  file.set_attribute("/", "format_version", kModelFormatVersion);
  file.put_text("preprocessing", model.preprocessing);
  file.put_text("architecture/family", model.design.family);
  file.put_text("architecture/activation", model.design.activation);
  file.put("architecture/widths", model.design.widths);
  file.put("domain/snr", std::vector{model.domain.snr_min, model.domain.snr_max});
  file.put("domain/psf_fwhm", std::vector{model.domain.fwhm_min, model.domain.fwhm_max});
  file.put("parameters", model.parameters);
  file.put_text("recipe", recipe);
}

Path shipped_model(const std::string& method) {
  const Path prefix = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
  return prefix / "share/skysharp/models" / (method + ".h5");
}

}  // namespace skysharp::pipeline
