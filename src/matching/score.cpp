#include "fovea/matching/score.hpp"

#include <algorithm>
#include <vector>

#include "fovea/core/comm.hpp"
#include "fovea/core/exact_sum.hpp"

namespace fovea::matching {
namespace {

/// Entries of a graph that a rank handles between two exchanges. It bounds the memory.
constexpr std::int64_t entries_per_batch = 1 << 18;

/// An entry of a graph's rows, under the names that a map gives to its two ends.
struct MappedArc {
  Node from;
  Node to;
  double weight;
};

/// Walks a graph's own entries in batches and maps both ends, wherever their owners are.
class ArcMapper {
 public:
  /// @param image A node or `no_node` for each owned row.
  /// @param both_ways Whether to give both entries of an undirected edge, or one.
  ArcMapper(const Graph& graph, std::span<const Node> image, bool both_ways)
      : graph_(graph), image_(image), both_ways_(both_ways) {}

  /// Collective. Maps the next batch; false if no rank had any left.
  bool next() {
    if (!any_rank(graph_.comm, entry_ < graph_.offsets.back())) return false;
    collect();
    const Partition& rows = graph_.rows;
    const auto images = ask(
        graph_.comm, std::span<const Node>(targets_), [&](Node node) { return rows.owner(node); },
        [&](Node node) { return image_[node - rows.first()]; });
    for (std::size_t k = 0; k < arcs_.size(); ++k) arcs_[k].to = images[k];
    std::erase_if(arcs_, [](const MappedArc& arc) { return arc.to == no_node; });
    return true;
  }

  /// The arcs of the batch of which both ends have an image.
  [[nodiscard]] std::span<const MappedArc> arcs() const { return arcs_; }
  /// This rank's arcs so far, with or without an image.
  [[nodiscard]] std::int64_t seen() const { return seen_; }

 private:
  /// Picks one entry of each edge, the lower or the upper by turns, so that ranks stay balanced.
  static int stands_for_edge(Node from, Node to) {
    return ~(from ^ to ^ static_cast<int>(from < to)) & 1;
  }

  /// Every entry is written and then perhaps overwritten, since no processor can predict which.
  void collect() {
    const std::int64_t end = std::min(entry_ + entries_per_batch, graph_.offsets.back());
    arcs_.resize(end - entry_);
    targets_.resize(end - entry_);
    std::size_t kept = 0;
    for (; entry_ < end; ++entry_) {
      while (graph_.offsets[row_ + 1] <= entry_) ++row_;
      const Node target = graph_.neighbours[entry_];
      const int counts =
          static_cast<int>(both_ways_) | stands_for_edge(graph_.rows.first() + row_, target);
      arcs_[kept] = {image_[row_], no_node, graph_.weight(entry_)};
      targets_[kept] = target;
      seen_ += counts;
      kept += image_[row_] == no_node ? 0 : counts;
    }
    arcs_.resize(kept);
    targets_.resize(kept);
  }

  const Graph& graph_;
  std::span<const Node> image_;
  bool both_ways_;
  Node row_ = 0;
  std::int64_t entry_ = 0;
  std::int64_t seen_ = 0;
  std::vector<MappedArc> arcs_;
  std::vector<Node> targets_;
};

struct Overlap {
  std::int64_t edges = 0;
  ExactSum min_weight;
  ExactSum product;

  /// Looks arcs up in the rows of B that this rank owns.
  void add(const Graph& b, std::span<const MappedArc> arcs) {
    constexpr std::size_t entries_ahead =
        32;  // Rows come in no order: fetch their start, then entries.
    const auto row_of = [&](std::size_t k) {
      return arcs[std::min(k, arcs.size() - 1)].from - b.rows.first();
    };
    for (std::size_t k = 0; k < arcs.size(); ++k) {
      __builtin_prefetch(&b.offsets[row_of(k + 2 * entries_ahead)]);
      __builtin_prefetch(b.neighbours.data() + b.offsets[row_of(k + entries_ahead)]);
      const auto row = b.neighbours_of(row_of(k));
      const auto found = std::ranges::lower_bound(row, arcs[k].to);
      if (found == row.end() || *found != arcs[k].to) continue;
      const double weight = b.weight(&*found - b.neighbours.data());
      ++edges;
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
  std::vector<Node> taken(b.rows.owned(), no_node);
  for (const Node partner : exchange(b.comm, outbox)) taken[partner - b.rows.first()] = partner;
  std::int64_t induced = 0;
  for (ArcMapper mapper(b, taken, both_ways); mapper.next();) induced += std::ssize(mapper.arcs());
  return all_sum(b.comm, induced);
}

}  // namespace

Score score_matching(const Graph& a, const Graph& b, std::span<const Node> partners) {
  const bool both_ways = a.directed || b.directed;
  Overlap overlap;
  Outbox<MappedArc> outbox(b.rows.ranks());
  std::vector<MappedArc> received;
  ArcMapper mapper(a, partners, both_ways);
  while (mapper.next()) {
    for (const MappedArc& arc : mapper.arcs()) outbox[b.rows.owner(arc.from)].push_back(arc);
    exchange(a.comm, outbox, received);
    overlap.add(b, received);
  }
  Score score;
  score.matched =
      all_sum<std::int64_t>(a.comm, std::ssize(partners) - std::ranges::count(partners, no_node));
  score.edges = all_sum(a.comm, mapper.seen());
  score.induced_edges = count_induced(b, partners, both_ways);
  score.conserved_edges = all_sum(a.comm, overlap.edges);
  score.min_weight = overlap.min_weight.total(a.comm);
  score.product = overlap.product.total(a.comm);
  return score;
}

double accuracy(MPI_Comm comm, std::span<const Node> partners, std::span<const Node> truth) {
  std::int64_t known = 0;
  std::int64_t right = 0;
  for (std::size_t row = 0; row < truth.size(); ++row) {
    if (truth[row] == no_node) continue;
    ++known;
    if (partners[row] == truth[row]) ++right;
  }
  known = all_sum(comm, known);
  right = all_sum(comm, right);
  return known == 0 ? 0 : static_cast<double>(right) / static_cast<double>(known);
}

}  // namespace fovea::matching
