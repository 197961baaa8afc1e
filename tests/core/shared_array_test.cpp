#include "core/shared_array.hpp"

#include <gtest/gtest.h>

namespace fovea {
namespace {

TEST(SharedArray, EveryNodeSeesPartsAndChanges) {
  for (const int ranks_per_node : {0, 1, 2}) {
    const auto ids = Partition::even(MPI_COMM_WORLD, 10);
    std::vector<int> mine(ids.owned());
    std::iota(mine.begin(), mine.end(), ids.first());
    SharedArray<int> array({MPI_COMM_WORLD, ranks_per_node}, mine);
    for (Node id = 0; id < ids.total(); ++id) EXPECT_EQ(array[id], id);

    barrier(MPI_COMM_WORLD);
    for (const int id : mine) {
      if (id % 3 == 0) array.set(id, -id);
    }
    array.publish();
    for (Node id = 0; id < ids.total(); ++id) EXPECT_EQ(array[id], id % 3 == 0 ? -id : id);
  }
}

}  // namespace
}  // namespace fovea
