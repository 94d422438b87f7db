// A scene that is made in memory, with no file and no MPI.

#include "process/processor.hpp"

#include "support.hpp"

namespace skysharp::testing {
namespace {

/// A Gaussian, which fails where x is over 100.
class FragilePsf final : public Psf {
 public:
  [[nodiscard]] Image at(const Eigen::Vector2d& pixel,
                         std::span<const double> /*attributes*/) const override {
    if (pixel.x() > 100) throw std::runtime_error("no PSF there");
    return Blob{12, 12, 1.5}.draw(25);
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

}  // namespace
}  // namespace skysharp::testing
