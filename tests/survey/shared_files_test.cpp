// Files that many fields or many rows share. tools/growth times these cases.

#include <fmt/format.h>

#include "core/random.hpp"
#include "io/files.hpp"
#include "io/fits_file.hpp"
#include "io/fits_writer.hpp"
#include "support.hpp"
#include "survey/catalog.hpp"

namespace skysharp::testing {
namespace {

using SharedFiles = InFolder;

TEST_F(SharedFiles, ACatalogueIsReadOnceUntilItChanges) {
  io::write_all("all.csv", "ra,dec\n1,2\n3,4\n");
  survey::FieldSettings field;
  field.catalog = "all.csv";
  const survey::Catalog* const first = survey::open_catalog(field).get();
  field.image = "another.fits";
  EXPECT_EQ(survey::open_catalog(field).get(), first);
  io::write_all("all.csv", "ra,dec\n1,2\n5,6\n");
  EXPECT_EQ(survey::open_catalog(field)->positions[1], Eigen::Vector2d(5, 6));
}

TEST_F(SharedFiles, TheHeadersOfAnExposureAreWalkedOnce) {
  write_image("exposure.fits", noise(8, 8));
  const io::FitsFile::Hdu* const header = io::FitsFile::open("exposure.fits")->hdu(0);
  const std::weak_ptr first = io::FitsFile::open("exposure.fits");
  ASSERT_FALSE(first.expired());
  EXPECT_EQ(io::FitsFile::open("exposure.fits")->hdu(0), header);
}

TEST(SkyIndex, FindsEveryRowOnAnImageAndFewOthers) {
  Random random(1, 0, Purpose::position);
  Positions sky(20'000);
  for (Eigen::Vector2d& at : sky)
    at = {random.uniform(0, 360), std::asin(random.uniform(-1, 1)) * 180 / std::numbers::pi};
  const survey::SkyIndex index(sky);
  const Box image{0, 0, 100, 200};
  for (const auto& [ra, dec] : {std::pair(0., 0.), std::pair(359., 89.), std::pair(120., -45.)}) {
    std::vector<std::string> cards{"CTYPE1  = 'RA---TAN'",
                                   "CTYPE2  = 'DEC--TAN'",
                                   "CRPIX1  = 60.",
                                   "CRPIX2  = 50.",
                                   "CDELT1  = -0.1",
                                   "CDELT2  = 0.1",
                                   fmt::format("CRVAL1  = {:.1f}", ra),
                                   fmt::format("CRVAL2  = {:.1f}", dec)};
    for (std::string& card : cards) card.resize(80, ' ');
    const io::Wcs wcs = *io::Wcs::parse(cards, "");
    std::vector<std::int64_t> on_image;
    for (std::int64_t row = 0; row < std::ssize(sky); ++row) {
      if (lies_on(image, wcs.to_pixel(sky[row]))) on_image.push_back(row);
    }
    const std::vector near = index.rows_near(image, wcs);
    EXPECT_TRUE(std::ranges::includes(near, on_image));
    EXPECT_LT(near.size(), 4 * on_image.size());
  }
}

TEST_F(SharedFiles, ANeighbourThatIsListedManyTimesCountsOnce) {
  write_image("image.fits",
              noise(64, 64) + 3000 * (Blob{30, 26, 2.5}.draw(64) + Blob{30, 36, 2.5}.draw(64)));
  write_image("psf.fits", Blob{7, 7, 1.5}.draw(15));
  const auto stamp = [](int copies) {
    std::string catalog = "x,y\n27,31\n";
    for (int i = 0; i < copies; ++i)
      catalog += fmt::format("{},{}\n", 37 + i % 7 * 0.1, 31 + i * 0.01);
    io::write_all("objects.csv", catalog);
    succeed(
        "run --image image.fits --psf psf.fits --catalog objects.csv --output out.h5 --overwrite");
    return Results("out.h5").stamp(0);
  };
  EXPECT_TRUE((stamp(1) == stamp(50)).all());
}

}  // namespace
}  // namespace skysharp::testing
