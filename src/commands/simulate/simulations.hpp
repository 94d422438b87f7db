#pragma once

#include "commands/simulate/simulate.hpp"
#include "core/first_error.hpp"
#include "io/fits_writer.hpp"

namespace skysharp::commands {

// Each kind of simulation writes its data, its truth.fits, and a run.toml that restores it.

void write_field(const SimulateSettings& settings, int threads);
void write_stamps(const SimulateSettings& settings, int threads);
void write_planet(const SimulateSettings& settings);

/// Draws on threads, and hands the results to `keep` one at a time, in order.
template <class Draw, class Keep>
void draw_in_order(std::int64_t count, int threads, Draw draw, Keep keep) {
  FirstError error;
#pragma omp parallel for ordered num_threads(threads) schedule(static, 1)
  for (std::int64_t i = 0; i < count; ++i) {
    decltype(draw(i)) drawn;
    if (!error.failed()) error.guard([&] { drawn = draw(i); });
#pragma omp ordered
    if (!error.failed()) error.guard([&] { keep(i, drawn); });
  }
  error.rethrow();
}

class CubeWriter : public io::FitsWriter {
 public:
  CubeWriter(const Path& path, Index side, std::int64_t planes) : FitsWriter(path) {
    add_image({side, side, planes});
  }
  void write(std::int64_t plane, const Image& pixels) {
    write_pixels(plane * pixels.size(), pixels);
  }
};

}  // namespace skysharp::commands
