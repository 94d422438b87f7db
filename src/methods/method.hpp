#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "methods/encoding.hpp"
#include "methods/model.hpp"
#include "methods/parameter.hpp"
#include "nn/engine.hpp"
#include "sky/likelihood.hpp"

namespace skysharp::methods {

/// Returns the restored window, through the target and in units of the likelihood's sigma. It keeps
/// scratch memory, so each thread makes its own; its result depends on the likelihood alone.
using Restorer = std::function<math::Solution(const Likelihood& likelihood)>;

struct Shrinkage;

struct Settings {
  Arguments arguments{};
  Model model{};  ///< for the methods that use one
  nn::Precision precision = nn::Precision::f32;
  /// For a method that works in groups: what the group in hand has found.
  std::shared_ptr<const Shrinkage> group{};
};

/// All that there is to know of a method. Each is returned by a function of its own name, in a file
/// of that name, and has a line in method.cpp.
struct Method {
  const char* name;
  /// The settings must outlive the restorer.
  Restorer (*make_restorer)(const Settings& settings);
  std::vector<AnyParameter> parameters{};
  /// For a method with a network, which then needs a model of its name.
  std::optional<Preprocessing> preprocessing{};
  /// Of its errors. A model has its own, but for those of version 0.1.0, which take this.
  Calibration calibration{};
  /// Whether its results hold nothing beyond the Nyquist frequency, which the target does.
  bool band_limited = false;
  /// Whether it restores every pixel of a ready-cut stamp, and not only those that hold light.
  bool covers_stamp = false;
  /// Whether it couples objects: see lowrank.hpp.
  bool in_groups = false;
  /// Whether its network runs in a loop, which would amplify the rounding of bf16.
  bool needs_f32 = false;
};

/// The default comes first.
std::span<const Method> all_methods();
/// Throws InputError for an unknown name.
const Method& find_method(const std::string& name);
/// The names of all, or of those with a network.
std::vector<std::string> method_names(bool trainable_only = false);

}  // namespace skysharp::methods
