#include "hlokit/kernels/Parallel.h"

#include <atomic>
#include <gtest/gtest.h>

using namespace hlokit;

TEST(ParallelFor, VisitsEachItemOnceAlsoWhenNested) {
  for (int64_t count : {0, 1, 7, 100}) {
    std::vector<std::atomic<int>> visits(count * count);
    parallelFor(count, 3, [&](int64_t firstRow, int64_t lastRow) {
      for (int64_t row = firstRow; row < lastRow; ++row)
        parallelFor(count, 0, [&](int64_t begin, int64_t end) {
          for (int64_t column = begin; column < end; ++column)
            ++visits[row * count + column];
        });
    });
    EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), count * count);
  }
}

TEST(ParallelFor, PassesOnAnExceptionAndStaysUsable) {
  for (int64_t failing = 0; failing < 64; ++failing) {
    auto work = [&](int64_t begin, int64_t end) {
      if (begin <= failing && failing < end)
        throw std::range_error("one item fails");
    };
    EXPECT_THROW(parallelFor(64, 1, work), std::range_error);
  }
}
