#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "energy/problems.hpp"
#include "fovea/core/error.hpp"

namespace fovea {
namespace {

constexpr Node chain_length = 200;

/// Quartic springs and sites, whose curvature has no bound, and is 0 at the start.
struct QuarticChain {
  Node first = 0;
  double load = 0;
  Node faulty = no_node;  ///< Its slope is a hundredth off.

  static double pair(double a, double b, double /*weight*/) { return std::pow(a - b, 4) / 4; }
  static double pair_slope(double a, double b, double /*weight*/) { return std::pow(a - b, 3); }
  [[nodiscard]] double pull(Node row) const { return (first + row) % 2 == 0 ? load : -load; }
  [[nodiscard]] double site(Node row, double v) const { return std::pow(v, 4) / 4 - pull(row) * v; }
  [[nodiscard]] double site_slope(Node row, double v) const {
    return (std::pow(v, 3) - pull(row)) * (first + row == faulty ? 1.01 : 1);
  }
};

struct ForgetfulChain : QuarticChain {
  static double pair_slope(double a, double b, double /*weight*/) { return std::pow(a - b, 3) / 4; }
};

template <class Terms>
Relaxed relax_ring(MPI_Comm comm, Terms terms, const Observer& observe = {}) {
  EdgeList links;
  for (Node i = rank_of(comm); i < chain_length; i += size_of(comm)) {
    links.edges.push_back({i, (i + 1) % chain_length});
  }
  const Layout layout{.block = block_for(chain_length)};
  const Graph ring = assemble_graph(comm, chain_length, std::move(links), {.block = layout.block});
  terms.first = ring.rows.first();
  Run run(comm);
  return relax(SumOfTerms(ring, terms), layout, {},
               {.observe = observe, .neuron = Neuron(NeuronKind::linear)}, run);
}

TEST(OwnEnergy, NeedsNoBoundOnItsCurvature) {
  // With v = a and -a in turn, a neuron rests where 2 (2a)^3 + a^3 + a = load.
  for (const double a : {0.1, 3.0, 100.0}) {
    const QuarticChain terms{.load = 17 * a * a * a + a};
    double last = 0;
    const Relaxed rest = relax_ring(MPI_COMM_WORLD, terms, [&](const Snapshot& now) {
      EXPECT_LE(now.energy(), last + 1e-12 * std::abs(last));
      last = now.energy();
    });
    EXPECT_TRUE(rest.converged);
    for (const double v : rest.values) EXPECT_NEAR(std::abs(v), a, 1e-6);
    EXPECT_EQ(rest.energy, relax_ring(MPI_COMM_SELF, terms).energy);
  }
}

TEST(OwnEnergy, AWrongSlopeIsCaughtAndNamed) {
  const auto faulty_site = [] { relax_ring(MPI_COMM_WORLD, QuarticChain{0, 1, 137}); };
  EXPECT_THAT(faulty_site, testing::ThrowsMessage<InputError>(testing::HasSubstr("neuron 137,")));
  EXPECT_THROW(relax_ring(MPI_COMM_WORLD, ForgetfulChain{}), InputError);
}

}  // namespace
}  // namespace fovea
