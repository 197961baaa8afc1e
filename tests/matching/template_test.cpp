#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "core/random.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/graph_assembly.hpp"
#include "fovea/matching/match.hpp"

namespace fovea::matching {
namespace {

using Images = std::vector<Node>;

/// A graph as a set of arcs, for brute force. An undirected edge is there both ways round.
struct Motif {
  Node nodes = 0;
  bool directed = false;
  int types = 1;
  std::set<std::tuple<Node, Node, int>> arcs{};
  std::vector<int> labels{};

  void join(Node from, Node to, int type = 0) {
    arcs.emplace(from, to, type);
    if (!directed) arcs.emplace(to, from, type);
  }

  [[nodiscard]] Graph graph() const {
    EdgeList list;
    for (int type = 0; type < types && types > 1; ++type)
      list.type_names.push_back(std::to_string(type));
    for (const auto& [from, to, type] : arcs) {
      if (rank_of(MPI_COMM_WORLD) != 0 || (!directed && from > to)) continue;
      list.edges.push_back({from, to});
      if (types > 1) list.types.push_back(type);
    }
    return assemble_graph(MPI_COMM_WORLD, nodes, std::move(list),
                          {.directed = directed, .block = 1});
  }

  [[nodiscard]] Attributes attributes(const Graph& graph) const {
    Attributes owned;
    for (Node row = 0; row < graph.rows.owned() && !labels.empty(); ++row) {
      owned.classes.push_back("label = " + std::to_string(labels[graph.rows.first() + row]));
    }
    return owned;
  }
};

Motif motif_grid(Node side) {
  Motif grid{side * side};
  for (Node node = 0; node < grid.nodes; ++node) {
    if (node % side > 0) grid.join(node, node - 1);
    if (node >= side) grid.join(node, node - side);
  }
  return grid;
}

Motif motif_path(Node nodes, bool is_closed) {
  Motif path{nodes};
  for (Node node = is_closed ? 0 : 1; node < nodes; ++node)
    path.join(node, (node + nodes - 1) % nodes);
  return path;
}

/// The bits of `kind` ask for direction, types, labels and loops.
Motif random_motif(Node nodes, double density, int kind, Random& random) {
  Motif motif{nodes, (kind & 1) != 0, (kind & 2) != 0 ? 2 : 1};
  for (Node from = 0; from < nodes; ++from) {
    if ((kind & 4) != 0) motif.labels.push_back(from % 2);
    for (Node to = motif.directed ? 0 : from; to < nodes; ++to) {
      for (int type = 0; type < motif.types && (from != to || (kind & 8) != 0); ++type) {
        if (random.uniform() < density) motif.join(from, to, type);
      }
    }
  }
  return motif;
}

/// The edges that an image lacks, and if `induced` those that it adds.
int misfit_by_definition(const Motif& small, const Motif& large, const Images& images,
                         bool induced) {
  int misfit = 0;
  for (Node from = 0; from < small.nodes; ++from) {
    for (Node to = small.directed ? 0 : from; to < small.nodes; ++to) {
      for (int type = 0; type < small.types; ++type) {
        const bool is_wanted = small.arcs.contains({from, to, type});
        if (is_wanted || induced)
          misfit += is_wanted != large.arcs.contains({images[from], images[to], type}) ? 1 : 0;
      }
    }
  }
  return misfit;
}

/// Every way to place the template that keeps its labels, by its misfit.
std::map<int, std::set<Images>> placements(const Motif& small, const Motif& large, bool induced) {
  std::map<int, std::set<Images>> found;
  Images columns(large.nodes);
  std::iota(columns.begin(), columns.end(), 0);
  do {
    const Images images(columns.begin(), columns.begin() + small.nodes);
    const auto label = [&](Node column) { return large.labels[column]; };
    if (small.labels.empty() || std::ranges::equal(small.labels, images, {}, {}, label)) {
      found[misfit_by_definition(small, large, images, induced)].insert(images);
    }
    std::reverse(columns.begin() + small.nodes, columns.end());
  } while (std::ranges::next_permutation(columns).found);
  return found;
}

struct Sought {
  MatchResult result;
  std::vector<Images> fits;  ///< The answer first.
  std::vector<float> confidence;
};

Sought seek(const Motif& small, const Motif& large, const MatchOptions& options,
            const RunOptions& running = {}, const Images& seeds = {}) {
  const Graph a = small.graph();
  const Graph b = large.graph();
  Knowledge knowledge{.attributes_a = small.attributes(a), .attributes_b = large.attributes(b)};
  if (!seeds.empty())
    knowledge.seeds.assign(seeds.begin() + a.rows.first(),
                           seeds.begin() + a.rows.first() + a.rows.owned());
  Run run(MPI_COMM_WORLD, running);
  Sought sought{match(a, b, knowledge, options, run)};
  sought.confidence = all_gather(a.comm, sought.result.confidence);
  const Images first = all_gather(a.comm, sought.result.partners);
  if (first[0] != no_node) sought.fits.push_back(first);
  for (const Rival& rival : sought.result.rivals)
    sought.fits.push_back(all_gather(a.comm, rival.partners));
  return sought;
}

TemplateFit fit_of(const Sought& sought) {
  return sought.result.fit.value_or(TemplateFit{.other_labels = -1});
}

/// The nodes that a random walk meets, with the edges among them; `planted` gets their columns.
Motif cut_by_walk(const Motif& large, Node nodes, Random& random, Images& planted) {
  for (Node at = random.below(large.nodes); std::ssize(planted) < nodes;) {
    if (std::ranges::count(planted, at) == 0) planted.push_back(at);
    const auto first = large.arcs.lower_bound({at, 0, 0});
    const auto degree = std::distance(first, large.arcs.lower_bound({at + 1, 0, 0}));
    at = std::get<1>(*std::next(first, random.below(degree)));
  }
  Motif small{nodes};
  for (Node from = 0; from < nodes; ++from) {
    small.labels.push_back(large.labels[planted[from]]);
    for (Node to = 0; to < from; ++to) {
      if (large.arcs.contains({planted[from], planted[to], 0})) small.join(from, to);
    }
  }
  return small;
}

/// A ring with short chords, so that every part of it is rich in cycles.
Motif labelled_ring(Node nodes, Random& random) {
  Motif ring = motif_path(nodes, true);
  for (Node node = 0; node < nodes; ++node) {
    ring.labels.push_back(random.below(6));
    for (int chord = 0; chord < 3; ++chord) ring.join(node, (node + 2 + random.below(12)) % nodes);
  }
  return ring;
}

TEST(Template, ListsWhatBruteForceDoesForEveryKind) {
  int with_fits = 0;
  for (int draw = 0; draw < 192; ++draw) {
    SCOPED_TRACE(draw);
    Random random(draw);
    const bool induced = (draw & 16) != 0;
    const Node nodes = 2 + random.below(induced ? 3 : 4);
    const Motif small = random_motif(nodes, random.uniform(0.1, 0.5), draw, random);
    const Motif large =
        random_motif(5 + random.below(3), random.uniform(0.2, induced ? 0.5 : 0.9), draw, random);
    const std::set<Images> expected = placements(small, large, induced)[0];
    const Sought sought = seek(small, large, {.solutions = all_solutions, .induced = induced});
    EXPECT_EQ(std::set(sought.fits.begin(), sought.fits.end()), expected);
    EXPECT_EQ(sought.fits.size(), expected.size());
    EXPECT_TRUE(fit_of(sought).is_complete);
    if (expected.empty() || sought.fits.empty()) continue;
    ++with_fits;
    for (Node node = 0; node < nodes; ++node) {
      const auto agreeing = std::ranges::count(expected, sought.fits[0][node],
                                               [&](const Images& fit) { return fit[node]; });
      EXPECT_NEAR(sought.confidence[node], static_cast<double>(agreeing) / expected.size(), 1e-6);
    }
  }
  EXPECT_GT(with_fits, 64);
}

TEST(Template, FindsAndProvesTheLeastMisfitOfBruteForce) {
  int inexact = 0;
  for (int draw = 0; draw < 64; ++draw) {
    SCOPED_TRACE(draw);
    Random random(draw);
    const bool induced = (draw & 16) != 0;
    const Motif small = random_motif(4 + draw / 32, 0.7, draw, random);
    const Motif large = random_motif(7, 0.3, draw, random);
    const int least = placements(small, large, induced).begin()->first;
    const Sought sought = seek(small, large, {.induced = induced});
    const TemplateFit fit = fit_of(sought);
    EXPECT_EQ(misfit_by_definition(small, large, sought.fits.at(0), induced), least);
    EXPECT_EQ(std::ssize(fit.missing_edges) + fit.added_edges, least);
    EXPECT_TRUE(fit.is_complete);
    for (const TypedEdge& edge : fit.missing_edges) {
      const int type = edge.type == "1" ? 1 : 0;
      EXPECT_TRUE(small.arcs.contains({edge.from, edge.to, type}));
      EXPECT_FALSE(large.arcs.contains({sought.fits[0][edge.from], sought.fits[0][edge.to], type}));
    }
    inexact += least > 0 ? 1 : 0;
  }
  EXPECT_GT(inexact, 50);
}

TEST(Template, CountsTheSquaresOfAGrid) {
  const Sought all = seek(motif_path(4, true), motif_grid(5), {.solutions = all_solutions});
  EXPECT_EQ(std::set(all.fits.begin(), all.fits.end()).size(), 128);
  const Sought some = seek(motif_path(4, true), motif_grid(5), {.solutions = 5});
  EXPECT_EQ(std::set(some.fits.begin(), some.fits.end()).size(), 5);
  EXPECT_EQ(fit_of(some).fits, 128);
  EXPECT_FALSE(fit_of(some).is_complete);
  // A corner lies on one square, which can be walked in two ways.
  EXPECT_EQ(seek(motif_path(4, true), motif_grid(5), {.solutions = all_solutions}, {},
                 {0, no_node, no_node, no_node})
                .fits.size(),
            2);
}

TEST(Template, StreamsMoreFitsThanARoundHolds) {
  // From the middle of a large grid there are 5916 self-avoiding walks of 8 steps (OEIS A001411).
  Images seeds(9, no_node);
  seeds[0] = 8 * 17 + 8;
  std::set<Images> distinct;
  int rounds = 0;
  const auto take = [&](std::span<const Node> mine, std::span<const float> /*confidence*/) {
    const Images fits = all_gather(MPI_COMM_WORLD, mine);
    for (auto fit = fits.begin(); fit != fits.end(); fit += 9) distinct.emplace(fit, fit + 9);
    ++rounds;
  };
  const Sought sought = seek(motif_path(9, false), motif_grid(17),
                             {.solutions = all_solutions, .on_fits = take}, {}, seeds);
  EXPECT_EQ(distinct.size(), 5916);
  EXPECT_EQ(fit_of(sought).listed, 5916);
  EXPECT_GT(rounds, 1);
}

TEST(Template, AnEndlessListStopsAtTheTimeLimitAndSaysSo) {
  const MatchOptions options{.solutions = all_solutions, .on_fits = [](auto, auto) {}};
  const Sought sought = seek(motif_path(60, false), motif_grid(30), options, {.time_limit = 0.5});
  EXPECT_FALSE(fit_of(sought).is_complete);
  EXPECT_FALSE(sought.result.converged);
}

TEST(Template, IsUnsureAmongTooManyFitsToCount) {
  const Sought sought = seek(motif_path(30, false), motif_grid(30), {});
  EXPECT_TRUE(fit_of(sought).is_exact);
  EXPECT_LT(std::ranges::max(sought.confidence), 0.02);
}

TEST(Template, AFitThatIsExactByChanceIsSureOnlyOfWhatLabelsDecide) {
  // The true place of node 1 may be any node of its label that has lost its edge to node 0.
  Motif small = motif_path(30, false);
  Motif large = motif_grid(30);
  small.labels.assign(small.nodes, 0);
  large.labels.assign(large.nodes, 0);
  small.labels[0] = large.labels[465] = 1;
  small.labels[1] = large.labels[466] = large.labels[100] = 2;
  const Sought sought = seek(small, large, {});
  EXPECT_EQ(sought.fits.at(0)[1], 466);
  EXPECT_GT(sought.confidence[0], 0.95);
  EXPECT_LT(sought.confidence[1], 0.9);
}

TEST(Template, FitsAreUnsureIfChanceCouldHaveMadeThem) {
  Motif small = motif_path(8, false);
  Motif large = motif_grid(16);
  const MatchOptions counting{.solutions = all_solutions, .on_fits = [](auto, auto) {}};
  auto by_chance = static_cast<double>(fit_of(seek(small, large, counting)).fits.value_or(0));
  Random random(3);
  for (Node node = 0; node < large.nodes; ++node) large.labels.push_back(random.below(4));
  small.labels.assign(large.labels.begin(), large.labels.begin() + small.nodes);
  for (const auto label : small.labels) {
    by_chance *= static_cast<double>(std::ranges::count(large.labels, label)) / large.nodes;
  }
  const Sought listed = seek(small, large, {.solutions = all_solutions});
  const auto fits = static_cast<double>(listed.fits.size());
  EXPECT_GT(by_chance, fits / 5);
  EXPECT_NEAR(seek(small, large, {}).confidence[4] / listed.confidence[4],
              fits / (fits + by_chance), 0.05);
}

TEST(Template, FindsACutOutPartEvenAfterEdgesAreLost) {
  Random random(1);
  Motif large = labelled_ring(2000, random);
  Images planted;
  const Motif small = cut_by_walk(large, 40, random, planted);
  const Sought exact = seek(small, large, {});
  EXPECT_EQ(misfit_by_definition(small, large, exact.fits.at(0), false), 0);
  for (Node node = 0; node < small.nodes; ++node) {
    EXPECT_TRUE(exact.confidence[node] < 0.9 || exact.fits[0][node] == planted[node]);
  }
  std::erase_if(large.arcs, [](const auto& arc) {
    return mix(std::get<0>(arc) * std::get<1>(arc) + std::get<0>(arc) + std::get<1>(arc)) % 10 == 0;
  });
  const int lost = misfit_by_definition(small, large, planted, false);
  EXPECT_GT(lost, 3);
  EXPECT_LE(misfit_by_definition(small, large,
                                 seek(small, large, {.effort = Effort::fast}).fits.at(0), false),
            lost);
}

TEST(Template, NamesAClassThatIsTooSmall) {
  Motif small = motif_path(3, false);
  Motif large = motif_grid(3);
  small.labels = {0, 7, 7};
  large.labels = {0, 0, 0, 0, 7, 0, 0, 0, 0};
  EXPECT_THAT([&] { return seek(small, large, {}); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("label = 7")));
  small.labels = {0, 7, 0};
  EXPECT_THAT(
      [&] {
        return seek(small, large, {}, {}, {4, no_node, no_node});
      },
      testing::ThrowsMessage<InputError>(testing::HasSubstr("the seeds pair")));
}

}  // namespace
}  // namespace fovea::matching
