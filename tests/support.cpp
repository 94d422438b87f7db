#include "support.hpp"

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numbers>

#include <fmt/format.h>
#include <sys/wait.h>

#include "io/files.hpp"
#include "io/fits_writer.hpp"
#include "math/noise.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::testing {

Blob Blob::of(double row, double col, const Eigen::Matrix2d& covariance) {
  const std::complex stretch(covariance(0, 0) - covariance(1, 1), 2 * covariance(0, 1));
  return {row, col, std::sqrt((covariance.trace() + std::abs(stretch)) / 2),
          std::sqrt((covariance.trace() - std::abs(stretch)) / 2), std::arg(stretch) / 2};
}

Image Blob::draw(Index rows, Index cols) const {
  Image image(rows, cols);
  for (Index r = 0; r < rows; ++r) {
    for (Index c = 0; c < cols; ++c) {
      const auto z = std::polar(1., -angle) *
                     std::complex(static_cast<double>(c) - col, static_cast<double>(r) - row);
      const double squared = std::pow(z.real() / major, 2) + std::pow(z.imag() / minor, 2);
      image(r, c) =
          static_cast<float>(std::exp(-squared / 2) / (2 * std::numbers::pi * major * minor));
    }
  }
  return image;
}

Blob Blob::blurred(double sigma) const {
  return {row, col, std::hypot(major, sigma), std::hypot(minor, sigma), angle};
}

Image noise(Index rows, Index cols, int seed) {
  Random random(seed, 0, Purpose::sky_noise);
  return math::white_noise(random, rows, cols);
}

float relative_error(const ImageView& actual, const ImageView& expected) {
  return (actual - expected).matrix().norm() / expected.matrix().norm();
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

InFolder::InFolder() {
  std::string name = std::filesystem::temp_directory_path() / "skysharp-XXXXXX";
  folder_ = mkdtemp(name.data());
  current_path(folder_);
}

InFolder::~InFolder() {
  current_path(previous_);
  remove_all(folder_);
}

void write_image(const Path& path, const Image& pixels, const std::vector<std::string>& cards) {
  io::FitsWriter file(path);
  file.add_image({pixels.cols(), pixels.rows()});
  for (const std::string& card : cards) file.add_card(card);
  file.write_pixels(0, pixels);
  file.finish();
}

void write_cube(const Path& path, const std::vector<Image>& planes) {
  io::FitsWriter file(path);
  file.add_image({planes[0].cols(), planes[0].rows(), std::ssize(planes)});
  for (Index i = 0; i < std::ssize(planes); ++i) file.write_pixels(i * planes[i].size(), planes[i]);
  file.finish();
}

Finished shell(const std::string& command) {
  const int status =
      std::system(("(" + command + "; status=$?; echo; exit $status) > log.txt 2>&1").c_str());
  return {WEXITSTATUS(status), io::read_all("log.txt")};
}

std::string command_line(const std::string& arguments, int ranks, const std::string& wrapper) {
  const std::string launcher = ranks == 0
                                   ? ""
                                   : fmt::format(
                                         "'{}' --allow-run-as-root --oversubscribe --bind-to none "
                                         "--mca odls_base_sigkill_timeout 0 -n {} ",
                                         SKYSHARP_MPIEXEC, ranks);
  return fmt::format("timeout 120 {}{} '{}' {}", launcher, wrapper, SKYSHARP_PROGRAM, arguments);
}

Finished skysharp(const std::string& arguments, int ranks) {
  return shell(command_line(arguments, ranks));
}

Finished with_fault(const std::string& fault, const std::string& arguments, int ranks) {
  return shell(command_line(arguments, ranks, "env LD_PRELOAD='" SKYSHARP_FAULTS "' " + fault));
}

std::string succeed(const std::string& arguments, int ranks) {
  const Finished run = skysharp(arguments, ranks);
  EXPECT_EQ(run.status, 0) << arguments << "\n" << run.output;
  return run.output;
}

void expect_refusal(const std::string& arguments, const std::string& cause) {
  SCOPED_TRACE(arguments);
  expect_failure(skysharp(arguments), cause);
}

void expect_failure(const Finished& finished, const std::string& cause) {
  EXPECT_EQ(finished.status, 2) << finished.output;
  EXPECT_THAT(finished.output, HasSubstr(cause));
}

Image Results::stamp(std::int64_t row) {
  const std::vector shape = file_.shape("stamps/restored");
  Image pixels(shape[1], shape[2]);
  file_.read_rows("stamps/restored", Type::float32, row, 1, pixels.data());
  return pixels;
}

std::map<std::string, std::uint64_t> Results::digest() {
  std::map<std::string, std::uint64_t> hashes;
  for (const std::string& name : file_.members("objects")) {
    const std::vector values = column(name);
    hashes[name] = checksum(std::as_bytes(std::span(values)));
  }
  for (std::int64_t row = 0; row < file_.shape("stamps/restored")[0]; ++row) {
    const Image pixels = stamp(row);
    hashes["stamps"] =
        checksum(std::as_bytes(std::span(pixels.data(), pixels.size())), hashes["stamps"]);
  }
  return hashes;
}

}  // namespace skysharp::testing
