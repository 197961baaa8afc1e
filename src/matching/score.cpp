#include "fovea/matching/score.hpp"

#include <algorithm>
#include <vector>

#include "core/exact_sum.hpp"
#include "core/shared_array.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/matching/evaluation.hpp"
#include "matching/graph/local_problem.hpp"

namespace fovea::matching {
namespace {

/// Entries of a graph that a rank handles between two exchanges. They stay in the cache.
constexpr std::int64_t entries_per_batch = 1 << 17;

/// An entry of A's rows, between the partners of its two ends.
struct MappedArc {
  Node from;
  Node to;
  double weight;
};

/// Picks one entry of each edge, the lower or the upper by turns, so that ranks stay balanced.
int stands_for_edge(Node from, Node to) { return ~(from ^ to ^ static_cast<int>(from < to)) & 1; }

/// Walks A's own entries in batches and maps both ends.
class ArcMapper {
 public:
  /// Collective. @param both_ways Whether to give both entries of an undirected edge, or one.
  ArcMapper(const Graph& a, std::span<const Node> partners, bool both_ways)
      : a_(a), partners_({a.comm}, partners), both_ways_(both_ways) {}

  /// Collective. Maps the next batch; false if no rank had any left.
  bool next() {
    if (!any_rank(a_.comm, entry_ < a_.offsets.back())) return false;
    const std::int64_t end = std::min(entry_ + entries_per_batch, a_.offsets.back());
    arcs_.resize(end - entry_);
    std::size_t kept = 0;
    for (; entry_ < end; ++entry_) {
      while (a_.offsets[row_ + 1] <= entry_) ++row_;
      const Node source = a_.rows.first() + row_;
      const Node target = a_.neighbours[entry_];
      // Every entry is written and then perhaps overwritten, since no processor can predict which.
      arcs_[kept] = {partners_[source], target, a_.weight(entry_)};
      kept += static_cast<int>(both_ways_) | stands_for_edge(source, target);
    }
    seen_ += static_cast<std::int64_t>(kept);
    arcs_.resize(kept);
    for (MappedArc& arc : arcs_) arc.to = partners_[arc.to];
    std::erase_if(arcs_,
                  [](const MappedArc& arc) { return std::min(arc.from, arc.to) == no_node; });
    return true;
  }

  /// The arcs of the batch of which both ends have a partner.
  [[nodiscard]] std::span<const MappedArc> arcs() const { return arcs_; }
  /// This rank's arcs so far, with or without partners.
  [[nodiscard]] std::int64_t seen() const { return seen_; }

 private:
  const Graph& a_;
  SharedArray<Node> partners_;
  bool both_ways_;
  Node row_ = 0;
  std::int64_t entry_ = 0;
  std::int64_t seen_ = 0;
  std::vector<MappedArc> arcs_;
};

struct EdgeSums {
  std::int64_t edges = 0;
  std::int64_t unit_edges = 0;  ///< Of weight 1 in both graphs, which the sums leave out.
  ExactSum min_weight;
  ExactSum product;

  /// Looks arcs up in the rows of B that this rank owns.
  void add(const Graph& b, std::span<const MappedArc> arcs) {
    const Node first = b.rows.first();
    for (std::size_t k = 0; k < arcs.size(); ++k) {
      // Rows come in no order: fetch their start, then their entries.
      __builtin_prefetch(&b.offsets[upcoming(arcs, k, 8).from - first]);
      __builtin_prefetch(b.neighbours.data() + b.offsets[upcoming(arcs, k, 4).from - first]);
      const Node* found = find_sorted(b.neighbours_of(arcs[k].from - first), arcs[k].to);
      if (found == nullptr) continue;
      const double weight = b.weight(found - b.neighbours.data());
      ++edges;
      if (weight == 1 && arcs[k].weight == 1) {
        ++unit_edges;
        continue;
      }
      min_weight.add(std::min(arcs[k].weight, weight));
      product.add(arcs[k].weight * weight);
    }
  }
};

std::int64_t count_induced(const Graph& b, std::span<const Node> partners, bool both_ways) {
  Outbox<Node> outbox(b.rows.ranks());
  for (const Node partner : partners) {
    if (partner != no_node) outbox[b.rows.owner(partner)].push_back(partner);
  }
  std::vector<std::uint8_t> own(b.rows.owned());
  for (const Node partner : exchange(b.comm, outbox)) own[partner - b.rows.first()] = 1;
  const SharedArray<std::uint8_t> taken({b.comm}, own);
  std::int64_t induced = 0;
  for (Node row = 0; row < b.rows.owned(); ++row) {
    if (own[row] == 0) continue;
    const Node node = b.rows.first() + row;
    for (const Node other : b.neighbours_of(row)) {
      induced += taken[other] & (static_cast<int>(both_ways) | stands_for_edge(node, other));
    }
  }
  return all_sum(b.comm, induced);
}

}  // namespace

Score score_matching(const Graph& a, const Graph& b, std::span<const Node> partners) {
  const bool both_ways = a.directed || b.directed;
  EdgeSums overlap;
  Outbox<MappedArc> outbox(b.rows.ranks());
  std::vector<MappedArc> received;
  ArcMapper mapper(a, partners, both_ways);
  while (mapper.next()) {
    for (const MappedArc& arc : mapper.arcs()) outbox[b.rows.owner(arc.from)].push_back(arc);
    exchange(a.comm, outbox, received);
    overlap.add(b, received);
  }
  overlap.min_weight.add(static_cast<double>(overlap.unit_edges));
  overlap.product.add(static_cast<double>(overlap.unit_edges));
  Score score;
  score.matched = count_pairs(a.comm, partners);
  score.edges = all_sum(a.comm, mapper.seen());
  score.induced_edges = count_induced(b, partners, both_ways);
  score.conserved_edges = all_sum(a.comm, overlap.edges);
  score.min_weight = overlap.min_weight.total(a.comm);
  score.product = overlap.product.total(a.comm);
  return score;
}

double accuracy(MPI_Comm comm, std::span<const Node> partners, std::span<const Node> truth) {
  Truth pairs;
  for (Node row = 0; row < std::ssize(truth); ++row) {
    if (truth[row] != no_node) pairs.push_back({row, truth[row]});
  }
  return evaluate(comm, {.partners = {partners.begin(), partners.end()}}, pairs).accuracy;
}

}  // namespace fovea::matching
