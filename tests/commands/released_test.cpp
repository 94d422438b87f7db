// Files that earlier releases wrote: see fixtures/README.md.

#include <fmt/format.h>

#include "io/files.hpp"
#include "io/table_reader.hpp"
#include "models/model_file.hpp"
#include "nn/engine.hpp"
#include "sky/target.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

using ::testing::Not;

class FirstRelease : public InFolder {
 protected:
  FirstRelease() {
    copy(Path(SKYSHARP_SOURCE "/tests/fixtures/0.1.0"), ".",
         std::filesystem::copy_options::recursive);
  }

  static Results restore(const std::string& options) {
    succeed(
        "run --stamps stamps/observed.fits --psf stamps/psf.fits --precision f32 --output now.h5 "
        "--overwrite " +
        options);
    return Results("now.h5");
  }

  static void expect_as_then(const std::string& options, const Path& pinned) {
    Results now = restore(options);
    Results then(pinned);
    for (std::int64_t row = 0; row < 4; ++row) {
      EXPECT_LT(relative_error(now.stamp(row), then.stamp(row)), 1e-3) << pinned << row;
      for (const char* name : {"flux", "size", "size_error", "g1_error"}) {
        const double expected = then.column(name)[row];
        EXPECT_THAT(now.column(name)[row],
                    ::testing::NanSensitiveDoubleNear(
                        expected, std::isnan(expected) ? 0 : 2e-3 * std::abs(expected)))
            << pinned << name;
      }
    }
  }
};

TEST_F(FirstRelease, ItsOutputsOpenWholeInEveryCommand) {
  for (const std::string name : {"plain", "shear", "merged"}) {
    const std::string file = name + ".h5";
    EXPECT_THAT(succeed("verify " + file), HasSubstr("complete and intact"));
    EXPECT_THAT(succeed(fmt::format("report {} --folder .", file)), Not(HasSubstr("warning")));
    succeed(fmt::format("export {} --folder . --output {}.fits --stamps observed restored residual",
                        file, name));
    succeed("scaling " + file);
    succeed(fmt::format("export {} --output {}.csv", file, name));
    const auto table = io::open_table({name + ".csv"});
    Results stored(file);
    for (const std::string& column : stored.file().members("objects")) {
      const std::vector values = table->numbers(table->require({column}));
      EXPECT_THAT(
          std::vector<float>(values.begin(), values.end()),
          ::testing::Pointwise(::testing::NanSensitiveFloatEq(), stored.column<float>(column)))
          << column;
    }
  }
  succeed("evaluate shear.h5 --truth stamps/truth.fits");
  succeed("evaluate shear.h5 --shear");
  EXPECT_EQ(Results("merged.h5").digest(), Results("plain.h5").digest());
}

TEST_F(FirstRelease, ItsPartsMergeAndAreNotOverwrittenUnasked) {
  succeed("merge part-1.h5 part-2.h5 --output again.h5");
  succeed("verify again.h5");
  EXPECT_EQ(Results("again.h5").digest(), Results("plain.h5").digest());
  const std::string run =
      "run --image f1/image.fits --catalog f1/catalog.fits --psf f1/field.psf --output part-1.h5";
  expect_refusal(run, "a different version of skysharp");
  succeed(run + " --overwrite");
  expect_refusal("verify merged.h5", "its part part-1.h5 has been redone");
}

// The noise model and the target have changed since, which moves any result's finest detail.
TEST_F(FirstRelease, ItsModelsRestoreMuchAsTheyDidAndTrainFurther) {
  Results now = restore("--model model.h5");
  Results then("by-model.h5");
  for (std::int64_t row = 0; row < 4; ++row) {
    EXPECT_LT(relative_error(widened(now.stamp(row), 4), widened(then.stamp(row), 4)), 0.03) << row;
    EXPECT_NEAR(now.column("flux")[row] / then.column("flux")[row], 1, 0.01) << row;
  }
  succeed(
      "train --method sharpnet --family unet --widths 16 16 --sizes 24 --batch 2 --group 2 "
      "--validation 2 --calibration 0 --epochs 1 --steps 1 --initial model.h5 --output further.h5");
}

TEST_F(FirstRelease, ItsModelsIgnoreTheInputsThatAreNewer) {
  const methods::Model model = models::read_model("model.h5");
  const nn::Architecture then = nn::build(model.design, 32, 32);
  const nn::Architecture now = model.architecture();
  nn::Engine engine_then(then);
  nn::Engine engine_now(now);
  const std::vector stored =
      io::Hdf5File("model.h5", io::Hdf5File::Mode::read).get<float>("parameters");
  engine_then.load(stored);
  engine_now.load(model.parameters);
  const Image input = noise(64, now.tensors[0].channels);
  const auto output = [](nn::Engine& engine, const Image& pixels) -> Image {
    return Image::Map(
        engine.forward({pixels.data(), pixels.data() + pixels.size()}, {1, 8, 8}).data(), 64, 32);
  };
  EXPECT_LT(relative_error(output(engine_now, input), output(engine_then, input.leftCols(32))),
            1e-4);
}

// A model's weights depend on every constant of its preprocessing. If a change there fails this
// test, check that older models still work, and pin the results anew. Other CPUs round in other
// ways.
TEST_F(FirstRelease, TheShippedModelsRestoreItsStampsAsPinned) {
  for (const std::string method : {"sharpnet", "tikhonet", "admmnet"})
    expect_as_then("--method " + method,
                   SKYSHARP_SOURCE "/tests/fixtures/pinned/" + method + ".h5");
}

}  // namespace
}  // namespace skysharp::testing
