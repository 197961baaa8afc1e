#include "fovea/core/comm.hpp"

#include <gtest/gtest.h>

#include "core/random.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/option_names.hpp"
#include "fovea/core/partition.hpp"
#include "fovea/core/petsc.hpp"
#include "fovea/core/session.hpp"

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

TEST(Comm, AnExchangeLeavesTheCallersMessagesAlone) {
  const int me = rank_of(MPI_COMM_WORLD);
  const int ranks = size_of(MPI_COMM_WORLD);
  int callers = -1;
  MPI_Request waiting = MPI_REQUEST_NULL;
  MPI_Irecv(&callers, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &waiting);
  Outbox<int> outbox(ranks, {me});
  EXPECT_EQ(std::ssize(exchange(MPI_COMM_WORLD, outbox)), ranks);
  const int sent = 100;
  MPI_Send(&sent, 1, MPI_INT, (me + 1) % ranks, 0, MPI_COMM_WORLD);
  MPI_Wait(&waiting, MPI_STATUS_IGNORE);
  EXPECT_EQ(callers, sent);
}

TEST(OptionNames, AreSpelledForWhoeverReadsThem) {
  const std::string text = "`A b` lacks `fan_in`: give `weight=none`, `as=qubo` or `top=2`, not `";
  EXPECT_EQ(spell_options(text, OptionSpelling::field), text);
  EXPECT_EQ(spell_options(text, OptionSpelling::flag),
            "`A b` lacks --fan-in: give --weight none, --as qubo or --top 2, not `");
  EXPECT_EQ(spell_options(text, OptionSpelling::keyword),
            "`A b` lacks fan_in=: give weight=\"none\", as_=\"qubo\" or top=2, not `");
}

TEST(Session, LeavesRunningWhatTheCallerStarted) {
  { const Session session; }
  PetscBool running = PETSC_FALSE;
  check(PetscInitialized(&running));
  EXPECT_EQ(running, PETSC_TRUE);
  EXPECT_EQ(all_sum(MPI_COMM_WORLD, 1), size_of(MPI_COMM_WORLD));
}

}  // namespace
}  // namespace fovea
