// Times runs whose cost could outgrow their input, and how long a rank waits for another's reading.
// Usage: skysharp_growth PROGRAM, in an empty folder.

#include <cstdlib>
#include <numeric>

#include <fmt/format.h>
#include <sys/resource.h>

#include "core/random.hpp"
#include "core/stopwatch.hpp"
#include "io/files.hpp"
#include "io/fits_writer.hpp"
#include "io/hdf5.hpp"
#include "math/noise.hpp"

namespace {

using namespace skysharp;

constexpr Index kSide = 64;
constexpr double kFieldDegrees = 0.01;
Random draws(1, 0, Purpose::object);

Image blob(Index side, float sigma) {
  const Index centre = side / 2;
  const Eigen::ArrayXf profile =
      (-(axis(side, -static_cast<double>(centre)) / sigma).square() / 2).exp();
  return outer(profile, profile);
}

void add_field(io::FitsWriter& file, int number) {
  file.add_image({kSide, kSide}, fmt::format("CCD{}", number));
  file.set("CTYPE1", "RA---TAN");
  file.set("CTYPE2", "DEC--TAN");
  file.set("CRVAL1", 10 + kFieldDegrees * number);
  for (const char* keyword : {"CDELT1", "CDELT2"}) file.set(keyword, kFieldDegrees / kSide);
  for (const char* keyword : {"CRPIX1", "CRPIX2"}) file.set(keyword, 32.5);
  file.write_pixels(0, math::white_noise(draws, kSide, kSide) + 50 * blob(kSide, 2.5));
}

void write_fields(const Path& path, int first, int count) {
  io::FitsWriter file(path);
  for (int number = first; number < first + count; ++number) add_field(file, number);
  file.finish();
}

/// Most of the rows are on no field, so that reading them is most of the cost.
std::string shared_catalog(int fields, bool as_fits) {
  constexpr int kRowsForEach = 20'000;
  std::string table = "image\n";
  std::string csv = "ra,dec\n";
  std::array<std::vector<double>, 2> columns;
  for (int field = 0; field < fields; ++field) {
    write_fields(fmt::format("field-{}.fits", field), field, 1);
    table += fmt::format("field-{}.fits\n", field);
    for (int row = 0; row < kRowsForEach; ++row) {
      const std::array values{10 + kFieldDegrees * field, row == 0 ? 0 : draws.uniform(0.1, 1)};
      csv += fmt::format("{},{}\n", values[0], values[1]);
      for (std::size_t i = 0; i < values.size(); ++i) columns[i].push_back(values[i]);
    }
  }
  io::write_all("fields.csv", table);
  if (as_fits) {
    io::FitsWriter file("catalog");
    file.add_table("OBJECTS", std::ssize(columns[0]), {{"ra", columns[0]}, {"dec", columns[1]}});
    file.finish();
  } else {
    io::write_all("catalog", csv);
  }
  return "--field-table fields.csv --catalog catalog --clip-catalog";
}

std::string copied_columns(int count) {
  write_fields("image.fits", 0, 1);
  std::string names;
  std::string cells;
  for (int column = 0; column < count; ++column) {
    names += fmt::format(" c{}", column);
    cells += fmt::format(" {:.5f}", draws.uniform(0, 1));
  }
  std::string catalog = "x y" + names + "\n33 33" + cells + "\n";
  for (int row = 0; row < 5000; ++row) catalog += "-9 -9" + cells + "\n";
  io::write_all("catalog", catalog);
  return "--image image.fits --catalog catalog --clip-catalog --copy-columns" + names;
}

std::string extensions(int count) {
  write_fields("image.fits", 0, count);
  io::write_all("catalog", "x,y\n33,33\n");
  return "--image 'image.fits[*]' --catalog catalog --clip-catalog";
}

std::string crowded_rows(int count, double scatter) {
  write_fields("image.fits", 0, 1);
  std::string catalog = "x,y\n";
  for (int row = 0; row < count; ++row)
    catalog += fmt::format("{},{}\n", 33 + scatter * draws.normal(), 33 + scatter * draws.normal());
  io::write_all("catalog", catalog);
  return "--image image.fits --catalog catalog";
}

void execute(const std::string& command) {
  if (std::system((command + " >log 2>&1").c_str()) != 0)
    throw std::runtime_error(io::read_all("log"));
}

/// The least of three tries.
double cpu_seconds(const std::string& command) {
  const auto used = [] {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
  };
  double least = INFINITY;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const double before = used();
    execute(command);
    least = std::min(least, used() - before);
  }
  return least;
}

/// The first field is a large gzipped image with one object, and the second has work for both
/// ranks.
void time_waiting(const std::string& program) {
  constexpr Index kLarge = 8000;
  io::FitsWriter slow("slow.fits");
  slow.add_image({kLarge, kLarge});
  slow.write_pixels(0, math::white_noise(draws, kLarge, kLarge));
  slow.finish();
  execute("gzip -1 slow.fits && " + program +
          " simulate --output busy --count 12000 --height 4096 --width 4096");
  io::write_all("catalog", "x,y\n33,33\n");
  io::write_all("fields.csv",
                "image,catalog\nslow.fits.gz,catalog\nbusy/image.fits,busy/catalog.fits\n");
  const std::string run = program + " run --psf psf.fits --threads 1 --output out.h5 --overwrite ";
  const auto seconds = [] { return io::Hdf5File("out.h5", io::Hdf5File::Mode::read); };
  constexpr std::size_t kStages = 8;  // The first is reading, and the last waiting.
  const auto stages_of = [&](std::int64_t rank) {
    std::array<double, kStages> stages{};
    seconds().read_rows("run/seconds", Type::float64, rank, 1, stages.data());
    return stages;
  };
  execute("mpirun --allow-run-as-root --oversubscribe -n 2 " + run + "--field-table fields.csv");
  const std::array other = stages_of(1);
  const double outside =
      seconds().get<double>("run/wall_seconds")[0] - std::reduce(other.begin(), other.end());
  fmt::print(
      "Rank 0 read for {:.2f} s. Rank 1 waited {:.3f} s, and planning and finishing took {:.3f} "
      "s.\n",
      stages_of(0).front(), other.back(), outside);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  const std::string program = fmt::format("'{}'", argv[1]);
  io::FitsWriter psf("psf.fits");
  psf.add_image({15, 15});
  psf.write_pixels(0, blob(15, 1.5));
  psf.finish();

  struct Case {
    const char* name;
    int size;
    std::function<std::string(int)> prepare;
  };
  for (const auto& [name, size, prepare] :
       {Case{"fields that share a CSV catalogue", 10,
             [](int n) { return shared_catalog(n, false); }},
        Case{"fields that share a FITS catalogue", 10,
             [](int n) { return shared_catalog(n, true); }},
        Case{"copied CSV columns", 100, copied_columns}, Case{"extensions", 60, extensions},
        Case{"extensions", 600, extensions},
        Case{"rows within 0.1 pixel", 300, [](int n) { return crowded_rows(n, 0.1); }},
        Case{"rows within 1 pixel", 300, [](int n) { return crowded_rows(n, 1); }}}) {
    const auto cost = [&, &write = prepare](int count) {
      return cpu_seconds(
          fmt::format("{} run --psf psf.fits --threads 1 --output out.h5 --overwrite {}", program,
                      write(count)));
    };
    const double small = cost(size);
    const double large = cost(10 * size);
    fmt::print("{} and {} {}: {:.2f} and {:.2f} CPU seconds, {:.1f} times\n", size, 10 * size, name,
               small, large, large / small);
    std::fflush(stdout);
  }
  time_waiting(program);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
