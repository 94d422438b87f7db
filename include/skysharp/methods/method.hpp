#pragma once

#include <functional>
#include <span>
#include <string>

#include "skysharp/methods/low_rank.hpp"
#include "skysharp/methods/model.hpp"
#include "skysharp/methods/problem.hpp"
#include "skysharp/nn/engine.hpp"

namespace skysharp::methods {

/// Returns the restored window, in units of the problem's sigma. It keeps scratch memory, so each
/// thread makes its own; its result depends on the problem alone.
using Restorer = std::function<math::Solution(const Problem& problem)>;

struct Settings {
  Model model{};  ///< for the methods that use one
  nn::Precision precision = nn::Precision::f32;
  LambdaChoice lambda{};  ///< for tikhonov and tikhonet; sparse takes its multiplier
  double rho = 1;         ///< admmnet's first, in the paper's units
  Threshold threshold{};  ///< for lowrank
  Shrinkage shrinkage{};  ///< and that of its group in hand
};

struct Method {
  const char* name;
  /// The settings must outlive the restorer.
  Restorer (*make_restorer)(const Settings& settings);
  /// Whether it needs a model whose preprocessing bears its name.
  bool uses_model = false;
  /// Whether it restores every pixel of a ready-cut stamp, and not only those that hold light.
  bool covers_stamp = false;
  /// Whether it needs the shrinkage of each object's group.
  bool in_groups = false;
  /// Whether its network runs in a loop, which would amplify the rounding of bf16.
  bool needs_f32 = false;
};

/// The default comes first.
std::span<const Method> all_methods();
const Method& find_method(const std::string& name);

Restorer make_admmnet_restorer(const Settings& settings);
Restorer make_low_rank_restorer(const Settings& settings);
Restorer make_sparse_restorer(const Settings& settings);
Restorer make_tikhonet_restorer(const Settings& settings);
Restorer make_sharpnet_restorer(const Settings& settings);
Restorer make_tikhonov_restorer(const Settings& settings);

}  // namespace skysharp::methods
