// The parts of refinement: scores, moves, windows and orbits.

#include <gtest/gtest.h>

#include "matching/refine/cascade.hpp"
#include "matching/refine/likelihood.hpp"
#include "matching/refine/parts.hpp"
#include "matching/refine/softassign.hpp"
#include "matching/symmetry/orbits.hpp"
#include "refine_fixtures.hpp"
#include "stock_type.hpp"

namespace fovea::matching::refining {
namespace {

Kind kind_from_bits(int bits) {
  return {(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0, (bits & 8) != 0};
}

/// Makes random moves, and checks each forecast, and each score, against a pairing made anew.
void check_moves(const Model& model, Random& random) {
  Pairing pairing(model, {});
  for (int move = 0; move < 150; ++move) {
    const Node row = random.below(model.a.size());
    const Node column = random.below(model.b.size());
    const Node rival = pairing.row_of(column);
    if (rival == row) continue;
    const FixedScore before = pairing.score();
    const Matching matching = pairing.matching();
    const FixedScore gain = pairing.gain(row, column, Pairing::hopeless);
    EXPECT_EQ(pairing.gain(row, column, gain), gain)
        << "a bound cut off a move that was good enough";
    pairing.begin_trial();
    pairing.place(row, column);
    if (rival != no_node) pairing.drop_if_idle(rival);
    EXPECT_EQ(pairing.score() - before, gain);
    if (random.below(3) == 0) {
      pairing.cancel_trial();
      EXPECT_EQ(pairing.matching(), matching);
    } else {
      pairing.keep_trial();
    }
    EXPECT_EQ(pairing.score(), Pairing(model, pairing.matching()).score());
  }
}

TEST(Pairing, ForecastsAndUndoesMovesExactlyUnderEveryRule) {
  Random random(1);
  for (int bits = 0; bits < 16; ++bits) {
    const Kind kind = kind_from_bits(bits);
    LocalProblem problem = problem_of(random_arcs(9 + bits % 3, 0.4, kind, random),
                                      random_arcs(10, 0.4, kind, random), kind.directed);
    problem.bonus = [](Node row, Node column) {
      return static_cast<float>((row * 7 + column) % 5 - 2);
    };
    Model model(problem);
    const Likelihood likelihood(model);
    likelihood.apply(likelihood.guess(), model);
    Matching start = shuffled_nodes(model.b.size(), random);
    start.resize(model.a.size(), no_node);
    likelihood.apply(likelihood.fit(Pairing(model, start)), model);
    check_moves(model, random);
    for (const Objective objective :
         {Objective::overlap, Objective::min_weight, Objective::product}) {
      model.aim_at(objective);
      check_moves(model, random);
    }
  }
}

/// A hub with two arms of four nodes. A spur at the end of the first tells them apart.
Adjacency two_arms() {
  Adjacency arcs = no_arcs(10);
  for (const Node node : {2, 3, 4, 6, 7, 8}) add_edge(arcs, node - 1, node);
  add_edge(arcs, 0, 1);
  add_edge(arcs, 0, 5);
  add_edge(arcs, 4, 9);
  return arcs;
}

TEST(Cascade, ExchangesBranchesThatNoSwapCan) {
  LocalProblem problem = problem_of(two_arms(), two_arms());
  problem.pinned = {0, no_node, no_node, no_node, no_node, no_node, no_node, no_node, no_node, 9};
  Model model(problem);
  model.aim_at(Objective::overlap);
  Pairing pairing(model, {0, 5, 6, 7, 8, 1, 2, 3, 4, 9});
  for (const Node row : model.free_rows) {
    for (const Node column : model.free_columns) {
      EXPECT_TRUE(column == pairing.column_of(row) || pairing.gain(row, column, 1) <= 0);
    }
  }
  Cascade cascade(pairing);
  Random random(2);
  for (int tries = 0; tries < 50 && pairing.column_of(1) != 1; ++tries) {
    if (cascade.choose_limits(1, 1, random)) cascade.attempt(1, 1, 1, random);
  }
  EXPECT_EQ(pairing.matching(), (Matching{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}));
}

TEST(Parts, KeepWhatGainsAndDropWhatLoses) {
  Adjacency paths = no_arcs(8);
  for (const Node node : {1, 2, 3, 5, 6, 7}) add_edge(paths, node - 1, node);
  const LocalProblem problem = problem_of(paths, paths);
  Model model(problem);
  model.aim_at(Objective::overlap);
  Pairing pairing(model, {1, 0, 2, 3, 4, 5, 6, 7});
  pairing.place(0, 0);
  pairing.place(4, 5);
  adopt(pairing, harvest(pairing));
  EXPECT_EQ(pairing.matching(), (Matching{0, 1, 2, 3, 4, 5, 6, 7}));
}

double share_found_by_one_window(Kind kind) {
  constexpr Node nodes = 53;  // no multiple of a vector's length
  Random random(3);
  const Adjacency a = random_arcs(nodes, 0.15, kind, random);
  const Matching truth = shuffled_nodes(nodes, random);
  LocalProblem problem =
      problem_of(a, noisy_copy(a, truth, 0.05, kind.directed, random), kind.directed);
  problem.pinned.assign(nodes, no_node);
  std::copy_n(truth.begin(), 6, problem.pinned.begin());
  Model model(problem);
  model.aim_at(Objective::overlap);
  Pairing pairing(model, {});
  Softassign(model).rematch(pairing, {model.free_rows, model.free_columns}, random);
  return share_right(pairing.matching(), truth);
}

TEST(Softassign, FindsAPlantedMatching) {
  EXPECT_GT(share_found_by_one_window({}), 0.95);
  EXPECT_GT(share_found_by_one_window({.directed = true}), 0.95);
}

TEST(Softassign, MovesUnderAStockIntegratorToo) {
  const StockType integrator("-ts_type", "rk");
  EXPECT_GT(share_found_by_one_window({}), 0.95);
}

Orbits orbits_of(const Adjacency& arcs) {
  const Links graph = link_graph(arcs);
  return find_orbits(Side(graph), false);
}

TEST(Orbits, HoldEqualBranchesButNotUnequalOnes) {
  Adjacency arcs = two_arms();
  EXPECT_EQ(orbits_of(arcs).size, (std::vector<Node>{2, 2, 2, 2, 2, 2, 2, 2, 2, 2})) << "a path";
  add_edge(arcs, 4, 9, 0);
  add_edge(arcs, 0, 9);
  EXPECT_EQ(orbits_of(arcs).leader, (std::vector<Node>{0, 1, 2, 3, 4, 1, 2, 3, 4, 9}));
  add_edge(arcs, 3, 4, 2);
  EXPECT_EQ(orbits_of(arcs).size, std::vector<Node>(10, 1)) << "a weight tells the arms apart";
}

TEST(Orbits, DoNotTakeARegularGraphForSymmetric) {
  constexpr Node nodes = 100;
  Random random(4);
  Adjacency arcs = no_arcs(nodes);
  const Matching order = shuffled_nodes(nodes, random);
  for (Node node = 0; node < nodes; ++node) add_edge(arcs, node, (node + 1) % nodes);
  for (Node k = 0; k < nodes; k += 2) add_edge(arcs, order[k], order[k + 1], 2);
  EXPECT_EQ(orbits_of(arcs).size, std::vector<Node>(nodes, 1));
}

}  // namespace
}  // namespace fovea::matching::refining
