#include "survey/psf_files.hpp"

#include <fmt/format.h>

#include "io/files.hpp"
#include "io/fits_writer.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

using PsfModels = InFolder;

void write_model(const std::vector<Image>& images, std::map<std::string, double> keywords,
                 const std::vector<std::string>& variables) {
  std::vector<float> mask;
  for (const Image& image : images)
    mask.insert(mask.end(), image.data(), image.data() + image.size());
  keywords.insert({{"PSFAXIS1", images[0].cols()},
                   {"PSFAXIS2", images[0].rows()},
                   {"PSFAXIS3", images.size()},
                   {"PSF_SAMP", 1},
                   {"POLNAXIS", variables.size()},
                   {"POLNGRP", 1}});
  io::FitsWriter file("a.psf");
  file.add_table("PSF_DATA", 1, {{"psf_mask", mask}});
  for (int i = 1; const std::string& name : variables) {
    keywords.insert({{fmt::format("POLGRP{}", i), 1},
                     {fmt::format("POLZERO{}", i), 0},
                     {fmt::format("POLSCAL{}", i), 1}});
    file.set(fmt::format("POLNAME{}", i++), name);
  }
  for (const auto& [keyword, value] : keywords) file.set(keyword, value);
  file.finish();
}

Image unit_psf(const psf::Model& model, const std::vector<double>& variables) {
  const Image psf = model.at({variables[0], variables[1]}, std::span(variables).subspan(2)).pixels;
  return psf / psf.sum();
}

TEST_F(PsfModels, OffsetsPlaceACutOutInTheModelsFrame) {
  // The PSF is the narrow one at x + 2 y = 0, and the wide one at x + 2 y = 1000.
  const Image narrow = Blob{12, 12, 1.2}.draw(25);
  const Image slope = (Blob{12, 12, 2}.draw(25) - narrow) / 1000;
  write_model({narrow, slope, 2 * slope}, {{"POLDEG1", 1}}, {"X_IMAGE", "Y_IMAGE"});
  write_image("image.fits", noise(100, 100) + 3000 * Blob{49, 49, 3}.draw(100));
  io::write_all("objects.csv", "x,y\n50,50\n");
  const auto psf_size = [](const std::string& offsets) {
    succeed(
        "run --image image.fits --catalog objects.csv --psf a.psf --output out.h5 --overwrite " +
        offsets);
    return Results("out.h5").column("psf_size")[0];
  };
  EXPECT_NEAR(psf_size("--psf-offset-x -50 --psf-offset-y -50"), 1.2, 0.01);
  EXPECT_NEAR(psf_size("--psf-offset-x 850"), 2, 0.01);
  EXPECT_NEAR(psf_size("--psf-offset-y 425"), 2, 0.01);
}

// From GalSim's DES_PSFEx(file).getPSF(position).drawImage(nx=17, ny=17, scale=1,
// method="no_pixel"), scaled to unit sum.
TEST_F(PsfModels, PsfexMatchesGalSim) {
  std::vector images{Blob{12, 12, 2.6, 2.1, 0.5}.draw(25)};
  for (int k = 1; k < 6; ++k)
    images.emplace_back(0.15F *
                        Blob{10 + 0.8 * k, 13 - 0.5 * k, 1.5 + 0.2 * k, 2, 1. * k}.draw(25));
  write_model(images,
              {{"POLDEG1", 2},
               {"PSF_SAMP", 0.7},
               {"POLZERO1", 500},
               {"POLZERO2", 400},
               {"POLSCAL1", 1000},
               {"POLSCAL2", 800}},
              {"X_IMAGE", "Y_IMAGE"});
  const psf::Model model = survey::read_psfex({"a.psf"});
  const auto expect_samples = [&](const std::vector<double>& position, const Image& expected) {
    const Image psf = unit_psf(model, position);
    ASSERT_EQ(psf.rows(), 17);
    const Image samples{{psf(8, 8), psf(8, 10), psf(10, 8), psf(6, 7), psf(11, 11), psf(7, 5)}};
    EXPECT_LT((samples - expected).abs().maxCoeff(), 1e-3 * psf.maxCoeff());
  };
  expect_samples({900, 100},
                 Image{{0.0599393F, 0.0305358F, 0.0233815F, 0.0252962F, 0.0034055F, 0.0123622F}});
  expect_samples({50, 750},
                 Image{{0.0597027F, 0.0293141F, 0.0267492F, 0.0236435F, 0.0034899F, 0.013044F}});
}

TEST_F(PsfModels, PsfexGroupsMultiplyAndMayUseAnyColumn) {
  write_model(std::vector<Image>(9, Image::Ones(3, 3)),
              {{"POLNGRP", 2}, {"POLDEG1", 1}, {"POLDEG2", 2}, {"POLGRP3", 2}},
              {"XWIN_IMAGE", "YWIN_IMAGE", "MAG_AUTO"});
  const psf::Model model = survey::read_psfex({"a.psf"});
  EXPECT_THAT(model.columns, ::testing::ElementsAre("MAG_AUTO"));
  std::vector<double> weights;
  for (const auto& term : model.terms(std::array{2., 3., 5.})) weights.push_back(term.weight);
  EXPECT_THAT(weights, ::testing::ElementsAre(1, 2, 3, 5, 10, 15, 25, 50, 75));
}

TEST_F(PsfModels, PsfexOfEvenSizeKeepsItsOrigin) {
  write_model({Blob{20, 20, 4}.draw(40)}, {{"PSF_SAMP", 0.5}}, {});
  EXPECT_LT(
      relative_error(unit_psf(survey::read_psfex({"a.psf"}), {0, 0}), Blob{10, 10, 2}.draw(21)),
      1e-4);
}

TEST_F(PsfModels, UselessPsfexIsRefused) {
  const auto read = [] { survey::read_psfex({"a.psf"}); };
  write_model({Image::Ones(3, 3)}, {{"PSF_SAMP", 0}}, {});
  EXPECT_THAT(refusal(read), HasSubstr("a.psf: is a PSFEx model that was fitted to no stars"));
  write_model(std::vector<Image>(4, Image::Ones(3, 3)), {{"POLDEG1", 1}}, {"X_IMAGE", "Y_IMAGE"});
  EXPECT_THAT(refusal(read), HasSubstr("does not match"));
}

TEST_F(PsfModels, CubesAndMosaicsReproduceALinearVariation) {
  const auto psf_at = [](float x, float y) -> Image {
    const Image psf = (1 - x / 500 - y / 400) * Blob{7, 7, 1.5}.draw(15) +
                      x / 500 * Blob{7, 7, 1.6, 1.2}.draw(15) + y / 400 * Blob{7, 8, 1.3}.draw(15);
    return psf / psf.sum();
  };
  Image mosaic(30, 45);
  std::vector<Image> planes;
  std::string positions = "x,y\n";
  for (Index i = 0; i < 6; ++i) {
    const auto [down, across] = std::div(i, Index{3});
    const float x = 100 * static_cast<float>(across) + 50.5F;
    const float y = 100 * static_cast<float>(down) + 50.5F;
    crop(mosaic, {15 * down, 15 * across, 15, 15}) = 0.95F * planes.emplace_back(psf_at(x, y));
    positions += fmt::format("{},{}\n", x, y);
  }
  write_image("mosaic.fits", mosaic);
  write_cube("cube.fits", planes);
  io::write_all("positions.csv", positions);
  survey::FieldSettings from_mosaic;
  from_mosaic.psf = "mosaic.fits";
  from_mosaic.psf_grid = {3, 2};
  survey::FieldSettings from_cube;
  from_cube.psf = "cube.fits";
  EXPECT_THAT(refusal([&] { survey::open_psf_model(from_cube, {}); }),
              HasSubstr("--psf-positions"));
  from_cube.psf_positions = "positions.csv";
  for (const survey::FieldSettings& settings : {from_mosaic, from_cube}) {
    const psf::Model model = survey::open_psf_model(settings, {0, 0, 200, 300});
    EXPECT_LT(relative_error(unit_psf(model, {120, 90}), psf_at(120, 90)), 1e-3);
    EXPECT_LT(relative_error(unit_psf(model, {290, 10}), psf_at(290, 10)), 1e-3);
  }
}

}  // namespace
}  // namespace skysharp::testing
