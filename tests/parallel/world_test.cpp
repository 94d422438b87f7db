#include "parallel/world.hpp"

#include "support.hpp"

namespace skysharp::testing {
namespace {

// MPI starts once in a process, so this runs in one of its own.
TEST(WorldDeathTest, JoinsMoreBytesThanAnIntCounts) {
  const auto join = [] {
    const parallel::World world;
    std::vector<char> mine((1UL << 31U) + 10);
    mine.back() = 7;
    const std::vector all = world.join(mine);
    std::_Exit(all.size() == mine.size() && all.back() == 7 ? 0 : 1);
  };
  EXPECT_EXIT(join(), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace skysharp::testing
