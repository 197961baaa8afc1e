#include "fovea/core/comm.hpp"

#include <gtest/gtest.h>

#include "fovea/core/error.hpp"
#include "fovea/core/partition.hpp"
#include "fovea/core/random.hpp"

namespace fovea {
namespace {

TEST(Comm, GatherJoinsUnequalSharesInRankOrder) {
  const int rank = rank_of(MPI_COMM_WORLD);
  std::vector<int> expected;
  for (int r = 0; r < size_of(MPI_COMM_WORLD); ++r) expected.insert(expected.end(), r, r);
  EXPECT_EQ(all_gather(MPI_COMM_WORLD, std::vector<int>(rank, rank)), expected);
  EXPECT_EQ(sum_before(MPI_COMM_WORLD, rank), rank * (rank - 1) / 2);
}

TEST(Comm, RepliesComeInTheOrderOfTheQuestions) {
  const auto ids = Partition::even(MPI_COMM_WORLD, 100);
  Random random(rank_of(MPI_COMM_WORLD));
  std::vector<Node> questions(50);
  for (Node& question : questions) question = random.below(100);
  const auto replies = ask(
      MPI_COMM_WORLD, std::span<const Node>(questions), [&](Node id) { return ids.owner(id); },
      [&](Node id) { return ids.owns(id) ? id * id : -1; });
  for (std::size_t k = 0; k < questions.size(); ++k) {
    EXPECT_EQ(replies[k], questions[k] * questions[k]);
  }
}

TEST(Comm, AnErrorOnTheLastRankReachesAll) {
  std::string message;
  try {
    agree(MPI_COMM_WORLD, [] {
      if (rank_of(MPI_COMM_WORLD) + 1 == size_of(MPI_COMM_WORLD)) throw InputError("f", 3, "bad");
    });
  } catch (const InputError& error) {
    message = error.what();
  }
  EXPECT_EQ(message, "f:3: bad");
}

TEST(Partition, OwnerSkipsEmptyRanges) {
  const Partition partition({0, 0, 3, 3, 3, 4, 4}, 1);
  EXPECT_EQ(partition.owner(0), 1);
  EXPECT_EQ(partition.owner(2), 1);
  EXPECT_EQ(partition.owner(3), 4);
}

}  // namespace
}  // namespace fovea
