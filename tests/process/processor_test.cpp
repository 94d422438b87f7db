// A scene that is made in memory, with no file and no MPI.

#include "process/processor.hpp"

#include "process/stamp_scene.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

/// A Gaussian, which fails where x is over 100.
class FragilePsf final : public Psf {
 public:
  [[nodiscard]] PsfImage at(const Eigen::Vector2d& pixel,
                            std::span<const double> /*attributes*/) const override {
    if (pixel.x() > 100) throw std::runtime_error("no PSF there");
    return {Blob{12, 12, 1.5}.draw(25)};
  }
};

TEST(Processor, RestoresAScenesSourcesAndFlagsTheOneThatFails) {
  constexpr float kLight = 5000;
  const Blob galaxy{31, 39, 3, 2, 0};
  const auto observation = std::make_shared<Observation>(
      Observation{.box = {0, 0, 64, 160},
                  .pixels = kLight * galaxy.blurred(1.5).draw(64, 160) + noise(64, 160),
                  .psf = std::make_shared<FragilePsf>(),
                  // North is to the right, so the galaxy lies north and south.
                  .mapping = std::make_shared<LocalMapping>(LocalMapping::Tangent{
                      {40, 32}, {10, 20}, Eigen::Matrix2d{{0, -0.2}, {0.2, 0}}})});
  const Scene scene{.kind = Scene::Kind::cut_out,
                    .observations = {observation},
                    .sources = {{.id = 7, .x = 120, .y = 32}, {.id = 8, .x = 40, .y = 32}}};
  const process::Settings settings{.method = &methods::find_method("tikhonov")};
  process::Processor processor(settings);
  process::Processor::Result result = processor.process(scene);

  const Schema& schema = processor.schema();
  EXPECT_EQ(result.rows[0][schema.key<Flags>("flags")], bit(Flag::failed));
  EXPECT_EQ(result.rows[0][schema.key<std::int64_t>("id")], 7);
  EXPECT_TRUE(result.stamps[0].isNaN().all());

  EXPECT_EQ(result.rows[1][schema.key<Flags>("flags")], 0);
  EXPECT_NEAR(result.stamps[1].sum(), kLight, 0.03 * kLight);
  EXPECT_NEAR(result.rows[1][schema.key<float>("g1")], 0.2, 0.03);
  EXPECT_NEAR(result.rows[1][schema.key<float>("sky_g1")], -0.2, 0.03);
}

TEST(Processor, FluxFollowsTheDataWhenTheRestorationIsWrong) {
  const methods::Method too_bright{
      .name = "too_bright",
      .make_restorer = [](const methods::Settings& /*settings*/) -> methods::Restorer {
        return [](const Likelihood& data) {
          return math::Solution{1.3F * data.stamp().pixels.sum() / data.sigma() *
                                Blob{16, 16, 1.5}.draw(32)};
        };
      }};
  const process::Settings settings{.method = &too_bright};
  process::Processor processor(settings);
  process::Processor::Result result = processor.process(process::stamp_scene(
      5000 * Blob{16, 16, 1.5}.draw(32) + 0.1F * noise(32, 32), Blob{8, 8, 1.4}.draw(17)));
  EXPECT_NEAR(result.rows[0][processor.schema().key<float>("flux")], 5000, 30);
  EXPECT_NEAR(result.rows[0][processor.schema().key<float>("restored_flux")], 6500, 15);
}

TEST(Processor, AFilteredStarBetweenTwoPixelsStaysRound) {
  const process::Settings settings{.method = &methods::find_method("tikhonov")};
  process::Processor processor(settings);
  process::Processor::Result result = processor.process(process::stamp_scene(
      2e4F * Blob{24, 23.5, 1.5}.draw(48) + noise(48, 48), Blob{10, 10, 1.5}.draw(21)));
  EXPECT_NEAR(result.rows[0][processor.schema().key<float>("g1")], 0, 0.05);
}

/// Tikhonov's filter, with stripes across the object unless the likelihood has that much caution.
template <int kPerMille>
methods::Method striping() {
  return {.name = "striping",
          .make_restorer = [](const methods::Settings& /*settings*/) -> methods::Restorer {
            return [](const Likelihood& data) {
              Image result = data.apply(data.filter(Penalty::smooth, data.cautious_lambda()));
              // Too shallow to make any pixel negative, and too fine for any sky.
              if (data.caution() < 0.00099 * kPerMille)
                result(Eigen::all, Eigen::seq(0, Eigen::last, 2)) *= 0.1F;
              return math::Solution{result};
            };
          }};
}

TEST(Processor, RedoesAResultThatNoSkyCouldGiveAndFlagsItIfThatFails) {
  const Blob galaxy{24, 24, 3};
  const Scene scene = process::stamp_scene(1e4F * galaxy.blurred(1.5).draw(48) + noise(48, 48),
                                           Blob{12, 12, 1.5}.draw(25));
  for (const auto& [needed, method] :
       {std::pair(0.F, striping<0>()), std::pair(0.01F, striping<10>()),
        std::pair(1.F, striping<1000>())}) {
    const process::Settings settings{.method = &method, .stamp_size = {0, 0, 48, 48}};
    process::Processor processor(settings);
    process::Processor::Result result = processor.process(scene);
    const Flags flags = result.rows[0][processor.schema().key<Flags>("flags")];
    EXPECT_EQ((flags & bit(Flag::untrusted)) != 0, needed == 1);
    if (needed == 1) continue;
    EXPECT_FLOAT_EQ(result.rows[0][processor.schema().key<float>("caution")], needed);
    EXPECT_LT(relative_error(result.stamps[0], 1e4F * galaxy.blurred(kTargetSigma).draw(48)), 0.06);
  }
}

}  // namespace
}  // namespace skysharp::testing
