// Whole runs, for the numbers that must be right on average: shears, errors and warnings.

#include <fmt/format.h>

#include "io/files.hpp"
#include "io/fits_writer.hpp"
#include "io/planes.hpp"
#include "io/table_reader.hpp"
#include "math/statistics.hpp"
#include "sky/stamp.hpp"
#include "skysharp/core/flags.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

using ::testing::Not;

/// The values that `evaluate --shear` gives, by name.
std::map<std::string, double> mean_shear(const std::string& arguments) {
  succeed("evaluate --shear --overwrite --output shear.csv " + arguments);
  const auto table = io::parse_text_table(io::read_all("shear.csv"), "shear.csv", false);
  const std::vector values = table->numbers(table->require({"value"}));
  std::map<std::string, double> named;
  for (std::size_t i = 0; const std::string& name : table->texts(table->require({"quantity"})))
    named[name] = values[i++];
  return named;
}

/// A Gaussian galaxy after a shear, under an elliptical Gaussian PSF.
Image observed(const Eigen::Matrix2d& galaxy, const Eigen::Vector2d& g) {
  const Eigen::Matrix2d lens{{1 + g[0], g[1]}, {g[1], 1 - g[0]}};
  return Blob::of(16, 16, lens * galaxy * lens + Eigen::Matrix2d{{2.6, 0.2}, {0.2, 2.1}}).draw(32);
}

using Shears = InFolder;

TEST_F(Shears, OfACubeAreUnbiasedInBothComponents) {
  std::vector<Image> stamps;
  std::vector<Image> noises;
  std::string truth = "TRUE_G1,TRUE_G2\n";
  for (int i = 0; i < 1600; ++i) {  // In fours: at right angles, and under opposite shears.
    const double turn = i % 2 == 0 ? 1 : -1;
    const int angle = i / 4;
    // Galaxies of a single size have biases of up to 0.004, of either sign.
    const double variance = 2 + 0.5 * (angle % 7);
    const double plus = turn * std::cos(angle);
    const double cross = turn * std::sin(angle);
    for (const double g : {0.02, -0.02}) {
      stamps.emplace_back(
          2000 * observed(Eigen::Matrix2d{{variance + plus, cross}, {cross, variance - plus}},
                          {g, -g}) +
          noise(32, 32, i));
      noises.push_back(noise(32, 32, 10000 + i));
      truth += fmt::format("{},{}\n", g, -g);
    }
  }
  write_cube("stamps.fits", stamps);
  write_cube("noise.fits", noises);
  write_image("psf.fits", observed(Eigen::Matrix2d::Zero(), {0, 0}));
  io::write_all("truth.csv", truth);
  const std::string run = "run --stamps stamps.fits --psf psf.fits --output out.h5 --overwrite ";
  succeed(run + "--shear --noise-stamps noise.fits");
  std::map found = mean_shear("out.h5 --truth truth.csv");
  EXPECT_EQ(found["objects"], 3200);
  for (const char* name : {"m1", "m2"}) EXPECT_NEAR(found.at(name), 0, 0.005) << name;
  for (const char* name : {"c1", "c2"}) EXPECT_NEAR(found.at(name), 0, 0.002) << name;

  expect_refusal(run + "--shear --method lowrank", "each object by itself");
  expect_refusal(run + "--noise-stamps noise.fits", "needs --stamps and --shear");
  expect_refusal(run + "--shear --noise-stamps psf.fits", "does not have the shape");
  expect_refusal(run + "--shear --noise-stamps stamps.fits", "noise alone");
  for (Image& plane : noises) plane *= 2;
  write_cube("loud.fits", noises);
  expect_refusal(run + "--shear --noise-stamps loud.fits", "times that of");
  expect_refusal("evaluate --shear out.h5 --select 'shear_snr > 1e9'", "no object passes");
  expect_refusal("evaluate out.h5 --select 'shear_snr > 10'", "need --shear");
}

TEST_F(Shears, OfSimulatedFieldsAreUnbiasedUnderWeightsAndTheSameOnAnyRanks) {
  for (const auto& [name, g] : {std::pair("plus", 0.03), {"minus", -0.03}}) {
    succeed(
        fmt::format("simulate --output {} --shear {} --count 400 --width 960 --height 960 "
                    "--spacing 48 --snr-min 80 --stamp-size 16",
                    name, g));
    succeed(fmt::format("run {0}/run.toml --output {0}.h5 --threads 1", name));
  }
  std::map found = mean_shear("plus.h5 minus.h5 --select 'shear_size > 0.8' --half-weight-snr 100");
  EXPECT_NEAR(found.at("m1"), 0, 0.015);  // Its statistical error is 0.006.
  EXPECT_LT(found.at("selection_response1"), 0);
  EXPECT_TRUE(found.contains("leakage2"));
  EXPECT_THAT(succeed("evaluate --shear plus.h5 --weight-column snr"), HasSubstr("on snr biases"));

  succeed("run plus/run.toml --output ranks.h5 --threads 2", 2);
  EXPECT_EQ(Results("ranks.h5").digest(), Results("plus.h5").digest());
  succeed("run plus/run.toml --output plain.h5 --shear=false");
  EXPECT_FALSE(Results("plain.h5").file().has("objects/shear_g1"));
  EXPECT_EQ(Results("plain.h5").stamp(7).matrix(), Results("plus.h5").stamp(7).matrix());
  expect_refusal("evaluate --shear plain.h5", "without --shear");
}

TEST_F(Shears, TakeTheirSecondNoiseFromMedsAndSurviveMissingPixels) {
  using Integers = std::vector<std::int64_t>;
  const Image galaxy = 600 * observed(Eigen::Matrix2d{{4, 0}, {0, 2}}, {0, 0});
  write_image("psf.fits", observed(Eigen::Matrix2d::Zero(), {0, 0}));
  const auto shear_g1 = [&](const Image& pixels, int seed) {
    io::FitsWriter meds("meds.fits");
    meds.add_table("object_data", 1,
                   {{"id", Integers{1}},
                    {"ncutout", Integers{1}},
                    {"box_size", Integers{32}},
                    {"start_row", Integers{0}},
                    {"cutout_row", std::vector{16.}},
                    {"cutout_col", std::vector{16.}}});
    meds.add_image({pixels.size()}, "image_cutouts");
    meds.write_pixels(0, pixels);
    meds.add_image({pixels.size()}, "noise_cutouts");
    meds.write_pixels(0, noise(32, 32, seed));
    meds.finish();
    succeed("run --meds meds.fits --psf psf.fits --shear --output out.h5 --overwrite");
    return Results("out.h5").column("shear_g1")[0];
  };
  Image pixels = galaxy + noise(32, 32);
  const double whole = shear_g1(pixels, 2);
  EXPECT_GT(whole, 0.05);
  EXPECT_NE(shear_g1(pixels, 3), whole);
  pixels.col(18) = kMissing;
  EXPECT_NEAR(shear_g1(pixels, 2), whole, 0.04);
}

using Errors = InFolder;

TEST_F(Errors, MatchTheScatterOverNoiseDrawsForTheMedianGalaxy) {
  constexpr Index kGalaxies = 15;
  constexpr Index kDraws = 60;
  succeed(fmt::format(
      "simulate --output . --kind stamps --count {} --stamp-size 48 --snr-min 1e5 --snr-max 1e5",
      kGalaxies));
  const io::Planes galaxies = io::open_cube({"observed.fits"});
  const io::Planes psfs = io::open_cube({"psf.fits"});
  const std::array snrs{10.F, 100.F, 1000.F};
  std::vector<Image> stamps;
  std::vector<Image> kernels;
  for (int i = 0; i < std::ssize(snrs) * kGalaxies * kDraws; ++i) {
    const Index galaxy = i / kDraws % kGalaxies;
    stamps.emplace_back(1e-5F * snrs[i / kDraws / kGalaxies] * galaxies.read(galaxy) +
                        noise(48, 48, i));
    kernels.push_back(psfs.read(galaxy));
  }
  write_cube("draws.fits", stamps);
  write_cube("kernels.fits", kernels);
  succeed("run --stamps draws.fits --psf kernels.fits --output out.h5 --no-save-stamps");

  Results results("out.h5");
  for (const std::string name : {"flux", "size", "g1", "g2"}) {
    const std::vector values = results.column<float>(name);
    const std::vector errors = results.column<float>(name + "_error");
    Image ratios(snrs.size(), kGalaxies);
    for (Index i = 0; i < ratios.size(); ++i) {
      const math::Distribution drawn(Image::Map(&values[i * kDraws], 1, kDraws));
      ratios(i) = 2 * math::median(Image::Map(&errors[i * kDraws], 1, kDraws)) /
                  (drawn.quantile(0.841) - drawn.quantile(0.159));
    }
    for (Index level = 0; level < ratios.rows(); ++level)
      EXPECT_NEAR(math::median(ratios.row(level)), 1, 0.2) << name << " at SNR " << snrs[level];
  }
}

using Trust = InFolder;

TEST_F(Trust, IsWithheldFromGalaxiesWithACosmicRay) {
  succeed(
      "simulate --output . --kind stamps --count 100 --stamp-size 48 --snr-min 100 --snr-max 100");
  const io::Planes clean = io::open_cube({"observed.fits"});
  std::vector<Image> struck;
  for (int i = 0; i < clean.count(); ++i)
    struck.emplace_back(clean.read(i))(22 + i % 5, 22 + i / 5 % 5) += 20;
  write_cube("struck.fits", struck);
  const auto untrusted = [](const std::string& stamps) {
    succeed("run run.toml --overwrite --output out.h5 --stamps " + stamps);
    return std::ranges::count_if(Results("out.h5").column<Flags>("flags"),
                                 [](Flags flags) { return (flags & bit(Flag::untrusted)) != 0; });
  };
  EXPECT_LT(untrusted("observed.fits"), 2);
  EXPECT_GE(untrusted("struck.fits"), 90);
}

TEST_F(Trust, AFieldsStarsRevealAWrongPsf) {
  Image image = noise(500, 500);
  std::string catalog = "x,y\n";
  for (Index i = 0; i < 100; ++i) {  // 30 stars among galaxies.
    const Box cell{i / 10 * 50, i % 10 * 50, 50, 50};
    const auto number = static_cast<double>(i);
    const Blob object{25, 25 + number / 100, i < 30 ? 0 : number / 35};
    crop(image, cell) += static_cast<float>(600 + 40 * (i % 30)) * object.blurred(1.6).draw(50);
    catalog += fmt::format("{},{}\n", cell.left + 26, cell.top + 26);
  }
  write_image("image.fits", image);
  io::write_all("catalog.csv", catalog);
  const auto run = [](double factor) {
    const std::string psf = fmt::format("psf{}.fits", factor);
    write_image(psf, Blob{12, 12, 1.6 * factor}.draw(25));
    std::string said = succeed(
        "run --image image.fits --catalog catalog.csv --overwrite --output out.h5 --psf " + psf);
    Results results("out.h5");
    EXPECT_NEAR(results.file().get<double>("fields/star_size_ratio")[0], 1 / factor, 0.01);
    EXPECT_NEAR(results.file().get<double>("fields/stars")[0], 30, 3);
    return said;
  };
  EXPECT_THAT(run(1), Not(HasSubstr("PSF model")));
  EXPECT_THAT(run(1.1), HasSubstr("image.fits: its PSF model is 10% too wide"));
  EXPECT_THAT(run(0.9), HasSubstr("10% too narrow"));
}

}  // namespace
}  // namespace skysharp::testing
