#include "energy/spins/recombine.hpp"

#include <numeric>

#include "core/random.hpp"
#include "energy/metropolis.hpp"
#include "energy/spins/merge.hpp"
#include "energy/spins/peel.hpp"

namespace fovea::spins {
namespace {

constexpr Cooling block_cooling{0.8, 0.15};  // in the unit of the whole model
constexpr double most_block_sweeps = 1000;
constexpr int block_quench_sweeps = 8;

struct BlockSpins {
  std::vector<Node> block_of;
  Node count = 0;
};

/// The connected regions in which each of `others` either equals `best` or is its opposite.
BlockSpins find_blocks(const GraphMatrix& couplings, const Spins& best,
                       std::span<const Spins> others) {
  std::vector<std::uint32_t> patterns(best.size());
  for (const Spins& other : others) {
    for (std::size_t k = 0; k < best.size(); ++k) {
      patterns[k] = 2 * patterns[k] + (other[k] != best[k] ? 1 : 0);
    }
  }
  BlockSpins blocks{std::vector<Node>(best.size(), no_node)};
  std::vector<Node> stack;
  for (Node seed = 0; seed < std::ssize(best); ++seed) {
    if (blocks.block_of[seed] != no_node) continue;
    blocks.block_of[seed] = blocks.count;
    for (stack.assign(1, seed); !stack.empty();) {
      const Node row = stack.back();
      stack.pop_back();
      for (const Node next : couplings.columns_of(row)) {
        if (blocks.block_of[next] != no_node || patterns[next] != patterns[seed]) continue;
        blocks.block_of[next] = blocks.count;
        stack.push_back(next);
      }
    }
    ++blocks.count;
  }
  return blocks;
}

/// The model of the blocks, in which all spins up stand for `best`, with what can be peeled gone.
Peeled peeled_blocks(const IsingModel& model, const Spins& best, const BlockSpins& blocks) {
  const GraphMatrix& couplings = model.couplings();
  std::vector<double> fields(blocks.count);
  EdgeList borders;
  for (Node row = 0; row < std::ssize(best); ++row) {
    const Node block = blocks.block_of[row];
    fields[block] += model.fields()[row] * best[row];
    for (auto k = couplings.offsets()[row]; k < couplings.offsets()[row + 1]; ++k) {
      const Node other = couplings.columns()[k];
      if (blocks.block_of[other] <= block) continue;
      borders.edges.push_back({block, blocks.block_of[other]});
      borders.weights.push_back(couplings.weight(k) * best[row] * best[other]);
    }
  }
  return peel(assemble_graph(MPI_COMM_SELF, blocks.count, std::move(borders)), fields);
}

}  // namespace

void recombine(const IsingModel& model, Spins& best, std::span<const Spins> others, double sweeps,
               std::uint64_t key) {
  const BlockSpins blocks = find_blocks(model.couplings(), best, others);
  if (2 * blocks.count > std::ssize(best)) return;
  Peeled peeled = peeled_blocks(model, best, blocks);
  Spins signs(peeled.core.nodes(), 1);
  if (!signs.empty()) {
    const IsingModel core(peeled.core, std::move(peeled.fields), peeled.core.nodes());
    const double length =
        std::min(most_block_sweeps, sweeps * model.sweep_work() / core.sweep_work());
    Replicas replicas = core.random_replicas(key);
    for (int k = 0; k < length; ++k) {
      const double temperature = block_cooling.at(k / length) * model.unit() / core.unit();
      core.sweep(replicas, temperature, keyed_bits(key, k));
    }
    core.quench(replicas, block_quench_sweeps);
    std::array<int, lane_count> lanes{};
    std::iota(lanes.begin(), lanes.end(), 0);
    merge(core, signs, replicas, lanes, [] { return true; });
  }
  signs = peeled.expand(signs);
  for (std::size_t k = 0; k < best.size(); ++k) best[k] *= signs[blocks.block_of[k]];
}

}  // namespace fovea::spins
