#pragma once

#include <functional>
#include <span>
#include <string>

#include "skysharp/methods/model.hpp"
#include "skysharp/methods/problem.hpp"
#include "skysharp/nn/engine.hpp"

namespace skysharp::methods {

/// Returns the restored window, in units of the problem's sigma. It keeps scratch memory, so each
/// thread makes its own; its result depends on the problem alone.
using Restorer = std::function<Image(const Problem& problem)>;

struct Settings {
  Model model;  ///< for the methods that use one
  nn::Precision precision = nn::Precision::f32;
};

struct Method {
  const char* name;
  /// Whether it needs a model whose preprocessing bears its name.
  bool uses_model;
  /// Whether it restores every pixel of a ready-cut stamp, and not only those that hold light.
  bool covers_stamp;
  /// The settings must outlive the restorer.
  Restorer (*make_restorer)(const Settings& settings);
};

/// The default comes first.
std::span<const Method> all_methods();
const Method& find_method(const std::string& name);

Restorer make_network_restorer(const Settings& settings);
Restorer make_sharpnet_restorer(const Settings& settings);
Restorer make_tikhonov_restorer(const Settings& settings);

}  // namespace skysharp::methods
