#include "io/files.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

class OptionsTest : public InFolder {
 protected:
  std::string load(const std::string& toml) {
    std::filesystem::create_directory("folder");
    io::write_all("folder/settings.toml", toml);
    return refusal([&] {
      load_toml("folder/settings.toml", options_);
      validate(options_);
    });
  }

  std::int64_t count_ = 1;
  double rate_ = 0.5;
  bool fast_ = false;
  std::string kind_ = "a";
  Path file_;
  std::vector<std::string> names_;
  Options options_{{"count", &count_, "", {1, 10}},
                   {"rate", &rate_, "", {0, 4}},
                   Option{"fast", &fast_, ""}.operational(),
                   Option{"kind", &kind_, ""}.one_of({"a", "b"}),
                   {"file", &file_, ""},
                   {"names", &names_, ""}};
};

TEST_F(OptionsTest, ReadsEveryTypeAndPlacesPathsBesideTheFile) {
  EXPECT_EQ(
      load("\xEF\xBB\xBF"
           "count = 3\r\nrate = 2\nfast = true\nkind = 'b'\nfile = 'x.fits[SCI]'\nnames = ['p']"),
      "");
  EXPECT_EQ(to_toml(options_),
            "count = 3\nrate = 2\nfast = true\nkind = \"b\"\nfile = \"folder/x.fits[SCI]\"\nnames "
            "= [\"p\"]\n");
}

TEST_F(OptionsTest, NamesTheLineAndTheCause) {
  EXPECT_THAT(load("\ncuont = 3"), HasSubstr("settings.toml: line 2: there is no option 'cuont'"));
  EXPECT_THAT(load("count = 2.5"), HasSubstr("count must be a whole number"));
  EXPECT_THAT(load("fast = 1"), HasSubstr("fast must be true or false"));
  EXPECT_THAT(load("count = "), HasSubstr("line 1: not TOML"));
  EXPECT_THAT(load("count = 11"), HasSubstr("count must be from 1 to 10"));
  EXPECT_THAT(load("count = 1\nrate = nan"), HasSubstr("rate must be from 0 to 4"));
  EXPECT_THAT(load("rate = 1\nkind = 'c'"), HasSubstr("kind must be one of a, b"));
}

TEST_F(OptionsTest, AwkwardTextSurvivesBeingWritten) {
  const std::vector<std::string> awkward{"a\"\ncount = 9", "\\ \t\xC3\xA9"};
  names_ = awkward;
  const std::string written = to_toml(options_);
  names_.clear();
  EXPECT_EQ(load(written), "");
  EXPECT_EQ(names_, awkward);
  EXPECT_EQ(count_, 1);
}

TEST_F(OptionsTest, FingerprintNamesOnlyWhatShapesTheResult) {
  const std::string before = Fingerprint(options_).text();
  const auto compare = [&] { Fingerprint(options_).require_same(before, "work"); };
  fast_ = true;
  EXPECT_EQ(refusal(compare), "");
  rate_ = 1;
  EXPECT_THAT(refusal(compare), HasSubstr("a different rate;"));
}

}  // namespace
}  // namespace skysharp::testing
