#include "matching/graph/links.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "fovea/core/comm.hpp"
#include "matching/events.hpp"

namespace fovea::matching {
namespace {

struct IncomingArc {
  Node target;
  Node source;
  float weight;
};

float arc_weight(const Graph& graph, std::int64_t entry, LinkKind kind) {
  constexpr double largest = std::numeric_limits<float>::max();
  return kind.weighted ? static_cast<float>(std::clamp(graph.weight(entry), -largest, largest)) : 1;
}

bool holds_loops(const Graph& graph) {
  bool found = false;
  for (Node row = 0; row < graph.rows.owned(); ++row) {
    for (const Node neighbour : graph.neighbours_of(row)) {
      found |= neighbour == graph.rows.first() + row;
    }
  }
  return any_rank(graph.comm, found);
}

/// The arcs into the owned rows, by target and then source.
std::vector<IncomingArc> incoming_arcs(const Graph& graph, LinkKind kind) {
  if (!graph.directed) return {};
  const Partition& rows = graph.rows;
  Outbox<IncomingArc> outbox(rows.ranks());
  for (Node row = 0; row < rows.owned(); ++row) {
    for (auto entry = graph.offsets[row]; entry < graph.offsets[row + 1]; ++entry) {
      const Node target = graph.neighbours[entry];
      outbox[rows.owner(target)].push_back(
          {target, rows.first() + row, arc_weight(graph, entry, kind)});
    }
  }
  // They arrive by source, so a counting sort by target finishes the job.
  const auto arcs = exchange(graph.comm, outbox);
  release(outbox);
  std::vector<std::int64_t> next(rows.owned());
  for (const IncomingArc& arc : arcs) ++next[arc.target - rows.first()];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), std::int64_t{0});
  std::vector<IncomingArc> sorted(arcs.size());
  for (const IncomingArc& arc : arcs) sorted[next[arc.target - rows.first()]++] = arc;
  return sorted;
}

LinkGraph merged_arcs(const Graph& graph, LinkKind kind, bool with_loops) {
  constexpr Node past_the_end = std::numeric_limits<Node>::max();
  const auto incoming = incoming_arcs(graph, kind);
  LinkGraph links;
  if (with_loops) links.loops.resize(graph.rows.owned());
  auto arc = incoming.begin();
  for (Node row = 0; row < graph.rows.owned(); ++row) {
    const Node node = graph.rows.first() + row;
    for (auto entry = graph.offsets[row];;) {
      const Node out = entry < graph.offsets[row + 1] ? graph.neighbours[entry] : past_the_end;
      const Node in = arc != incoming.end() && arc->target == node ? arc->source : past_the_end;
      const Node neighbour = std::min(out, in);
      if (neighbour == past_the_end) break;
      LinkWeights weights{out == neighbour ? arc_weight(graph, entry++, kind) : 0,
                          in == neighbour ? (arc++)->weight : 0};
      if (neighbour == node) {
        links.loops[row] = weights.out;
        continue;
      }
      if (weights.out == 0 && weights.in == 0) continue;
      if (!kind.directed) {
        const float both = weights.out + weights.in;
        weights = {both, both};
      }
      links.neighbours.push_back(neighbour);
      if (kind.directed || kind.weighted) links.weights.push_back(weights);
    }
    links.offsets.push_back(std::ssize(links.neighbours));
  }
  return links;
}

}  // namespace

Links::Links(const Graph& graph, LinkKind kind)
    : comm(graph.comm),
      rows(graph.rows),
      directed(kind.directed),
      offsets(graph.offsets),
      neighbours(graph.neighbours),
      has_weights(kind.directed || kind.weighted),
      has_loops(holds_loops(graph)) {
  const auto event = events().links.time();
  if (!graph.directed && !has_weights && !has_loops) return;
  storage_ = merged_arcs(graph, kind, has_loops);
  view(storage_);
}

Links::Links(const LinkGraph& whole, bool is_directed)
    : comm(MPI_COMM_SELF),
      rows(Partition::even(MPI_COMM_SELF, whole.size())),
      directed(is_directed),
      has_weights(!whole.weights.empty()),
      has_loops(!whole.loops.empty()) {
  view(whole);
}

void Links::view(const LinkGraph& graph) {
  offsets = graph.offsets;
  neighbours = graph.neighbours;
  weights = graph.weights;
  loops = graph.loops;
}

std::vector<std::int64_t> Links::global_offsets() const {
  const std::int64_t before = sum_before(comm, offsets.back());
  std::vector<std::int64_t> part(offsets.begin() + (rank_of(comm) == 0 ? 0 : 1), offsets.end());
  for (auto& offset : part) offset += before;
  return part;
}

LinkGraph Links::gathered(Gather to) const {
  const auto event = events().links.time();
  const auto join = [&](auto& whole, const auto& mine) {
    const auto all = gather(comm, mine, to);
    if (!all.empty()) whole.assign(all.begin(), all.end());
  };
  LinkGraph whole;
  join(whole.offsets, global_offsets());
  join(whole.neighbours, neighbours);
  join(whole.weights, weights);
  join(whole.loops, loops);
  return whole;
}

}  // namespace fovea::matching
