#include <fmt/format.h>

#include "extended/psf_fit.hpp"
#include "math/complex_fft.hpp"
#include "math/fista.hpp"

namespace skysharp::extended {
namespace {

/// The frequency at which the PSF's power sinks into its noise, as the spectrum's corners show it.
float find_cutoff(const Grid& grid, const Image& psf) {
  const Image power = grid.circular_mean(grid.transfer(psf).abs2());
  const Image frequency = grid.frequencies();
  const float floor = std::clamp(3 * (frequency > 0.6F).select(power, 0).maxCoeff(), 1e-6F, 1e-4F);
  return (power < floor).select(frequency, 1).minCoeff();
}

/// E_Fm of Eq. 14, on the frame's own frequencies.
class ModulusError {
 public:
  explicit ModulusError(const Problem& problem)
      : frame_(problem.grid.frame()),
        fft_(frame_.rows, frame_.cols, std::bind_front(&Grid::in_parallel, &problem.grid)),
        modulus_(frame_.rows, frame_.cols) {
    const float scale = 1 / (problem.unit * std::sqrt(static_cast<float>(frame_.area())));
    for (Index row = 0; row < frame_.rows; ++row) {
      for (Index col = 0; col < frame_.cols; ++col) {
        const float given = scale * problem.input.modulus((row + frame_.rows / 2) % frame_.rows,
                                                          (col + frame_.cols / 2) % frame_.cols);
        modulus_(row, col) = given > 0 && given < 1e15F ? given : 0;
      }
    }
    filter_ = modulus_.square() / (modulus_.square() + problem.data.noise.variance(0));
  }

  void add_gradient(const Image& object, float weight, Image& gradient) const {
    math::ComplexImage spectrum = fft_.forward(crop(object, frame_).cast<std::complex<float>>());
    spectrum *= (filter_ * (1 - modulus_ / spectrum.abs2().sqrt().max(1e-12F))).eval();
    crop(gradient, frame_) += weight * fft_.inverse(spectrum).real();
  }

 private:
  Box frame_;
  math::ComplexFft fft_;
  Image modulus_;  ///< of the unitary transform
  Image filter_;   ///< Phi: signal over signal plus noise
};

/// Minimises Eq. 10, divided by the number of frames, over the object and the PSFs in turn.
class BlindFit {
 public:
  BlindFit(Problem& problem, float cutoff)
      : object(problem.data.first_guess(problem.grid)),
        psfs(problem.input.frames, problem.psf),
        problem_(problem),
        grid_(problem.grid),
        transfers_(psfs.size(), grid_.transfer(problem.psf)),
        passband_((grid_.frequencies() <= cutoff).cast<float>()),
        stopband_((grid_.frequencies() > 1.39F * cutoff).cast<float>()) {
    for (Index frame = 0; frame < problem.input.frames; ++frame)
      frames_.push_back(problem.stack(frame, problem.input.frames));
    if (problem.input.modulus.size() > 0) modulus_.emplace(problem);
  }

  void improve_object(Index steps) {
    const float each_frame = 1 / static_cast<float>(frames_.size());
    float gain = 0;
    for (const LineSpectrum& transfer : transfers_) gain += each_frame * transfer.abs2().maxCoeff();
    const Image lengths = grid_.map([&](Index) { return 1 / (gain + 2 * each_frame); });
    math::Fista fista(std::move(object));
    for (Index step = 0; step < steps; ++step) {
      const Image& point = fista.ahead();
      const LineSpectrum spectrum = grid_.transform(point);
      LineSpectrum pull = LineSpectrum::Zero(spectrum.rows(), spectrum.cols());
      for (std::size_t k = 0; k < frames_.size(); ++k) {  // E_conv
        Image misfit = grid_.inverse(grid_.lines(spectrum * transfers_[k]));
        grid_.each(
            [&](Index i) { misfit(i) = frames_[k].share(i) * (misfit(i) - frames_[k].pixels(i)); });
        pull = grid_.lines(pull + transfers_[k].conjugate() * grid_.transform(misfit));
      }
      Image gradient = grid_.inverse(grid_.lines(passband_ * pull));
      grid_.each([&](Index i) {
        gradient(i) = each_frame * (gradient(i) + smaller(point(i), 0));
      });  // E_im
      if (modulus_) modulus_->add_gradient(point, each_frame, gradient);
      fista.descend(grid_, gradient, lengths, std::numeric_limits<float>::lowest());
      problem_.iterated(fista.current());
    }
    object = std::move(fista.current());
  }

  void improve_psfs() {
    const PsfFit fit(grid_, object);
    // E_im and E_bl are in the PSF's units and E_conv in the image's, so they are weighed by the
    // object's power.
    const float weight = fit.power().mean();
    const PsfPrior prior{weight * stopband_, 0.F * transfers_[0], weight};
    float flux = 0;
    for (std::size_t k = 0; k < frames_.size(); ++k) {
      fit.improve(psfs[k], frames_[k].pixels, frames_[k].share, prior, 2);
      flux += psfs[k].sum() / static_cast<float>(psfs.size());
    }
    object *= flux;
    for (std::size_t k = 0; k < frames_.size(); ++k)
      transfers_[k] = grid_.transfer(psfs[k] /= flux);
  }

  /// As Stack::misfit, for the mean of the frames.
  [[nodiscard]] double misfit() const {
    LineSpectrum mean = transfers_[0];
    for (std::size_t k = 1; k < transfers_.size(); ++k) mean += transfers_[k];
    Image model = grid_.blank();
    grid_.convolve(object, mean / static_cast<float>(transfers_.size()), model);
    return problem_.data.misfit(grid_, model);
  }

  Image object;
  std::vector<Image> psfs;

 private:
  Problem& problem_;
  const Grid& grid_;
  std::vector<Stack> frames_;
  std::vector<LineSpectrum> transfers_;
  Image passband_;  ///< B of Eq. 12
  Image stopband_;  ///< B' of Eq. 13
  std::optional<ModulusError> modulus_;
};

}  // namespace

Image restore_idac(Problem& problem) {
  constexpr Index kMostIterations = 100;
  constexpr Index kStepsInRound = 10;
  const Settings& settings = problem.settings;
  const float cutoff = settings.cutoff > 0 ? static_cast<float>(settings.cutoff)
                                           : find_cutoff(problem.grid, problem.psf);
  problem.findings.notes.push_back(fmt::format("The cut-off is {:.3f} cycles a pixel.", cutoff));

  BlindFit fit(problem, cutoff);
  const Index iterations = problem.iterations(kMostIterations);
  for (Index done = 0; done < iterations; done += kStepsInRound) {
    fit.improve_object(std::min(kStepsInRound, iterations - done));
    // The PSFs must not take up the blur that the object has yet to shed.
    if (!settings.fixed_psf && (done > 0 || done + kStepsInRound >= iterations)) fit.improve_psfs();
    if (settings.iterations == 0 && fit.misfit() < 1) break;
  }
  if (!settings.fixed_psf) problem.findings.psfs = fit.psfs;
  return std::move(fit.object);
}

}  // namespace skysharp::extended
