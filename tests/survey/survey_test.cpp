// The forms in which surveys deliver their data, on a small scene of known galaxies.

#include <fitsio.h>
#include <fmt/format.h>

#include "io/files.hpp"
#include "io/fits.hpp"
#include "io/fits_writer.hpp"
#include "io/planes.hpp"
#include "io/wcs.hpp"
#include "sky/stamp.hpp"
#include "skysharp/core/flags.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Pointwise;

class Survey : public InFolder {
 protected:
  static constexpr Index kSide = 256;
  static constexpr float kFlux = 2e4;
  static constexpr float kSigma = 2;

  Survey() {
    for (const Blob& galaxy : galaxies_) image_ += kFlux * galaxy.blurred(1.5).draw(kSide);
    write_image("image.fits", image_, wcs("CD1_1   = -5E-5", "CD2_2   = 5E-5"));
    write_image("psf.fits", Blob{12, 12, 1.5}.draw(25));
    io::write_all("objects.csv", "id,x,y,mag\n9007199254740993,61.3,201.4,20.5\n7,181.5,51,22\n");
  }

  static std::vector<std::string> wcs(const std::string& first, const std::string& second) {
    return {"CTYPE1  = 'RA---TAN'", "CTYPE2  = 'DEC--TAN'", "CRVAL1  = 30.", "CRVAL2  = 40.",
            "CRPIX1  = 128.5",      "CRPIX2  = 128.5",      first,           second};
  }

  Results run(const std::string& options,
              const std::string& inputs = "--image image.fits --catalog objects.csv") {
    const std::string output = fmt::format("out{}.h5", runs_++);
    succeed(fmt::format("run {} --psf psf.fits --output {} {}", inputs, output, options));
    return Results(output);
  }

  std::array<Blob, 2> galaxies_{Blob{200.4, 60.3, 3, 2, 0.4}, Blob{50, 180.5, 2.5, 2, 2}};
  Image image_ = 50 + kSigma * noise(kSide, kSide);

 private:
  int runs_ = 0;
};

TEST_F(Survey, StampsAreCentredOnTheNearestPixelAndIdsStayExact) {
  Results results = run("--stamp-size 45 --copy-columns mag ID --mosaic mosaic.fits");
  EXPECT_THAT(results.column<std::int64_t>("id"), ElementsAre(9007199254740993, 7));
  EXPECT_THAT(results.column<std::int64_t>("ID"), ElementsAre(9007199254740993, 7));
  EXPECT_THAT(results.column("mag"), ElementsAre(20.5, 22));
  EXPECT_THAT(results.column("flags"), Each(0));
  EXPECT_THAT(results.column("psf_size"), Each(DoubleNear(1.5, 1e-3)));
  const Image truth = kFlux * (galaxies_[0].blurred(kTargetSigma).draw(kSide) +
                               galaxies_[1].blurred(kTargetSigma).draw(kSide));
  EXPECT_LT(relative_error(results.stamp(0), cut(truth, Box::around(200, 60, 45, 45))), 0.04);
  EXPECT_LT(relative_error(results.stamp(1), cut(truth, Box::around(50, 181, 45, 45))), 0.04);
  EXPECT_LT(relative_error(io::open_cube({"mosaic.fits"}).read(0), truth), 0.04);
}

TEST_F(Survey, AGalaxyLargerThanItsStampIsMeasuredWhole) {
  Results results = run("--stamp-size 8");
  EXPECT_THAT(results.column<Flags>("flags"), Each(bit(Flag::cropped)));
  EXPECT_THAT(results.column("restored_flux"), Each(DoubleNear(kFlux, 0.02 * kFlux)));
}

TEST_F(Survey, ANeighboursLightIsFlaggedAndKeptOut) {
  write_image("image.fits", image_ + kFlux * Blob{200, 70, 2.5}.draw(kSide));
  io::write_all("objects.csv", "x,y\n61.3,201.4\n71,201\n181.5,51\n");
  Results results = run("");
  std::vector flags = results.column<Flags>("flags");
  for (Flags& set : flags) set &= bit(Flag::blended);
  EXPECT_THAT(flags, ElementsAre(bit(Flag::blended), bit(Flag::blended), 0));
  EXPECT_THAT(results.column("flux"), Each(DoubleNear(kFlux, 0.06 * kFlux)));
}

TEST_F(Survey, AnObjectBeyondTheLargestWindowIsFlagged) {
  write_image("image.fits", noise(200, 1400) + 3e6F * Blob{100, 700, 150, 6}.draw(200, 1400));
  io::write_all("objects.csv", "x,y\n701,101\n");
  EXPECT_TRUE(run("--sky none").column<Flags>("flags")[0] & bit(Flag::too_large));
}

TEST_F(Survey, APsfThatTheModelDoesNotKnowIsFlagged) {
  write_image("image.fits", noise(kSide, kSide) + kFlux * galaxies_[1].blurred(6).draw(kSide));
  write_image("psf.fits", Blob{32, 32, 6}.draw(65));
  io::write_all("objects.csv", "x,y\n181.5,51\n");
  EXPECT_TRUE(run("").column<Flags>("flags")[0] & bit(Flag::out_of_range));
  EXPECT_FALSE(run("--method tikhonov").column<Flags>("flags")[0] & bit(Flag::out_of_range));
}

TEST_F(Survey, ACatalogueMayBeClippedToTheImage) {
  io::write_all("objects.csv", "x,y\n-5,10\n61.3,201.4\n300,20\n181.5,51\n");
  Results results = run("--clip-catalog");
  EXPECT_THAT(results.column("input_row"), ElementsAre(1, 3));
  EXPECT_THAT(results.column("flux"), Each(DoubleNear(kFlux, 0.02 * kFlux)));
}

TEST_F(Survey, CorrelatedNoiseIsNeitherSharpenedNorLeftOutOfTheErrors) {
  const Image white = noise(kSide + 1, kSide + 1, 5);
  Image averaged = Image::Zero(kSide, kSide);  // As by bilinear resampling; its sigma is 1 / 2.
  for (const Index shift : {0, 1, 2, 3})
    averaged += crop(white, {shift / 2, shift % 2, kSide, kSide}) / 4;
  constexpr float kWhiteSigma = 8;
  write_image("image.fits", kWhiteSigma * averaged + kFlux * galaxies_[1].blurred(1.5).draw(kSide));
  io::write_all("objects.csv", "x,y\n181.5,51\n");
  Results correlated = run("--stamp-size 45");
  const Image truth = kFlux * galaxies_[1].blurred(kTargetSigma).draw(kSide);
  EXPECT_LT(relative_error(correlated.stamp(0), cut(truth, Box::around(50, 181, 45, 45))), 0.04);
  EXPECT_NEAR(correlated.column("noise")[0], kWhiteSigma / 2, 0.2);

  // Averaging leaves the noise of a sum over many pixels as it was.
  write_image("image.fits", kWhiteSigma * crop(white, {0, 0, kSide, kSide}) +
                                kFlux * galaxies_[1].blurred(1.5).draw(kSide));
  EXPECT_NEAR(correlated.column("flux_error")[0] / run("").column("flux_error")[0], 1, 0.2);
}

TEST_F(Survey, BadObjectsKeepTheirRows) {
  crop(image_, {110, 110, 30, 30}) = kMissing;
  image_ += kFlux * Blob{100, 1, 2.5}.draw(kSide);
  write_image("image.fits", image_);
  io::write_all("objects.csv", "x,y\n-5,10\n61.3,201.4\nnan,3\n125,125\n2,101\n");
  Results results = run("");
  EXPECT_THAT(results.column<Flags>("flags"),
              ElementsAre(bit(Flag::off_image), 0, bit(Flag::off_image), bit(Flag::no_data),
                          bit(Flag::edge)));
  EXPECT_TRUE(std::isnan(results.column("flux")[0]));
}

TEST_F(Survey, EveryTypeOfWeightMapGivesTheLocalNoise) {
  Image sigma = Image::Constant(kSide, kSide, kSigma);
  sigma.topRows(100) *= 3;
  write_image("image.fits",
              image_ + (sigma.square() - kSigma * kSigma).sqrt() * noise(kSide, kSide, 2));
  for (const auto& [type, map] :
       std::map<std::string, Image>{{"rms", sigma},
                                    {"variance", sigma.square()},
                                    {"invvar", sigma.square().inverse()},
                                    {"relative", 1e5F / sigma.square()}}) {
    write_image("weight.fits", map);
    EXPECT_THAT(run("--weight weight.fits --weight-type " + type).column("noise"),
                Pointwise(DoubleNear(0.1), {2., 6.}))
        << type;
  }
  EXPECT_THAT(run("").column("noise"), Pointwise(DoubleNear(0.3), {2., 6.}));
}

TEST_F(Survey, NamedMaskBitsAndSaturationAreFilled) {
  Image mask = Image::Constant(kSide, kSide, 1);
  mask.col(61) = 5;
  image_.col(61) = -3000;
  crop(image_, {50, 180, 2, 2}) = 60000;
  write_image("image.fits", image_, {"SATURATE= 50000."});
  write_image("mask.fits", mask);
  Results results = run("--mask mask.fits --mask-bits 2 4");
  EXPECT_THAT(results.column<Flags>("flags"),
              ElementsAre(bit(Flag::masked), bit(Flag::masked) | bit(Flag::saturated)));
  EXPECT_THAT(results.column("flux"), Each(DoubleNear(kFlux, 0.02 * kFlux)));
}

TEST_F(Survey, PaddingAndScatteredHolesDoNotDisturbTheSky) {
  Image damaged = (noise(kSide, kSide, 3) > 1).select(kMissing, image_);
  damaged.leftCols(25) = 0;
  write_image("image.fits", damaged);
  Results results = run("");
  EXPECT_THAT(results.column("sky"), Each(DoubleNear(50, 0.15)));
  EXPECT_THAT(results.column("noise"), Each(DoubleNear(kSigma, 0.1)));
  EXPECT_THAT(results.column("flux"), Each(DoubleNear(kFlux, 0.02 * kFlux)));
}

TEST_F(Survey, AnImageWithoutNoiseIsNotTakenForPadding) {
  write_image("image.fits", 50 + kFlux * (galaxies_[0].blurred(1.5).draw(kSide) +
                                          galaxies_[1].blurred(1.5).draw(kSide)));
  EXPECT_THAT(run("").column("flux"), Each(DoubleNear(kFlux, 0.01 * kFlux)));
}

TEST_F(Survey, AnRmsMapMayMarkMostOfTheImageAsBad) {
  Image rms = Image::Constant(kSide, kSide, kSigma);
  rms.topRows(150) = 1e16F;
  write_image("rms.fits", rms);
  EXPECT_THAT(run("--weight rms.fits --weight-type rms").column<Flags>("flags"),
              ElementsAre(0, bit(Flag::no_data)));
}

TEST_F(Survey, ObjectsThatShareASegmentStaySeparate) {
  write_image("image.fits", image_ + 3 * kFlux * Blob{200, 73, 2.5}.draw(kSide));
  Image map = Image::Zero(kSide, kSide);
  crop(map, {190, 50, 20, 33}) = 8;
  map(200, 60) = 0;
  write_image("segments.fits", map);
  io::write_all("objects.csv", "x,y\n61.3,201.4\n74,201\n");
  EXPECT_THAT(run("--segmentation segments.fits").column("flux"),
              Pointwise(DoubleNear(0.05 * kFlux), {kFlux, 3 * kFlux}));
}

TEST_F(Survey, CompressedRowsGiveWhatPlainPixelsGive) {
  // So wide that the plain image is read in pieces, and the compressed one in bands.
  Image wide = 50 + kSigma * noise(kSide, 3000, 4);
  wide.rightCols(kSide) = image_;
  wide = (8 * wide).round();
  write_image("image.fits", wide);
  fitsfile* file = nullptr;
  int status = 0;
  std::array<long, 2> axes{wide.cols(), wide.rows()};
  Eigen::ArrayXi counts = Eigen::ArrayXf::Map(wide.data(), wide.size()).cast<int>();
  fits_create_file(&file, "image.fits.fz[compress]", &status);
  fits_create_img(file, LONG_IMG, 2, axes.data(), &status);
  fits_write_img(file, TINT, 1, counts.size(), counts.data(), &status);
  ASSERT_EQ(fits_close_file(file, &status), 0);
  io::write_all("objects.csv", "x,y\n100,100\n2805.3,201.4\n900,30\n");
  EXPECT_NEAR(run("").column("flux")[1], 8 * kFlux, 0.16 * kFlux);
  EXPECT_EQ(
      run("--segmentation image.fits.fz", "--image image.fits.fz --catalog objects.csv").digest(),
      run("--segmentation image.fits").digest());
}

TEST_F(Survey, TheSkyMayBeGivenOrAbsent) {
  write_image("sky.fits", Image::Constant(kSide, kSide, 50));
  EXPECT_THAT(run("").column("sky"), Each(DoubleNear(50, 0.1)));
  Results given = run("--background sky.fits");
  EXPECT_THAT(given.column("sky"), Each(50));
  write_image("image.fits", image_ - 50);
  EXPECT_THAT(run("--sky none").column("flux"), Pointwise(DoubleNear(1), given.column("flux")));
}

TEST_F(Survey, ASegmentationMapSeparatesAnUncataloguedNeighbour) {
  write_image("image.fits", image_ + 0.15F * kFlux * Blob{200, 70, 2}.draw(kSide));
  Image map = Image::Zero(kSide, kSide);
  crop(map, {190, 50, 20, 17}) = 8;
  crop(map, {192, 67, 16, 11}) = 3;
  write_image("segments.fits", map);
  EXPECT_GT(run("").column("flux")[0], 1.1 * kFlux);
  EXPECT_NEAR(run("--segmentation segments.fits").column("flux")[0], kFlux, 0.03 * kFlux);
}

TEST_F(Survey, SkyShapesDoNotDependOnHowTheImageIsTurned) {
  Results upright = run("");
  EXPECT_THAT(upright.column("sky_g2"), Pointwise(DoubleNear(1e-3), upright.column("g2")));
  const std::vector ra = upright.column("ra");
  const std::vector dec = upright.column("dec");
  io::write_all("objects.csv", fmt::format("RA;DEC\n{};{}\n{};{}\n", ra[0], dec[0], ra[1], dec[1]));
  for (const bool transposed : {false, true}) {
    write_image("image.fits",
                transposed ? Image(image_.transpose()) : Image(image_.rowwise().reverse()),
                transposed ? wcs("CD1_2   = -5E-5", "CD2_1   = 5E-5")
                           : wcs("CD1_1   = 5E-5", "CD2_2   = 5E-5"));
    Results turned = run("");
    EXPECT_NEAR(turned.column("x")[0], transposed ? 201.4 : 257 - 61.3, 1e-6);
    for (const char* name : {"sky_g1", "sky_g2"})
      EXPECT_THAT(turned.column(name), Pointwise(DoubleNear(0.005), upright.column(name)));
  }
}

#ifdef SKYSHARP_HAS_SEP
TEST_F(Survey, ObjectsAreDetectedWithoutACatalogue) {
  EXPECT_THAT(run("", "--image image.fits").column("x"), Pointwise(DoubleNear(0.1), {181.5, 61.3}));
}
#endif

TEST_F(Survey, FieldsComeFromTablesPatternsOrAList) {
  for (const char* name : {"a", "b"}) {
    std::filesystem::create_directories(Path("data") / name);
    std::filesystem::copy("image.fits", Path("data") / name / "image.fits");
  }
  io::write_all("data/a.csv", "id,x,y\n1,61,201\n");
  io::write_all("data/b.csv", "id,x,y\n2,61,201\n3,181,51\n");
  io::write_all("data/fields.csv", "image,catalog\na/image.fits,a.csv\nb/image.fits,b.csv\n");
  for (const char* toml :
       {"[[field]]\nimage = 'a/image.fits'\ncatalog = 'a.csv'\n[[field]]\nimage = "
        "'b/image.fits'\ncatalog = 'b.csv'",
        "image = '*/image.fits'\ncatalog = '*.csv'", "field-table = 'fields.csv'"}) {
    io::write_all("data/survey.toml", toml);
    Results results = run("", "data/survey.toml");
    EXPECT_THAT(results.column("id"), ElementsAre(1, 2, 3)) << toml;
    EXPECT_THAT(results.column("field"), ElementsAre(0, 1, 1)) << toml;
  }

  std::filesystem::resize_file("data/a/image.fits", 5000);
  const Finished damaged = skysharp("run data/survey.toml --psf psf.fits --output damaged.h5", 2);
  EXPECT_EQ(damaged.status, 2);
  EXPECT_THAT(damaged.output, HasSubstr("a/image.fits: is truncated"));
  EXPECT_THAT(Results("damaged.h5").column<Flags>("flags"),
              ElementsAre(bit(Flag::unreadable), 0, 0));
}

TEST_F(Survey, EachCcdGoesWithItsOwnLdacTable) {
  io::FitsWriter exposure("exposure.fits");
  io::FitsWriter catalog("exposure.ldac");
  exposure.add_image({});
  for (const float gain : {1.F, 3.F}) {
    exposure.add_image({kSide, kSide}, fmt::format("{}.SCI", gain));
    exposure.write_pixels(0, gain * image_);
    exposure.add_image({8, 8}, fmt::format("{}.FLG", gain));
    const Blob& galaxy = galaxies_[gain > 1 ? 1 : 0];
    catalog.add_table("LDAC_IMHEAD", 1, {{"CARDS", std::vector{0.}}});
    catalog.add_table(
        "LDAC_OBJECTS", 1,
        {{"XWIN_IMAGE", std::vector{galaxy.col + 1}}, {"YWIN_IMAGE", std::vector{galaxy.row + 1}}});
  }
  exposure.finish();
  catalog.finish();
  EXPECT_THAT(run("", "--image 'exposure.fits[*.SCI]' --catalog exposure.ldac").column("flux"),
              Pointwise(DoubleNear(600), {2e4, 6e4}));

  for (const int kept : {1000, 2880}) {
    io::write_all("cut.fits", io::read_all("exposure.fits") +
                                  std::string("XTENSION= 'IMAGE   '").append(kept - 20, ' '));
    EXPECT_THAT(skysharp("run --image 'cut.fits[*.SCI]' --psf psf.fits --output cut.h5").output,
                HasSubstr("is truncated"));
  }
}

TEST_F(Survey, MedsPixelsWithoutWeightAreFilled) {
  using Integers = std::vector<std::int64_t>;
  Image pixels = cut(image_, {176, 37, 48, 48}) - 50;
  Image weights = Image::Constant(48, 48, 1 / (kSigma * kSigma));
  pixels.col(25) = 5000;
  weights.col(25) = 0;
  io::FitsWriter meds("meds.fits");
  meds.add_table("object_data", 1,
                 {{"id", Integers{1}},
                  {"ncutout", Integers{1}},
                  {"box_size", Integers{48}},
                  {"start_row", Integers{0}},
                  {"cutout_row", std::vector{24.4}},
                  {"cutout_col", std::vector{23.3}}});
  for (const auto& [name, plane] :
       {std::pair("image_cutouts", pixels), {"weight_cutouts", weights}}) {
    meds.add_image({plane.size()}, name);
    meds.write_pixels(0, plane);
  }
  meds.finish();
  Results results = run("", "--meds meds.fits");
  EXPECT_THAT(results.column<Flags>("flags"), ElementsAre(bit(Flag::masked)));
  EXPECT_NEAR(results.column("flux")[0], kFlux, 0.02 * kFlux);
}

TEST_F(Survey, MedsCutoutsGiveWhatTheImageGives) {
  using Integers = std::vector<std::int64_t>;
  io::FitsWriter meds("meds.fits");
  meds.add_table("object_data", 2,
                 {{"id", Integers{11, 12}},
                  {"ncutout", Integers{2, 0}},
                  {"box_size", Integers{48, 32}},
                  {"start_row", Integers{10, 0, 0, 0}},
                  {"cutout_row", std::vector{24.4, 0., 0., 0.}},
                  {"cutout_col", std::vector{23.3, 0., 0., 0.}},
                  {"orig_start_row", Integers{176, 0, 0, 0}},
                  {"orig_start_col", Integers{37, 0, 0, 0}},
                  {"ra", std::vector{10., 0.}},
                  {"dec", std::vector{20., 0.}},
                  {"dudcol", std::vector{0.2, 0., 0., 0.}},
                  {"dudrow", std::vector{0.1, 0., 0., 0.}},
                  {"dvdcol", std::vector{-0.05, 0., 0., 0.}},
                  {"dvdrow", std::vector{0.3, 0., 0., 0.}},
                  {"psf_start_row", Integers{0, 0, 0, 0}},
                  {"psf_box_size", Integers{25, 25}}});
  meds.add_image({10 + 48 * 48}, "image_cutouts");
  meds.write_pixels(10, cut(image_, {176, 37, 48, 48}) - 50);
  meds.add_image({625}, "psf");
  meds.write_pixels(0, Blob{12, 12, 1.5}.draw(25));
  meds.finish();
  succeed("run --meds meds.fits --output meds.h5");
  Results results("meds.h5");
  EXPECT_NEAR(results.column("x")[0], 61.3, 1e-9);
  EXPECT_LT(relative_error(results.stamp(0), run("").stamp(0)), 0.01);
  EXPECT_THAT(results.column<Flags>("flags"), ElementsAre(0, bit(Flag::no_data)));

  succeed("export meds.h5 --stamps restored --output stamp.fits");
  const auto wcs =
      io::Wcs::parse(io::FitsHdu({"stamp.fits"}, io::FitsHdu::Kind::image).cards(), "");
  EXPECT_TRUE(wcs->to_pixel({10, 20}).isApprox(Eigen::Vector2d(33.3, 33.4), 1e-6));
  EXPECT_TRUE(wcs->jacobian({33, 33}).isApprox(Eigen::Matrix2d{{0.2, 0.1}, {-0.05, 0.3}}, 1e-4));
}

}  // namespace
}  // namespace skysharp::testing
