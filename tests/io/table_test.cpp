#include <fmt/format.h>

#include "core/random.hpp"
#include "io/parsers.hpp"
#include "support.hpp"

namespace skysharp::testing {
namespace {

using ::testing::ElementsAre;

const std::string kAsciiHead =
    "#   1 NUMBER   Running number\n#   2 FLUX_APER  Fluxes [count]\n#   5 X_IMAGE  [pixel]\n#   6 "
    "VIGNET\n"
    " 9007199254740993  1 2 3  10.5  7 8\n 2  4 5 6  -2e1  9 10\n";

std::string complaint(const std::string& text) {
  return refusal([&] {
    const auto table = io::parse_text_table(text, "cat");
    static_cast<void>(table->numbers(table->require({"x"})));
  });
}

TEST(TextTable, ReadsAsciiHeadWithVectorColumnsAndExactIds) {
  const auto table = io::parse_text_table(kAsciiHead, "cat");
  EXPECT_THAT(table->integers(table->require({"number"})).value(),
              ElementsAre(9007199254740993, 2));
  EXPECT_THAT(table->numbers(table->require({"X_IMAGE"})), ElementsAre(10.5, -20));
  EXPECT_THAT(table->numbers(table->require({"FLUX_APER_2"})), ElementsAre(3, 6));
  EXPECT_THAT(table->numbers(table->require({"VIGNET_1"})), ElementsAre(8, 10));
  EXPECT_FALSE(table->find({"FLUX_APER_3"}));
  EXPECT_FALSE(table->integers(table->require({"X_IMAGE"})));
}

TEST(TextTable, ReadsACatalogueHoweverItWasSaved) {
  for (const char* text : {
           "id,x,y\n1,1.5,2\n2,3.25,4\n",
           "\xEF\xBB\xBFID;X;Y\r\n1;1.5;2\r\n\r\n;;\r\n2;3.25;4",
           "Survey 2026, field 3\n\n# made today\nid, x, y\n1, 1.5, 2\n# a note\n2, +3.25, 4\n",
           "\"id\",\"name\",\"x\",\"y\"\n1,\"a, b; c\",\"1.5\",2\n2,,3.25,4\n",
           "# 1 field, by hand\n# id x y\n1 1.5 2\n2\t3.25   4\n",
           "id|x|y\n |pix|pix\n--|---|---\n1|1.5|2\n2|3.25|4\n",
           "name,x,y\na,1.5,2\n#N/A,3.25,4\n",
           "id\tx\ty\r1\t1.5\t2\r2\t3.25\t4\r",
           "# %ECSV 1.0\n# - {name: x}\nid name x y\n1 \"a b\" 1.5 2\n2 \"\" 3.25 4\n",
       }) {
    const auto table = io::parse_text_table(text, "cat");
    EXPECT_THAT(table->numbers(table->require({"x"})), ElementsAre(1.5, 3.25)) << text;
  }
}

TEST(TextTable, NamesTheLineAndTheCause) {
  EXPECT_THAT(complaint("id;x;y\n1;1,5;2,5\n"), HasSubstr("cat: line 2: x is '1,5'"));
  EXPECT_THAT(complaint("id,x,y\n1,?,?\n2,3,4\n"), HasSubstr("line 2: x is '?'"));
  EXPECT_THAT(complaint("id,x,y\n1,2,3\n4,5"), HasSubstr("line 3: has 2 values"));
  EXPECT_THAT(complaint("1 2 3\n4 5 6\n"), HasSubstr("no line of column names"));
  EXPECT_THAT(complaint("a,b\n1,2\n"), HasSubstr("has no column x; its columns are a b"));
  EXPECT_THAT(complaint("x,X\n1,2\n"), HasSubstr("more than one column"));
  EXPECT_THAT(complaint("x,y\n" + std::string(2'000'000, '1')),
              HasSubstr("line 2: is longer than the limit"));
  EXPECT_THAT(complaint("# 1 x\n# 99999999 y\n1 2\n"), HasSubstr("limit of 20000 columns"));
}

TEST(TextTable, RandomTablesComeBackExactly) {
  Random random(1, 0, Purpose::object);
  for (int trial = 0; trial < 300; ++trial) {
    const std::string gap = std::array{",", ";", "\t", " ", " , ", "|"}[random.integer(0, 5)];
    const auto line_end = [&] {
      return std::array{"\n", "\r\n", "\n\n", "\n# note\n"}[random.integer(0, 3)];
    };
    std::string text = fmt::format("id{0}x{0}y{1}", gap, line_end());
    std::vector<std::int64_t> ids(random.integer(0, 6));
    std::vector<double> xs;
    for (std::int64_t& id : ids) {
      id = static_cast<std::int64_t>(random());
      xs.push_back(random.normal() * random.log_uniform(1e-30, 1e30));
      text += fmt::format("{1}{0}{2}{0}0{3}", gap, id, xs.back(), line_end());
    }
    const auto table = io::parse_text_table(text, "cat");
    ASSERT_EQ(table->integers(table->require({"id"})), ids) << text;
    ASSERT_EQ(table->numbers(table->require({"x"})), xs) << text;
  }
}

TEST(Parsers, DamagedInputIsAcceptedOrRefusedAndNothingElse) {
  using namespace std::string_literals;
  Random random(2, 0, Purpose::object);
  for (
      const std::string& sample :
      {kAsciiHead, "id,x,\"y\"\n1,2,3\n4,5,6\n"s, "A & 4 == 0 && B <= 2.5"s,
       "a.fits[SCI][*,*,2:2]"s,
       "\x93NUMPY\x01\x00\x3c\x00{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }\n"s}) {
    for (int trial = 0; trial < 400; ++trial) {
      std::string bytes = sample;
      for (int edits = random.integer(1, 4); edits > 0; --edits) {
        bytes.replace(random() % (bytes.size() + 1), random.integer(0, 3),
                      sample.substr(random() % sample.size(), random.integer(0, 3)));
      }
      ASSERT_NO_THROW(exercise_parsers(bytes)) << bytes;
    }
  }
}

TEST(Selection, ComparesNumbersAndBits) {
  const auto table = io::parse_text_table("FLAGS,SNR\n0,5\n4,20\n3,nan\n2,30\n", "cat");
  EXPECT_THAT(survey::select_rows(*table, ""), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(survey::select_rows(*table, "flags<4 && SNR >= 5.5"), ElementsAre(3));
  EXPECT_THAT(survey::select_rows(*table, "FLAGS & 2 == 0"), ElementsAre(0, 1));
  EXPECT_THAT(survey::select_rows(*table, "SNR != 20"), ElementsAre(0, 3));
  EXPECT_THAT(refusal([&] { survey::select_rows(*table, "FLAGS = 0"); }),
              HasSubstr("not a comparison"));
  EXPECT_THAT(refusal([&] { survey::select_rows(*table, "SNR > 20 || FLAGS < 1"); }),
              HasSubstr("only && joins"));
}

}  // namespace
}  // namespace skysharp::testing
