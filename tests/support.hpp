#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/options.hpp"
#include "io/hdf5.hpp"
#include "skysharp/core/image.hpp"

namespace skysharp::testing {

using ::testing::HasSubstr;

/// An elliptical Gaussian of unit flux, sampled at the pixels' centres.
struct Blob {
  double row = 0;
  double col = 0;
  double major = 1;
  double minor = major;
  double angle = 0;  ///< of the major axis, from x towards y

  /// With that covariance in (x, y).
  static Blob of(double row, double col, const Eigen::Matrix2d& covariance);
  [[nodiscard]] Image draw(Index rows, Index cols) const;
  [[nodiscard]] Image draw(Index size) const { return draw(size, size); }
  /// Convolved with a round Gaussian.
  [[nodiscard]] Blob blurred(double sigma) const;
};

Image noise(Index rows, Index cols, int seed = 1);
float relative_error(const ImageView& actual, const ImageView& expected);

/// The message of the InputError that `action` throws; empty if it throws none.
std::string refusal(const std::function<void()>& action);

/// A test that runs in an empty folder of its own.
class InFolder : public ::testing::Test {
 protected:
  InFolder();
  ~InFolder() override;

 private:
  Path previous_ = std::filesystem::current_path();
  Path folder_;
};

void write_image(const Path& path, const Image& pixels, const std::vector<std::string>& cards = {});
void write_cube(const Path& path, const std::vector<Image>& planes);

struct Finished {
  int status;
  std::string output;  ///< both streams
};

Finished shell(const std::string& command);
/// The shell command that runs the program alone, or under mpiexec if `ranks` is not 0. Each
/// rank is started through `wrapper`.
std::string command_line(const std::string& arguments, int ranks = 0,
                         const std::string& wrapper = "");
Finished skysharp(const std::string& arguments, int ranks = 0);
/// With settings of preloaded/faults.cpp, as the shell would write them.
Finished with_fault(const std::string& fault, const std::string& arguments, int ranks = 0);
/// Fails the test unless it exits with 0.
std::string succeed(const std::string& arguments, int ranks = 0);

/// Fails the test unless it exits with 2 and names the cause.
void expect_refusal(const std::string& arguments, const std::string& cause);
void expect_failure(const Finished& finished, const std::string& cause);

/// An output of `run`.
class Results {
 public:
  explicit Results(const Path& path) : file_(path, io::Hdf5File::Mode::read) {}

  template <class Value = double>
  std::vector<Value> column(const std::string& name) {
    return file_.get<Value>("objects/" + name);
  }
  Image stamp(std::int64_t row);
  /// A hash of the bits of each dataset of objects and stamps.
  std::map<std::string, std::uint64_t> digest();
  io::Hdf5File& file() { return file_; }

 private:
  io::Hdf5File file_;
};

}  // namespace skysharp::testing
