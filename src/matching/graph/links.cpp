#include "matching/graph/links.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/random.hpp"
#include "fovea/core/comm.hpp"
#include "matching/events.hpp"
#include "matching/grow/column_table.hpp"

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

LinkArrays merged_arcs(const Graph& graph, LinkKind kind, bool with_loops) {
  constexpr Node past_the_end = std::numeric_limits<Node>::max();
  const auto incoming = incoming_arcs(graph, kind);
  LinkArrays links;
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
    links.end_row();
  }
  return links;
}

}  // namespace

Links::Links(LinkArrays arrays, bool is_directed) : directed(is_directed) {
  assign(std::move(arrays));
  hold_whole();
}

Links::Links(const Graph& graph, LinkKind kind)
    : comm(graph.comm),
      rows(graph.rows),
      directed(kind.directed),
      has_weights(kind.directed || kind.weighted),
      has_loops(holds_loops(graph)),
      offsets(graph.offsets, nullptr),
      neighbours(graph.neighbours, nullptr) {
  const auto event = events().links.time();
  if (graph.directed || has_weights || has_loops) assign(merged_arcs(graph, kind, has_loops));
}

void Links::assign(LinkArrays arrays) {
  offsets = ConstArray(std::move(arrays.offsets));
  neighbours = ConstArray(std::move(arrays.neighbours));
  weights = ConstArray(std::move(arrays.weights));
  loops = ConstArray(std::move(arrays.loops));
}

void Links::hold_whole() {
  rows = Partition({0, size()}, 0);
  has_weights = !weights.empty();
  has_loops = !loops.empty();
}

Links Links::gathered(Gather to) const {
  const auto event = events().links.time();
  Links whole({}, directed);
  const auto starts = continued(comm, offsets).gathered(comm, to);
  if (!starts.empty()) whole.offsets = starts;
  whole.neighbours = neighbours.gathered(comm, to);
  whole.weights = weights.gathered(comm, to);
  whole.loops = loops.gathered(comm, to);
  whole.hold_whole();
  return whole;
}

Links Links::shared(const Machine& machine) const {
  Links whole;
  whole.offsets = continued(machine.comm, offsets).shared(machine);
  whole.neighbours = neighbours.shared(machine);
  whole.hold_whole();
  return whole;
}

bool is_dust(const Links& graph, Node small_component) {
  constexpr int samples = 200;
  Random random(keyed_bits(graph.size()));
  ColumnTable seen;
  int in_large = 0;
  for (int sample = 0; sample < samples; ++sample) {
    std::vector<Node> reached{random.below(graph.size())};
    seen.start(small_component);
    seen.insert(reached.front(), 0);
    for (std::size_t next = 0; next < reached.size(); ++next) {
      for (const Node other : graph[reached[next]]) {
        const auto count = static_cast<int>(reached.size());
        if (count == small_component) break;
        if (seen.insert(other, count) == count) reached.push_back(other);
      }
    }
    in_large += std::ssize(reached) == small_component ? 1 : 0;
  }
  return in_large < samples / 10;
}

float closure_of(const Links& graph) {
  constexpr int samples = 2048;
  if (graph.neighbours.empty()) return 0;
  Random random(keyed_bits(graph.size()));
  const auto any_of = [&](std::span<const Node> nodes) {
    return nodes[random.below(nodes.size())];
  };
  double excess = 0;
  int tried = 1;
  for (int sample = 0; sample < samples; ++sample) {
    const Node right = random.below(graph.size());
    if (graph.degree(right) < 2) continue;
    const Node shared = any_of(graph[right]);
    const Node other = any_of(graph[right]);
    const Node wrong = any_of(graph[shared]);
    if (other == shared || wrong == right) continue;
    ++tried;
    const double by_degree = 1.0 * graph.degree(wrong) * graph.degree(other) /
                             static_cast<double>(graph.neighbours.size());
    excess += (graph.find(wrong, other) >= 0 ? 1 : 0) - std::min(1.0, by_degree);
  }
  return static_cast<float>(std::max(0.0, excess / tried));
}

}  // namespace fovea::matching
