// Pairs on which one chain near one answer is far too sure.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <set>
#include <sstream>

#include "core/random.hpp"
#include "io/sample_file.hpp"
#include "matching/match_cases.hpp"
#include "matching/refine_fixtures.hpp"
#include "matching/start/search.hpp"
#include "matching/symmetry/score_difference.hpp"

namespace fovea::matching::cases {
namespace {

using samples::graph_from;

GraphPair copies_of_edges(const std::ostringstream& edges, PairOptions options) {
  const NamedGraph parent = graph_from(edges.str());
  options.parent = &parent.graph;
  return generate_pair(MPI_COMM_WORLD, options);
}

/// Equal sectors of a graph with hubs, joined so that turning them is a symmetry.
struct Sectors {
  Node count = 2;
  Node size = 0;
  Node links = 3;
  Node first = 0;

  void write(std::ostream& edges) const {
    Random random(first + size);
    for (Node node = 1; node < size; ++node) {
      for (Node link = 0; link < links; ++link) {
        const auto other = static_cast<Node>(node * std::pow(random.uniform(), 2));
        const Node across = random.below(5) == 0 ? 1 + (node + link) % std::max(1, count - 1) : 0;
        for (Node sector = 0; sector < count; ++sector) {
          edges << first + sector * size + node << ' '
                << first + (sector + across) % count * size + other << '\n';
        }
      }
    }
  }
};

/// A graph with hubs and its mirror image, joined.
GraphPair mirrored_pair(Node half, Node links, const PairOptions& options) {
  std::ostringstream edges;
  Sectors{.size = half, .links = links}.write(edges);
  return copies_of_edges(edges, options);
}

GraphPair ring_pair(std::uint64_t key, double noise) {
  constexpr Node nodes = 200;
  Random random(key);
  std::ostringstream edges;
  for (Node node = 0; node < nodes; ++node) {
    for (Node step = 1; step <= 4; ++step) {
      const Node far = random.below(20) == 0 ? 5 + random.below(nodes - 9) : step;
      edges << node << ' ' << (node + far) % nodes << '\n';
    }
  }
  return copies_of_edges(edges, {.noise = noise, .seed = key});
}

/// The rows at 0.95 or more, and how many of them are wrong.
std::pair<int, int> sure_and_wrong(const GraphPair& pair, const MatchResult& result) {
  std::array<int, 2> counts{};
  for (std::size_t row = 0; row < pair.truth.size(); ++row) {
    if (result.confidence[row] < 0.95F) continue;
    ++counts[0];
    counts[1] += result.partners[row] == pair.truth[row] ? 0 : 1;
  }
  all_reduce(MPI_COMM_WORLD, std::span(counts), MPI_SUM);
  return {counts[0], counts[1]};
}

double best_solution_right(const GraphPair& pair, const MatchResult& result) {
  double best = share_right(pair, result);
  for (const Rival& rival : result.rivals) {
    best = std::max(best, share_right(pair, {.partners = rival.partners}));
  }
  return best;
}

TEST(ScoreDifference, IsTheLeadOverItsScatter) {
  ScoreDifference difference;
  for (const double rival : {-4.0, 2.0, -4.0, 2.0}) difference.add(0, rival);
  EXPECT_DOUBLE_EQ(difference.lag(/*search_error=*/0), 4 / std::sqrt(2 * 4 * 9.0));
  EXPECT_DOUBLE_EQ(difference.lag(/*search_error=*/0, /*most_variance=*/4), 2);
  EXPECT_DOUBLE_EQ(ScoreDifference::odds(ScoreDifference::tolerated_lag), 0.5);
}

TEST(Rivals, ANoisyGridHasEightSolutionsOfWhichOneIsTrue) {
  const GraphPair pair =
      generate_pair(MPI_COMM_WORLD, {.model = GraphModel::grid, .nodes = 400, .noise = 0.03});
  const MatchResult result = solved(pair, {.solutions = 20});
  EXPECT_EQ(result.rivals.size(), 7);
  EXPECT_NEAR(mean_confidence(pair, result), 1.0 / 8, 0.03);
  EXPECT_GT(best_solution_right(pair, result), 0.97);
  EXPECT_FALSE(result.unrelated);
}

TEST(Rivals, TheUnionOfTwoNoisyGridsHasAllTheirSymmetries) {
  using namespace refining;
  constexpr Node side = 24;
  Adjacency grid = no_arcs(side * side);
  for (Node node = 0; node < side * side; ++node) {
    if (node % side > 0) add_edge(grid, node, node - 1);
    if (node >= side) add_edge(grid, node, node - side);
  }
  Random random(1);
  Matching same(side * side);
  std::iota(same.begin(), same.end(), 0);
  const LocalProblem problem = problem_of(noisy_copy(grid, same, 0.1, false, random),
                                          noisy_copy(grid, same, 0.1, false, random));
  const std::vector<Matching> images = images_under_symmetry(problem, same, {});
  for (int symmetry = 1; symmetry < 8; ++symmetry) {
    Matching wanted;
    for (const Node node : same) {
      const Node x = (symmetry & 1) != 0 ? side - 1 - node % side : node % side;
      const Node y = (symmetry & 2) != 0 ? side - 1 - node / side : node / side;
      wanted.push_back((symmetry & 4) != 0 ? x * side + y : y * side + x);
    }
    const auto is_wanted = [&](const Matching& image) {
      return refining::share_right(image, wanted) > 0.9;
    };
    EXPECT_TRUE(std::ranges::any_of(images, is_wanted)) << symmetry;
  }
}

TEST(Rivals, SixLikeSectorsLeaveNoRowSure) {
  std::ostringstream edges;
  Sectors{.count = 6, .size = 200, .links = 4}.write(edges);
  for (std::uint64_t seed = 1; seed <= 2; ++seed) {
    const GraphPair pair = copies_of_edges(edges, {.noise = 0.05, .seed = seed});
    const MatchResult result = solved(pair, {.effort = Effort::fast});
    EXPECT_EQ(sure_and_wrong(pair, result).first, 0);
    EXPECT_NEAR(mean_confidence(pair, result), 1.0 / 6, 0.1);
  }
}

TEST(Rivals, EachComponentHasAMirrorImageOfItsOwn) {
  std::ostringstream edges;
  for (Node first = 0; first < 1200; first += 100) Sectors{.size = 30, .first = first}.write(edges);
  const GraphPair pair = copies_of_edges(edges, {.noise = 0.05});
  const MatchResult result = solved(pair, {.top = 2});
  EXPECT_TRUE(is_one_to_one(MPI_COMM_WORLD, result));
  EXPECT_LE(sure_and_wrong(pair, result).first, pair.a.nodes() / 100);
  EXPECT_NEAR(mean_confidence(pair, result), 0.5, 0.06);
  const auto is_true = [&](const Alternative& one) { return one.column == pair.truth[one.row]; };
  const std::int64_t offered = std::ranges::count_if(result.alternatives, is_true);
  EXPECT_GT(share_right(pair, result) + 1.0 * all_sum(MPI_COMM_WORLD, offered) / pair.a.nodes(),
            0.95);
}

TEST(Rivals, OnlyThePartThatHasASymmetryIsInDoubt) {
  constexpr Node body = 600;
  constexpr Node wing = 100;
  std::ostringstream edges;
  Sectors{.count = 1, .size = body}.write(edges);
  Sectors{.size = wing, .first = body}.write(edges);
  for (Node node = 0; node < wing; node += 20)
    edges << node << ' ' << body + node << '\n' << node << ' ' << body + wing + node << '\n';
  const GraphPair pair = copies_of_edges(edges, {.noise = 0.05});
  const auto [sure, wrong] = sure_and_wrong(pair, solved(pair, {}));
  EXPECT_NEAR(sure, body, body / 20.0);
  EXPECT_LE(wrong, 2);
}

TEST(Rivals, TypesDecideBetweenMirrorImagesOnlyIfTheyDiffer) {
  std::stringstream plain;
  Sectors{.size = 400, .links = 4}.write(plain);
  for (const bool are_mirrored : {true, false}) {
    Random random(1);
    std::array<std::string, 2> copies{"source target type\n", "source target type\n"};
    std::istringstream lines(plain.str());
    int type = 0;
    int count = 0;
    for (std::string line; std::getline(lines, line); ++count) {
      if (!are_mirrored || count % 2 == 0) type = random.below(1 + random.below(12));
      for (std::string& copy : copies) {
        if (random.below(5) != 0) copy += fmt::format("{} t{}\n", line, type);
      }
    }
    const NamedGraph a = graph_from(copies[0], {.salt = 0});
    const NamedGraph b = graph_from(copies[1], {.salt = 1});
    fovea::Run run(MPI_COMM_WORLD);
    const MatchResult result = match(a.graph, b.graph, {}, {}, run);
    const double sum = std::reduce(result.confidence.begin(), result.confidence.end(), 0.0);
    EXPECT_NEAR(all_sum(MPI_COMM_WORLD, sum) / a.graph.nodes(), are_mirrored ? 0.5 : 1, 0.1);
  }
}

TEST(Rivals, RareAgreementRaisesTheOddsOfAMistake) {
  std::array confidence{0.4F, 0.99F, 0.6F};
  discount_coincidence(/*agreed=*/0.05, /*own=*/0.5, confidence);
  EXPECT_EQ(confidence[0], 0.4F);
  EXPECT_NEAR(confidence[1], 99.0 / (99 + 10), 1e-3);
  EXPECT_EQ(confidence[2], 0.5F);
}

TEST(Rivals, ALooseFitOffersItsMirrorImage) {
  const GraphPair pair = mirrored_pair(60, 10, {.noise = 0.3});
  for (const Effort effort : {Effort::fast, Effort::normal}) {
    const MatchResult result = solved(pair, {.effort = effort, .solutions = 2});
    EXPECT_EQ(result.solution_probabilities.size(), 2);
    EXPECT_NEAR(mean_confidence(pair, result), 0.5, 0.1);
    EXPECT_GT(best_solution_right(pair, result), 0.9);
  }
}

TEST(Rivals, AMirrorImageIsOfferedAndOneSeedDecides) {
  const GraphPair pair = mirrored_pair(100, 5, {.noise = 0.15});
  const MatchResult result = solved(pair, {.solutions = 2});
  EXPECT_EQ(result.solution_probabilities.size(), 2);
  EXPECT_NEAR(mean_confidence(pair, result), 0.5, 0.1);
  EXPECT_GT(best_solution_right(pair, result), 0.9);
  EXPECT_NE(result.deciding_node, no_node);

  std::vector<Node> seeds(pair.truth.size(), no_node);
  if (pair.a.rows.owns(result.deciding_node)) {
    const Node row = result.deciding_node - pair.a.rows.first();
    seeds[row] = pair.truth[row];
  }
  const MatchResult decided = solved(pair, {}, {.seeds = seeds});
  EXPECT_GT(share_right(pair, decided), 0.9);
  EXPECT_GT(mean_confidence(pair, decided), 0.85);
}

TEST(Rivals, ShareTheConfidenceOfAPairThatIsRefinedByRegions) {
  const GraphPair pair = mirrored_pair(300, 4, {});
  const MatchResult result = solved_by_regions(pair, {.solutions = 2});
  EXPECT_NEAR(mean_confidence(pair, result), 0.5, 0.05);
  EXPECT_GT(best_solution_right(pair, result), 0.95);
}

TEST(Rivals, APairWithOneClearAnswerHasNone) {
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, {.nodes = 300});
  const MatchResult result = solved(pair, {.solutions = 3});
  EXPECT_TRUE(result.rivals.empty());
  EXPECT_TRUE(result.solution_probabilities.empty());
  EXPECT_GT(mean_confidence(pair, result), 0.95);
}

TEST(Relatedness, RingsThatShareOnlyTheirModelAreUnrelated) {
  GraphPair pair = ring_pair(1, 0);
  pair.b = ring_pair(2, 0).b;
  const MatchResult result = solved(pair, {});
  EXPECT_TRUE(result.unrelated);
  EXPECT_LT(mean_confidence(pair, result), 0.05);
  EXPECT_EQ(sure_and_wrong(pair, result).first, 0);
}

TEST(Replicas, MakeTheSureRowsOfAForestRight) {
  Random random(1);
  std::ostringstream edges;
  for (Node first = 0, size = 0; first < 800; first += size) {
    size = 5 + random.below(26);
    for (Node child = 1; child < size; ++child) {
      edges << first + child << ' ' << first + random.below(child) << '\n';
    }
  }
  const GraphPair pair = copies_of_edges(edges, {.noise = 0.05});
  const MatchResult result = solved(pair, {});
  const auto [sure, wrong] = sure_and_wrong(pair, result);
  EXPECT_GT(sure, 80);
  EXPECT_LE(wrong, sure / 20);
}

TEST(Confidence, SparseGraphsThatLoseManyEdgesAreNotTooSure) {
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, {.nodes = 2000, .degree = 5, .noise = 0.3});
  MatchResult result = solved(pair, {});
  for (std::size_t row = 0; row < pair.truth.size(); ++row) {
    if (pair.truth[row] == no_node) result.confidence[row] = 0;
  }
  EXPECT_NEAR(mean_confidence(pair, result), share_right(pair, result), 0.04);
}

TEST(Confidence, SmallComponentsThatNoiseHasMadeAlikeAreNotSure) {
  const GraphPair pair =
      generate_pair(MPI_COMM_WORLD, {.model = GraphModel::components, .nodes = 600, .noise = 0.1});
  EXPECT_EQ(sure_and_wrong(pair, solved(pair, {})).second, 0);
}

TEST(Confidence, TheAuthorsOfOnePaperAreNotToldApartByTheirLosses) {
  constexpr Node leaders = 150;
  Random random(3);
  std::ostringstream edges;
  Node next = leaders;
  for (Node leader = 1; leader < leaders; ++leader) {
    std::vector<Node> authors{leader, random.below(leader)};
    for (int link = 0; link < 3; ++link) edges << leader << ' ' << random.below(leader) << '\n';
    for (int count = 2 + random.below(3); count > 0; --count) authors.push_back(next++);
    for (const Node one : authors) {
      for (const Node other : authors) {
        if (one < other) edges << one << ' ' << other << '\n';
      }
    }
  }
  const GraphPair pair = copies_of_edges(edges, {.noise = 0.15});
  for (const MatchResult& result :
       {solved(pair, {}), solved_by_regions(pair, {.effort = Effort::fast})}) {
    const auto [sure, wrong] = sure_and_wrong(pair, result);
    EXPECT_GT(sure, leaders / 2);
    EXPECT_LE(wrong, sure / 20);
    EXPECT_NEAR(mean_confidence(pair, result), share_right(pair, result), 0.05);
  }
}

TEST(Confidence, CopiedComponentsStaySureWhereGrowthReachesFewOthers) {
  std::ostringstream edges;
  for (Node first = 0; first < 90'000; first += 50)
    Sectors{.count = 1, .size = 50, .first = first}.write(edges);
  const GraphPair pair = copies_of_edges(edges, {.noise = 0.005});
  const MatchResult result = solved(pair, {.effort = Effort::fast});
  const auto [sure, wrong] = sure_and_wrong(pair, result);
  EXPECT_FALSE(result.unrelated);
  EXPECT_GT(sure, pair.a.nodes() / 5);
  EXPECT_LE(wrong, sure / 20);
}

TEST(Ignition, HubsOfLikeDegreeAreFoundByTheLeavesThatTheyShare) {
  constexpr Node hubs = 25;
  constexpr Node leaves = 3000;
  Random random(4);
  std::ostringstream edges;
  std::set<std::set<Node>> distinct;
  for (Node leaf = hubs; leaf < hubs + leaves; ++leaf) {
    std::set<Node> own;
    while (own.size() < 3) own.insert(random.below(hubs));
    for (const Node hub : own) edges << leaf << ' ' << hub << '\n';
    distinct.insert(own);
  }
  const GraphPair pair = copies_of_edges(edges, {.noise = 0.01});
  const MatchResult result = solved(pair, {});
  // Of the leaves that have the same hubs, one is right on average.
  EXPECT_NEAR(share_right(pair, result), 1.0 * distinct.size() / leaves, 0.05);
  EXPECT_NEAR(mean_confidence(pair, result), share_right(pair, result), 0.05);
}

TEST(Regions, ListMoreCandidatesThanGrowthStores) {
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, {.nodes = 2000, .degree = 2, .noise = 0.01});
  constexpr int top = 6;
  const MatchResult result = solved_by_regions(pair, {.top = top});
  std::vector<int> listed(pair.truth.size(), 1);
  for (const Alternative& one : result.alternatives) ++listed[one.row];
  int crowded = 0;
  for (std::size_t row = 0; row < listed.size(); ++row) {
    if (result.confidence[row] < 0.05F || result.confidence[row] > 1.0F / top) continue;
    crowded += listed[row] == top ? 1 : -9;
  }
  EXPECT_GT(all_sum(MPI_COMM_WORLD, crowded), 0);
}

TEST(Replicas, DoNotDependOnTheRankCount) {
  const PairOptions shape{.model = GraphModel::tree, .nodes = 200};
  const MatchResult alone = solved(generate_pair(MPI_COMM_SELF, shape), {});
  const MatchResult spread = solved(generate_pair(MPI_COMM_WORLD, shape), {});
  EXPECT_EQ(all_gather(MPI_COMM_WORLD, spread.partners), alone.partners);
  EXPECT_EQ(all_gather(MPI_COMM_WORLD, spread.confidence), alone.confidence);
}

TEST(Weights, PlacePartOfAPointSet) {
  Random random(5);
  std::vector<std::pair<double, double>> points(20);
  for (auto& [x, y] : points) std::tie(x, y) = std::pair{random.uniform(), random.uniform()};
  std::ranges::sort(points);
  const auto distances = [&](Node count, std::uint64_t salt) {
    std::ostringstream edges;
    for (Node i = 0; i < count; ++i) {
      for (Node j = 0; j < i; ++j) {
        edges << 'p' << i << " p" << j << ' '
              << std::hypot(points[i].first - points[j].first, points[i].second - points[j].second)
              << '\n';
      }
    }
    return graph_from(edges.str(), {.salt = salt});
  };
  const NamedGraph a = distances(10, 0);
  const NamedGraph b = distances(20, 1);
  std::vector<Node> rows(a.graph.rows.owned());
  std::iota(rows.begin(), rows.end(), a.graph.rows.first());
  fovea::Run run(MPI_COMM_WORLD);
  EXPECT_EQ(match(a.graph, b.graph, {}, {}, run).partners, b.names.find(a.names.names_of(rows)));
}

TEST(Weights, ThatSayNothingDoNoHarm) {
  GraphPair pair = generate_pair(MPI_COMM_WORLD, {.nodes = 3000, .weighted = true});
  for (const bool is_constant : {false, true}) {
    for (Node row = 0; row < pair.b.rows.owned(); ++row) {
      for (auto entry = pair.b.offsets[row]; entry < pair.b.offsets[row + 1]; ++entry) {
        const auto [low, high] = std::minmax({pair.b.rows.first() + row, pair.b.neighbours[entry]});
        pair.b.weights[entry] = is_constant ? 1 : std::exp(Random(keyed_bits(low, high)).normal());
      }
    }
    EXPECT_GT(share_right(pair, solved(pair, {.effort = Effort::fast})), 0.98) << is_constant;
  }
}

TEST(TimeLimit, ARunIsFinishedOrSaysThatItWasCut) {
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, {.model = GraphModel::mesh, .nodes = 2500});
  for (const double seconds : {0.0, 0.3}) {
    fovea::Run run(MPI_COMM_WORLD, {.time_limit = seconds});
    const MatchResult result = match(pair.a, pair.b, {}, {}, run);
    EXPECT_NE(result.converged, run.timed_out());
    EXPECT_TRUE(run.timed_out() || share_right(pair, result) > 0.98);
    EXPECT_TRUE(is_one_to_one(MPI_COMM_WORLD, result));
  }
}

}  // namespace
}  // namespace fovea::matching::cases
