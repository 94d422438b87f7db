#include <hdf5.h>

#include "commands/train/training_set.hpp"
#include "io/files.hpp"
#include "models/model_file.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

using Training = InFolder;

const std::string kSmall =
    "train --widths 2 2 --sizes 24 --batch 8 --group 2 --validation 16 --calibration 0 --snr-min "
    "30 --snr-max 300 ";

Image parameters_of(const Path& path) {
  const std::vector values = models::read_model(path).parameters;
  return Image::Map(values.data(), 1, std::ssize(values));
}

TEST_F(Training, LearnsAModelThatRunUses) {
  succeed(kSmall + "--epochs 2 --steps 60 --output long.h5");
  succeed(kSmall + "--epochs 1 --steps 1 --output short.h5 --optimizer adam --loss mse");
  succeed("simulate --kind stamps --count 1 --stamp-size 32 --snr-min 100 --output .");
  const auto chi2 = [](const std::string& model) {
    succeed("run run.toml --method tikhonet --overwrite --output out.h5 --model " + model);
    return Results("out.h5").column("chi2")[0];
  };
  EXPECT_LT(chi2("long.h5"), 0.2 * chi2("short.h5"));
  EXPECT_THAT(skysharp("run run.toml --output other.h5 --model long.h5").output,
              HasSubstr("long.h5: is a model for --method tikhonet"));
}

TEST_F(Training, FitsTheErrorsOfItsOwnModel) {
  succeed(
      "train --widths 2 2 --sizes 24 --batch 8 --group 2 --validation 16 --epochs 1 --steps 30 "
      "--calibration 24 --output model.h5");
  succeed("simulate --kind stamps --count 1 --stamp-size 32 --snr-min 100 --output .");
  const auto size_error = [] {
    succeed("run run.toml --method tikhonet --model model.h5 --overwrite --output out.h5");
    return Results("out.h5").column("size_error")[0];
  };
  const double fitted = size_error();
  methods::Model model = models::read_model("model.h5");
  EXPECT_NE(model.calibration.size.scale, methods::find_method("tikhonet").calibration.size.scale);

  model.calibration.size.scale *= 2;
  model.calibration.size.ceiling *= 2;
  {
    io::Hdf5File file("model.h5", io::Hdf5File::Mode::create);
    models::write_model(file, model, "");
  }
  EXPECT_NEAR(size_error() / fitted, 2, 1e-3);
}

TEST_F(Training, AModelForAnotherPreprocessingIsRefused) {
  succeed(kSmall + "--epochs 1 --steps 1 --output model.h5");
  const hid_t file = H5Fopen("model.h5", H5F_ACC_RDWR, H5P_DEFAULT);
  H5Adelete_by_name(file, "preprocessing", "version", H5P_DEFAULT);
  H5Fclose(file);
  io::Hdf5File("model.h5", io::Hdf5File::Mode::update)
      .set_attribute("preprocessing", "version", std::int64_t{99});
  EXPECT_THAT(refusal([] { models::read_model("model.h5"); }),
              HasSubstr("model.h5: was trained for version 99"));
}

TEST_F(Training, RanksAndThreadsShareOneBatch) {
  const std::string brief = kSmall + "--epochs 1 --steps 3 ";
  succeed(brief + "--threads 1 --output alone.h5");
  succeed(brief + "--threads 2 --output shared.h5", 2);
  succeed(brief + "--threads 1 --output half.h5 --seed 2");
  EXPECT_LT(relative_error(parameters_of("shared.h5"), parameters_of("alone.h5")), 1e-4);
  EXPECT_GT(relative_error(parameters_of("half.h5"), parameters_of("alone.h5")), 1e-2);
}

TEST_F(Training, ResumesToTheSameWeights) {
  const std::string train = kSmall + "--epochs 30 --steps 3 --threads 1 --output ";
  succeed(train + "whole.h5");
  const Finished stopped =
      shell(command_line(train + "parts.h5", 0, R"(sh -c 'echo $$ >pid; exec "$0" "$@"')") +
            " & job=$!; until [ -e parts.h5.checkpoint ] || ! kill -0 $job; do sleep 0.005; done; "
            "kill -USR1 $(cat pid); wait $job");
  ASSERT_EQ(stopped.status, 75) << stopped.output;
  EXPECT_THAT(skysharp(train + "parts.h5 --rate 0.1").output, HasSubstr("a different rate"));
  EXPECT_THAT(succeed(train + "parts.h5"), HasSubstr("Resuming"));
  EXPECT_EQ(relative_error(parameters_of("parts.h5"), parameters_of("whole.h5")), 0);
}

TEST(Loss, GradientMatchesFiniteDifferences) {
  for (const char* kind : {"log", "mse"}) {
    commands::TrainSettings settings;
    settings.loss = kind;
    settings.epochs = settings.steps = 1;
    settings.domain.snr_max = 30;
    const commands::TrainingSet examples(settings, 1);
    const commands::Example example = examples.draw(0, 24, false);
    const Image restored = example.truth + noise(24, 24);
    Image gradient;
    Image unused;
    examples.loss(example, restored, gradient);
    const Image step = 0.1F * gradient / gradient.matrix().norm();
    const float change = examples.loss(example, restored + step, unused) -
                         examples.loss(example, restored - step, unused);
    EXPECT_NEAR(change / (2 * (gradient * step).sum()), 1, 0.01) << kind;
  }
}

}  // namespace
}  // namespace skysharp::testing
