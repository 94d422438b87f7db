#include "core/size_cache.hpp"

#include <thread>

#include "support.hpp"

namespace skysharp::testing {
namespace {

struct Area {
  Area(Index rows, Index cols) : pixels(rows * cols) {}
  Index pixels;
};

TEST(SizeCache, SharesAValueAmongThreadsAndForgetsIt) {
  const std::weak_ptr first = for_size<Area>(3, 5);
  std::thread([&] { EXPECT_EQ(for_size<Area>(3, 5), first.lock()); }).join();
  EXPECT_EQ(first.lock()->pixels, 15);
  for (Index side = 1000; side < 1010; ++side) for_size<Area>(side, side);
  EXPECT_TRUE(first.expired());
}

}  // namespace
}  // namespace skysharp::testing
