#include <regex>

#include "commands/run/run.hpp"
#include "commands/train/train.hpp"
#include "io/files.hpp"
#include "process/processor.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

std::string page(const std::string& name) {
  return io::read_all(Path(SKYSHARP_SOURCE) / "docs" / name);
}

TEST(Docs, NameEveryColumnAndFlag) {
  const std::string text = page("output.md");
  const auto expect_named = [&](const std::string& name) {
    EXPECT_NE(text.find("`" + name + "`"), std::string::npos) << name;
  };
  const Schema schema = process::Columns(/*with_shear=*/true).schema;
  for (const Column& column : schema.columns()) expect_named(column.name);
  for (const FlagMeaning& flag : kFlagMeanings) expect_named(flag.name);
}

TEST(Docs, NameEveryOptionOfRun) {
  const std::string text = page("inputs.md") + page("running.md");
  commands::RunSettings settings;
  for (const Option& option : settings.options()) {
    EXPECT_TRUE(std::regex_search(text, std::regex("--(no-)?" + option.name + "(?![-a-z])")))
        << option.name;
  }
}

using Reference = InFolder;

TEST_F(Reference, IsCurrent) {
  EXPECT_EQ(succeed("--reference"), page("options.md") + "\n")
      << "Renew it: build/skysharp --reference > docs/options.md";
}

TEST(Docs, TheRecipesAreValid) {
  for (const std::filesystem::directory_entry& entry :
       std::filesystem::directory_iterator(SKYSHARP_SOURCE "/config")) {
    const Path& recipe = entry.path();
    if (recipe.stem() == "survey") continue;
    commands::TrainSettings settings;
    EXPECT_EQ(refusal([&] {
                load_toml(recipe, settings.options());
                validate(settings.options());
              }),
              "");
  }
}

}  // namespace
}  // namespace skysharp::testing
