#include "matching/graph/link_labels.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "matching/graph/edges.hpp"

namespace fovea::matching::fitted {
namespace {

/// Quantiles of the weights, as many as leave each class of each type some edges to learn from.
std::vector<double> weight_class_bounds(const Graph& graph, int types) {
  constexpr std::int64_t most_classes = 4;
  constexpr std::int64_t least_class_size = 32;
  constexpr std::int64_t sampled_weights = 1 << 14;
  const std::int64_t entries = all_sum(graph.comm, graph.offsets.back());
  const std::int64_t first = sum_before(graph.comm, graph.offsets.back());
  std::vector<double> mine;
  for (std::int64_t entry = 0; entry < graph.offsets.back(); ++entry) {
    if ((first + entry) % (entries / sampled_weights + 1) != 0) continue;
    mine.push_back(graph.typed() ? graph.types.weights[graph.types.offsets[entry]]
                                 : graph.weights[entry]);
  }
  auto sample = all_gather(graph.comm, mine);
  std::ranges::sort(sample);
  std::vector<double> bounds;
  auto low = sample.begin();
  for (auto left = std::min(most_classes, entries / (types * least_class_size)); left > 1; --left) {
    low = std::upper_bound(low, sample.end(), low[(sample.end() - low) / left]);
    if (low == sample.end()) break;
    bounds.push_back(*low);
  }
  return bounds;
}

/// One edge, at the node that sees it under `label`.
struct LabelledEnd {
  Node node;
  Node neighbour;
  Label label;
};

}  // namespace

LabelledLinks::LabelledLinks(const Graph& graph, const Links& links, bool heeds_types)
    : links_(links), ways_(graph.directed ? 2 : 1), labels_(links.neighbours.size()) {
  if (heeds_types) type_names_ = graph.types.names;
  if (graph.weighted) class_bounds_ = weight_class_bounds(graph, types());
  label_edges(graph);
  measure_narrowness();
}

void LabelledLinks::label_edges(const Graph& graph) {
  const Partition& rows = graph.rows;
  std::vector<std::int64_t> frequency(count());
  Outbox<LabelledEnd> outbox(rows.ranks());
  for_each_entry(graph, !type_names_.empty(), [&](Edge edge, EdgeType type, double weight) {
    const auto weight_class =
        std::ranges::upper_bound(class_bounds_, weight) - class_bounds_.begin();
    for (int way = 0; way < ways_; ++way, std::swap(edge.from, edge.to)) {
      const Label seen = label(type, static_cast<int>(weight_class), way);
      outbox[rows.owner(edge.from)].push_back({edge.from, edge.to, seen});
      ++frequency[seen];
    }
  });
  all_reduce(graph.comm, std::span(frequency), MPI_SUM);
  const auto is_rarer = [&](Label x, Label y) {
    return y == no_label || std::pair(frequency[x], x) < std::pair(frequency[y], y);
  };
  for (auto [node, neighbour, seen] : exchange(graph.comm, outbox)) {
    const std::int64_t link = links_.find(node - rows.first(), neighbour);
    if (link < 0) continue;  // a loop, or a weight of 0
    for (Label& place : labels_[link].labels) {
      if (seen != no_label && is_rarer(seen, place)) std::swap(seen, place);
    }
  }
}

void LabelledLinks::measure_narrowness() {
  std::vector<Node> fan(count());
  for (Node row = 0; row < links_.rows.owned(); ++row) {
    const auto of_row = std::span(labels_).subspan(links_.offsets[row], links_.degree(row));
    const auto for_each_label = [&](auto visit) {
      for (LinkLabels& link : of_row) {
        for (int k = 0; k < link.size(); ++k) visit(fan[link.labels[k]], link.narrowness[k]);
      }
    };
    for_each_label([](Node& links, float) { ++links; });
    for_each_label([](Node links, float& x) { x = 1 / std::sqrt(static_cast<float>(links)); });
    for_each_label([](Node& links, float) { links = 0; });
  }
}

LargeVector<LinkLabels> LabelledLinks::seen_by_neighbours() const {
  struct View {
    Node node;
    LinkLabels labels;
  };
  const Partition& rows = links_.rows;
  Outbox<View> outbox(rows.ranks());
  for (std::size_t link = 0; link < labels_.size(); ++link) {
    const Node neighbour = links_.neighbours[link];
    outbox[rows.owner(neighbour)].push_back({neighbour, labels_[link]});
  }
  // They arrive in the order of the nodes that see them, which is that of each row's neighbours.
  LargeVector<LinkLabels> seen(labels_.size());
  std::vector<std::int64_t> next(links_.offsets.begin(), links_.offsets.end());
  for (const View& view : exchange(links_.comm, outbox)) {
    seen[next[view.node - rows.first()]++] = view.labels;
  }
  return seen;
}

LabelIndex::LabelIndex(const Machine& machine, const LabelledLinks& mine)
    : LabelIndex(machine, bundle(mine)) {}

LabelIndex::OwnedRows LabelIndex::bundle(const LabelledLinks& mine) {
  const Links& links = mine.links();
  OwnedRows part;
  part.neighbours.reserve(links.neighbours.size());
  std::vector<Node> order;
  for (Node row = 0; row < links.rows.owned(); ++row) {
    const auto labels = mine[row];
    order.resize(labels.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](Node k) { return std::pair(labels[k].labels, k); });
    for (const Node k : order) {
      if (k == order.front() || part.bundles.back().labels.labels != labels[k].labels) {
        part.bundles.push_back({labels[k], 0});
      }
      ++part.bundles.back().size;
      part.neighbours.push_back(links[row][k]);
    }
    part.starts.push_back({std::ssize(part.neighbours), std::ssize(part.bundles)});
  }
  const Start first{sum_before(links.comm, std::ssize(part.neighbours)),
                    sum_before(links.comm, std::ssize(part.bundles))};
  for (Start& start : part.starts) start = {first.link + start.link, first.bundle + start.bundle};
  if (rank_of(links.comm) == 0) part.starts.insert(part.starts.begin(), first);
  return part;
}

}  // namespace fovea::matching::fitted
