#include "matching/symmetry/exact_copy.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "core/random.hpp"
#include "fovea/matching/generate.hpp"

namespace fovea::matching {
namespace {

/// A directed graph with weights, in the plainest form.
struct ArcMap {
  Node size = 0;
  std::map<std::pair<Node, Node>, float> arcs{};

  void join(Node one, Node other) { arcs[{one, other}] = arcs[{other, one}] = 1; }

  [[nodiscard]] ArcMap renamed(const Matching& names) const {
    ArcMap copy{size};
    for (const auto& [ends, weight] : arcs)
      copy.arcs[{names[ends.first], names[ends.second]}] = weight;
    return copy;
  }

  [[nodiscard]] Links links() const {
    LinkArrays graph;
    graph.loops.resize(size);
    std::vector<std::map<Node, LinkWeights>> rows(size);
    for (const auto& [ends, weight] : arcs) {
      const auto [from, to] = ends;
      if (from == to) {
        graph.loops[from] = weight;
        continue;
      }
      rows[from].try_emplace(to, LinkWeights{0, 0}).first->second.out = weight;
      rows[to].try_emplace(from, LinkWeights{0, 0}).first->second.in = weight;
    }
    for (const auto& row : rows) {
      for (const auto& [neighbour, weights] : row) {
        graph.neighbours.push_back(neighbour);
        graph.weights.push_back(weights);
      }
      graph.end_row();
    }
    return Links(std::move(graph));
  }
};

Matching shuffled_names(Node size, std::uint64_t seed) {
  Matching names(size);
  std::iota(names.begin(), names.end(), 0);
  Random(seed).shuffle(names);
  return names;
}

ArcMap model_arcs(GraphModel model, Node nodes, double degree, std::uint64_t seed = 1) {
  const Graph graph =
      generate_pair(MPI_COMM_SELF,
                    {.model = model, .nodes = nodes, .degree = degree, .noise = 0, .seed = seed})
          .a;
  ArcMap result{graph.nodes()};
  for (Node node = 0; node < graph.nodes(); ++node) {
    for (const Node neighbour : graph.neighbours_of(node)) result.join(node, neighbour);
  }
  return result;
}

ArcMap side_by_side(const std::vector<ArcMap>& parts) {
  ArcMap whole;
  for (const ArcMap& part : parts) {
    for (const auto& [ends, weight] : part.arcs) {
      whole.arcs[{whole.size + ends.first, whole.size + ends.second}] = weight;
    }
    whole.size += part.size;
  }
  return whole;
}

ArcMap ring_of(Node size) {
  ArcMap ring{size};
  for (Node node = 0; node < size; ++node) ring.join(node, (node + 1) % size);
  return ring;
}

/// A 4 x 4 torus in which each node is joined to those at the given steps.
ArcMap torus_with(const std::vector<std::pair<int, int>>& steps) {
  ArcMap torus{16};
  for (Node node = 0; node < 16; ++node) {
    for (const auto& [x, y] : steps) torus.join(node, (node + x) % 4 + (node / 4 + y) % 4 * 4);
  }
  return torus;
}

/// Checks a copy's answer against the graphs, and returns it.
ExactCopy expect_copy_found(const ArcMap& a, const Matching& names, const Matching& pinned = {}) {
  const ArcMap b = a.renamed(names);
  const auto copy = find_exact_copy({.a = a.links(), .b = b.links(), .pinned = pinned});
  EXPECT_TRUE(copy && a.renamed(copy->partners).arcs == b.arcs);
  return copy.value_or(ExactCopy{names, Matching(a.size, 1), names});
}

TEST(ExactCopy, FindsEveryShape) {
  for (const GraphModel model : {GraphModel::er, GraphModel::power_law, GraphModel::mesh,
                                 GraphModel::grid, GraphModel::regular, GraphModel::tree,
                                 GraphModel::path, GraphModel::star, GraphModel::components}) {
    SCOPED_TRACE(static_cast<int>(model));
    expect_copy_found(model_arcs(model, 900, 3), shuffled_names(900, 2));
  }
  expect_copy_found(model_arcs(GraphModel::clique, 40, 3), shuffled_names(40, 2));
}

TEST(ExactCopy, TellsApartComponentsThatRefinementCannot) {
  std::vector<ArcMap> parts;
  for (int k = 0; k < 30; ++k) {
    parts.push_back(ring_of(3 + k));
    parts.push_back(model_arcs(GraphModel::regular, 16, 3, k));
  }
  const ArcMap mixed = side_by_side(parts);
  expect_copy_found(mixed, shuffled_names(mixed.size, 3));
}

TEST(ExactCopy, BacktracksAmongStronglyRegularGraphs) {
  const ArcMap rook = torus_with({{1, 0}, {2, 0}, {0, 1}, {0, 2}});
  const ArcMap shrikhande = torus_with({{1, 0}, {0, 1}, {1, 1}});
  EXPECT_FALSE(find_exact_copy({.a = rook.links(), .b = shrikhande.links()}));
  const ArcMap mixed = side_by_side({rook, shrikhande, rook, shrikhande, shrikhande, rook});
  for (int seed = 0; seed < 5; ++seed) expect_copy_found(mixed, shuffled_names(mixed.size, seed));
}

TEST(ExactCopy, RejectsRegularGraphsThatDiffer) {
  EXPECT_FALSE(find_exact_copy(
      {.a = ring_of(6).links(), .b = side_by_side({ring_of(3), ring_of(3)}).links()}));
  EXPECT_FALSE(find_exact_copy({.a = model_arcs(GraphModel::regular, 400, 3, 1).links(),
                                .b = model_arcs(GraphModel::regular, 400, 3, 2).links()}));
}

TEST(ExactCopy, ConfidenceIsOneOverTheSymmetryClass) {
  const Matching names{3, 1, 4, 0, 2};
  const ExactCopy star =
      expect_copy_found({5, {{{0, 1}, 1}, {{0, 2}, 1}, {{0, 3}, 1}, {{0, 4}, 2}}}, names);
  EXPECT_EQ(star.confidence(0), 1);
  EXPECT_EQ(star.confidence(4), 1);
  EXPECT_FLOAT_EQ(star.confidence(1), 1.0F / 3);
  auto choices = star.alternatives(1, 5);
  choices.push_back(star.partners[1]);
  EXPECT_THAT(choices, testing::UnorderedElementsAre(1, 4, 0));

  const Matching rigid_names = shuffled_names(500, 4);
  const ExactCopy rigid = expect_copy_found(model_arcs(GraphModel::regular, 500, 4), rigid_names);
  EXPECT_EQ(rigid.partners, rigid_names);
  EXPECT_THAT(rigid.class_size, testing::Each(1));
}

TEST(ExactCopy, RespectsSeedsAndLabels) {
  const Matching names = shuffled_names(8, 5);
  Matching pinned(8, no_node);
  pinned[0] = names[3];
  pinned[1] = names[2];
  const ExactCopy mirrored = expect_copy_found(ring_of(8), names, pinned);
  for (Node node = 0; node < 8; ++node) EXPECT_EQ(mirrored.partners[node], names[(11 - node) % 8]);
  pinned[1] = names[5];
  EXPECT_FALSE(find_exact_copy(
      {.a = ring_of(8).links(), .b = ring_of(8).renamed(names).links(), .pinned = pinned}));

  const std::vector<std::uint64_t> first{7, 8, 9};
  const std::vector<std::uint64_t> second{9, 7, 8};
  const auto labelled = find_exact_copy({.a = ring_of(3).links(), .b = ring_of(3).links()},
                                        {.labels_a = first, .labels_b = second});
  EXPECT_EQ(labelled.value_or(ExactCopy{}).partners, (Matching{1, 2, 0}));
}

TEST(ExactCopy, AgreesWithBruteForceOnSmallGraphs) {
  Random random(6);
  int copies = 0;
  for (int trial = 0; trial < 400; ++trial) {
    const Node size = 1 + random.below(5);
    const int arcs = random.below(5);
    const auto draw = [&] {
      ArcMap graph{size};
      for (int k = 0; k < arcs; ++k) {
        graph.arcs[{random.below(size), random.below(size)}] = random.below(8) == 0 ? -2 : 1;
      }
      return graph;
    };
    const ArcMap a = draw();
    const ArcMap b = trial % 2 == 0 ? draw() : a.renamed(shuffled_names(size, trial));
    int isomorphisms = 0;
    Matching names(size);
    std::iota(names.begin(), names.end(), 0);
    const auto copy = find_exact_copy({.a = a.links(), .b = b.links()});
    int agreeing = 0;
    do {
      if (a.renamed(names).arcs != b.arcs) continue;
      ++isomorphisms;
      agreeing += copy && copy->partners[0] == names[0] ? 1 : 0;
    } while (std::ranges::next_permutation(names).found);
    EXPECT_EQ(copy.has_value(), isomorphisms > 0);
    if (!copy) continue;
    ++copies;
    EXPECT_EQ(agreeing * copy->class_size[copy->partners[0]], isomorphisms);
  }
  EXPECT_GT(copies, 200);
}

}  // namespace
}  // namespace fovea::matching
