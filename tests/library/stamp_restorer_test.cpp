#include "skysharp/pipeline/stamp_restorer.hpp"

#include "skysharp/core/error.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

using Library = InFolder;
using pipeline::StampRestorer;

TEST_F(Library, RestoresAStampAsRunDoes) {
  const Image psf = Blob{12, 12, 2, 1.6, 1}.draw(25);
  const Image stamp = 5 + noise(33, 47) + 2000 * Blob{16, 23, 3.5, 2.5}.draw(33, 47);
  write_image("stamp.fits", stamp);
  write_image("psf.fits", psf);
  succeed("run --stamps stamp.fits --psf psf.fits --precision f32 --output out.h5");
  Results expected("out.h5");

  StampRestorer restore({.model = SKYSHARP_SOURCE "/models/sharpnet.h5"});
  EXPECT_EQ(restore(noise(64, 64), 0 * psf).flags, bit(Flag::bad_psf));
  const StampRestorer::Result result = restore(stamp, psf);
  EXPECT_TRUE((result.pixels == expected.stamp(0)).all());
  EXPECT_EQ(result.flux, expected.column<float>("flux")[0]);
  EXPECT_EQ(result.g1, expected.column<float>("g1")[0]);

  EXPECT_THAT(refusal([&] { restore(noise(4, 40), psf); }), HasSubstr("40 x 4"));
  EXPECT_THAT(refusal([] { StampRestorer({.method = "magic"}); }), HasSubstr("magic"));
  EXPECT_THAT(refusal([] { StampRestorer({.method = "lowrank"}); }), HasSubstr("only run"));
}

}  // namespace
}  // namespace skysharp::testing
