#include "commands/train/train.hpp"

#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <omp.h>

#include "commands/train/calibration.hpp"
#include "commands/train/training_set.hpp"
#include "core/failure.hpp"
#include "core/first_error.hpp"
#include "core/stop.hpp"
#include "core/stopwatch.hpp"
#include "io/claim.hpp"
#include "io/files.hpp"
#include "io/location.hpp"
#include "models/model_file.hpp"
#include "nn/optimizer.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {

namespace {

constexpr double kWarmUpShare = 0.02;

methods::Model first_model(const TrainSettings& settings) {
  methods::Model model{settings.method,
                       settings.design,
                       settings.domain,
                       {},
                       methods::find_method(settings.method).calibration};
  model.parameters = model.architecture().initial_parameters(settings.seed);
  if (settings.initial.empty()) return model;
  const methods::Model initial = models::read_model(settings.initial);
  if (initial.method != model.method || initial.design != model.design) {
    throw InputError(settings.initial, "has another method, family, widths or activation");
  }
  model.parameters = initial.parameters;
  model.calibration = initial.calibration;
  return model;
}

Fingerprint fingerprint_of(TrainSettings& settings) {
  Fingerprint fingerprint(settings.options());
  for (const Option& option : settings.options()) {
    if (option.path() == nullptr || option.path()->empty() || option.path() == &settings.output)
      continue;
    fingerprint.facts[option.name] = io::identify(io::Location::parse(*option.path()));
  }
  return fingerprint;
}

/// Whether the output is the model that this training would give.
bool is_trained(const Path& output, const Fingerprint& fingerprint) {
  std::string stored;
  failure_of(output, [&] {
    stored = io::Hdf5File(output, io::Hdf5File::Mode::read).get_text("fingerprint");
  });
  return stored == fingerprint.text();
}

/// Data-parallel: every thread of every rank takes some of each batch's groups, and every rank
/// applies the same summed gradient to its own copy of the parameters.
class Trainer {
 public:
  Trainer(const parallel::World& world, TrainSettings& settings, Fingerprint fingerprint,
          int threads)
      : world_(world),
        settings_(settings),
        best_(first_model(settings)),
        parameters_(best_.parameters),
        architecture_(best_.architecture()),
        optimizer_(architecture_, settings.optimizer == "muon",
                   static_cast<float>(settings.weight_decay)),
        training_set_(settings, threads),
        fingerprint_(std::move(fingerprint)) {
    for (int thread = 0; thread < threads; ++thread) engines_.emplace_back(architecture_);
  }

  /// Throws Stopped, after a checkpoint.
  void run() {
    try {
      while (epochs_ended_ < settings_.epochs) run_epoch();
      calibrate();
    } catch (const Stopped&) {
      world_.on_root([&] { save(checkpoint(), /*resumable=*/true); });
      throw Stopped(fmt::format("Stopped after step {}", optimizer_.state.steps));
    }
    world_.on_root([&] {
      save(settings_.output, /*resumable=*/false);
      remove(checkpoint());
    });
  }

  /// From the checkpoint, if there is one of this training.
  void resume() {
    if (!exists(checkpoint())) return;
    const std::string objection = failure_of(checkpoint(), [&] {
      io::Hdf5File file(checkpoint(), io::Hdf5File::Mode::read);
      fingerprint_.require_same(file.has("fingerprint") ? file.get_text("fingerprint") : "",
                                checkpoint());
    });
    if (!objection.empty()) {
      if (!settings_.overwrite) throw InputError(objection);
      if (world_.root())
        fmt::print("Starting afresh: {}\n", objection.substr(0, objection.rfind(';')));
      return;
    }
    io::Hdf5File file(checkpoint(), io::Hdf5File::Mode::read);
    best_ = models::read_model(checkpoint());
    best_loss_ = file.get<float>("training/best_loss").at(0);
    parameters_ = file.get<float>("training/parameters");
    epochs_ended_ = file.integer_attribute("training", "epochs");
    optimizer_.state = {file.integer_attribute("training", "steps"),
                        file.get<float>("training/momentum"), file.get<float>("training/energy")};
    if (world_.root()) fmt::print("Resuming after step {}\n", optimizer_.state.steps);
  }

 private:
  /// A checkpoint is the best model so far, with the state of training beside it.
  [[nodiscard]] Path checkpoint() const { return io::companion(settings_.output, ".checkpoint"); }

  void calibrate() {
    if (settings_.calibration == 0) return;
    if (!has_advanced_) outlast_time_limit();
    const process::Settings processing{&methods::find_method(best_.method), {.model = best_}};
    const std::optional fitted = fit_calibration(
        world_, static_cast<int>(engines_.size()), processing,
        {training_set_.sources(), settings_.domain, settings_.calibration, settings_.seed});
    if (fitted) {
      best_.calibration = *fitted;
    } else if (world_.root()) {
      warn("the model gives too few galaxies a shape, so its error bars are not fitted");
    }
  }

  void run_epoch() {
    const Stopwatch watch;
    double loss = 0;
    double steps = 0;
    for (; optimizer_.state.steps < (epochs_ended_ + 1) * settings_.steps; ++steps) {
      if (std::exchange(has_advanced_, true) && world_.any(stop_requested())) throw Stopped("");
      loss += take_step();
    }
    if (!std::exchange(has_advanced_, true)) outlast_time_limit();
    end_epoch(loss / steps, steps * static_cast<double>(settings_.batch) / watch.seconds());
    world_.on_root([&] { save(checkpoint(), /*resumable=*/true); });
  }

  /// One pass over consecutive groups of examples.
  struct Pass {
    std::int64_t first_group;
    std::int64_t groups;
    nn::Mode mode;

    [[nodiscard]] bool validation() const { return mode == nn::Mode::inference; }
  };

  float run_group(nn::Engine& engine, const Pass& pass, std::int64_t group) const {
    const Index size =
        training_set_.size(pass.validation() ? group : optimizer_.state.steps, pass.validation());
    std::vector<Example> examples;
    std::vector<float> input;
    for (std::int64_t i = 0; i < settings_.group; ++i) {
      const Example& example = examples.emplace_back(
          training_set_.draw(group * settings_.group + i, size, pass.validation()));
      input.insert(input.end(), example.encoding.input.begin(), example.encoding.input.end());
    }
    const std::span output = engine.forward(
        input, examples[0].encoding.extent(static_cast<int>(examples.size())), pass.mode);

    std::vector<float> output_gradient(output.size());
    const std::size_t each = output.size() / examples.size();
    float loss = 0;
    for (std::size_t offset = 0; const Example& example : examples) {
      Image gradient;
      loss += training_set_.loss(example, example.encoding.decode(output.subspan(offset, each)),
                                 gradient);
      example.encoding.decode_adjoint(gradient, std::span(output_gradient).subspan(offset, each));
      // Bright stars are few, but would make most of the noise in a batch's gradient.
      auto slopes = Eigen::VectorXf::Map(&output_gradient[offset], static_cast<Index>(each));
      if (settings_.clip > 0)
        slopes /= std::max(slopes.norm() / static_cast<float>(settings_.clip), 1.F);
      offset += each;
    }
    if (!pass.validation()) engine.backward(output_gradient);
    return loss;
  }

  /// Returns the mean gradient, followed by the mean loss.
  Eigen::ArrayXf run_pass(const Pass& pass) {
    const auto threads = static_cast<int>(engines_.size());
    Eigen::ArrayXXf sums = Eigen::ArrayXXf::Zero(std::ssize(parameters_) + 1, threads);
    FirstError error;
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int thread = 0; thread < threads; ++thread) {
      error.guard([&] {
        nn::Engine& engine = engines_[thread];
        engine.load(parameters_);
        for (std::int64_t group = thread * world_.size() + world_.rank(); group < pass.groups;
             group += std::int64_t{threads} * world_.size()) {
          stop_if_overdue();
          sums(sums.rows() - 1, thread) += run_group(engine, pass, pass.first_group + group);
        }
        engine.collect({sums.col(thread).data(), parameters_.size()});
      });
    }
    world_.together([&] { error.rethrow(); });
    Eigen::ArrayXf mean = sums.rowwise().sum() / static_cast<float>(pass.groups * settings_.group);
    world_.sum({mean.data(), static_cast<std::size_t>(mean.size())});
    if (!all_finite(mean.transpose())) {
      throw SharedError("training diverged; try a lower rate", /*from_input=*/false);
    }
    return mean;
  }

  float take_step() {
    const std::int64_t step = optimizer_.state.steps;
    const double done =
        (static_cast<double>(step) + 0.5) / static_cast<double>(settings_.epochs * settings_.steps);
    const std::int64_t groups = settings_.batch / settings_.group;
    const bool frozen = done > 1 - settings_.frozen_share;
    Eigen::ArrayXf mean =
        run_pass({step * groups, groups, frozen ? nn::Mode::frozen : nn::Mode::training});
    const double rate =
        settings_.rate * std::min(done / kWarmUpShare, (1 - done) / (1 - kWarmUpShare));
    optimizer_.step(parameters_, {mean.data(), parameters_.size()}, static_cast<float>(rate));
    return mean[mean.size() - 1];
  }

  void end_epoch(double training_loss, double rate) {
    const std::int64_t groups = divide_up(settings_.validation, settings_.group);
    const float loss = run_pass({0, groups, nn::Mode::inference}).tail<1>()[0];
    ++epochs_ended_;
    const bool improved = loss < best_loss_;
    if (improved) {
      best_loss_ = loss;
      best_.parameters = parameters_;
    }
    if (!world_.root()) return;
    fmt::print("epoch {}/{}  training loss {:.4f}  validation loss {:.4f}{}  {:.0f} stamps/s\n",
               optimizer_.state.steps / settings_.steps, settings_.epochs, training_loss, loss,
               improved ? " (best)" : "", rate);
    std::fflush(stdout);
  }

  void save(const Path& path, bool resumable) const {
    io::write_whole(path, [&](const Path& temporary) {
      io::Hdf5File file(temporary, io::Hdf5File::Mode::create);
      models::write_model(file, best_, recipe());
      file.put_text("fingerprint", fingerprint_.text());
      if (resumable) {
        file.put("training/best_loss", std::vector{best_loss_});
        file.put("training/parameters", parameters_);
        file.put("training/momentum", optimizer_.state.momentum);
        file.put("training/energy", optimizer_.state.energy);
        file.set_attribute("training", "steps", optimizer_.state.steps);
        file.set_attribute("training", "epochs", epochs_ended_);
      }
      file.close();
    });
  }

  /// Models are passed around, so this leaves out the folders of whoever trained it.
  [[nodiscard]] std::string recipe() const {
    TrainSettings shared = settings_;
    for (Path* path :
         {&shared.output, &shared.initial, &shared.sources.galaxies, &shared.sources.psf})
      *path = path->filename();
    Options options = shared.options();
    std::erase_if(options, [](const Option& option) { return !option.shapes_result; });
    return to_toml(options);
  }

  const parallel::World& world_;
  const TrainSettings& settings_;
  methods::Model best_;
  float best_loss_ = std::numeric_limits<float>::infinity();
  std::int64_t epochs_ended_ = 0;
  bool has_advanced_ = false;  ///< in this job
  std::vector<float> parameters_;
  nn::Architecture architecture_;
  nn::Optimizer optimizer_;
  TrainingSet training_set_;
  Fingerprint fingerprint_;
  std::vector<nn::Engine> engines_;
};

}  // namespace

Outcome train(const parallel::World& world, TrainSettings settings) {
  listen_for_stops(settings.time_limit);
  const int threads = world.threads(settings.threads);
  Fingerprint fingerprint;
  world.together([&] {
    settings.check();
    fingerprint = fingerprint_of(settings);
  });
  std::optional<io::Claim> claim;
  bool trained = false;
  world.on_root([&] {
    trained = !settings.overwrite && is_trained(settings.output, fingerprint);
    claim.emplace(settings.output, settings.overwrite || trained, settings.sources.files());
    if (trained) fmt::print("{} is already complete\n", settings.output.string());
  });
  if (world.any(trained)) return Outcome::complete;
  std::optional<Trainer> trainer;
  world.together([&] { trainer.emplace(world, settings, fingerprint, threads).resume(); });
  world.warn_of_waste(threads);
  trainer->run();
  return Outcome::complete;
}

}  // namespace skysharp::commands
