#include "models/model_file.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "models/shipped.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::models {
namespace {

/// Format 1 had neither the preprocessing's version nor a calibration.
constexpr std::int64_t kModelFormatVersion = 2;

methods::ErrorLaw read_law(io::Hdf5File& file, const std::string& name) {
  const std::vector law = file.get<double>(name);
  if (law.size() != 3 || !(law[0] > 0 && law[1] >= 0 && law[2] > 0))
    throw InputError(file.path(), "its calibration is damaged");
  return {law[0], law[1], law[2]};
}

methods::Model read(io::Hdf5File& file) {
  const Path& path = file.path();
  if (!file.has("parameters")) throw InputError(path, "is not a skysharp model");
  const std::int64_t format = file.integer_attribute("/", "format_version");
  if (format > kModelFormatVersion) {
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
  const std::int64_t version = format == 1 ? 1 : file.integer_attribute("preprocessing", "version");
  try {
    model.migrate(version);
    if (model.parameters.size() != model.architecture().parameter_count() ||
        !std::ranges::all_of(model.parameters, [](float value) { return std::isfinite(value); })) {
      throw InputError("its parameters are damaged");
    }
  } catch (const InputError& error) {
    throw InputError(path, error.what());
  }
  const methods::Method& method = methods::find_method(model.method);
  model.calibration = format == 1 ? method.calibration
                                  : methods::Calibration{read_law(file, "calibration/size"),
                                                         read_law(file, "calibration/shape")};
  return model;
}

}  // namespace

methods::Model read_model(const Path& path) {
  io::Hdf5File file(path, io::Hdf5File::Mode::read);
  return read(file);
}

void write_model(io::Hdf5File& file, const methods::Model& model, const std::string& recipe) {
  file.set_attribute("/", "format_version", kModelFormatVersion);
  file.put_text("preprocessing", model.method);
  file.set_attribute("preprocessing", "version",
                     methods::find_method(model.method).preprocessing->version());
  for (const auto& [name, law] : {std::pair("calibration/size", model.calibration.size),
                                  std::pair("calibration/shape", model.calibration.shape)})
    file.put(name, std::vector{law.scale, law.recovery, law.ceiling});
  file.put_text("architecture/family", model.design.family);
  file.put_text("architecture/activation", model.design.activation);
  file.put("architecture/widths", model.design.widths);
  file.put("domain/snr", std::vector{model.domain.snr_min, model.domain.snr_max});
  file.put("domain/psf_fwhm", std::vector{model.domain.fwhm_min, model.domain.fwhm_max});
  file.put("parameters", model.parameters);
  file.put_text("recipe", recipe);
}

methods::Model model_for(const methods::Method& method, const Path& path) {
  if (!method.preprocessing) {
    if (!path.empty()) throw InputError(path, std::string(method.name) + " uses no model");
    return {};
  }
  if (path.empty()) {
    if (shipped(method.name).empty()) throw InputError(std::string(method.name) + " needs --model");
    io::Hdf5File file(fmt::format("/the built-in model of {}", method.name), shipped(method.name));
    return read(file);
  }
  methods::Model model = read_model(path);
  if (model.method != method.name)
    throw InputError(path, "is a model for --method " + model.method);
  return model;
}

std::string model_checksum(const methods::Method& method, const Path& path) {
  if (!method.preprocessing) return "";
  return hexadecimal(path.empty() ? checksum(shipped(method.name)) : io::file_checksum(path, {}));
}

}  // namespace skysharp::models
