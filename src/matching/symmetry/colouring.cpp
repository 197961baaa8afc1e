#include "matching/symmetry/colouring.hpp"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <utility>

namespace fovea::matching {
namespace {

constexpr std::int64_t work_between_progress = 1 << 20;

}  // namespace

std::vector<std::uint64_t> node_signatures(const Links& graph,
                                           std::span<const std::uint64_t> labels) {
  std::vector<std::uint64_t> signatures(graph.size());
  for (Node node = 0; node < graph.size(); ++node) {
    std::uint64_t links = 0;
    for (auto link = graph.offsets[node]; link < graph.offsets[node + 1]; ++link) {
      links += link_signature(graph.weight(link));
    }
    signatures[node] = keyed_bits(links, std::bit_cast<std::uint32_t>(graph.loop(node)),
                                  labels.empty() ? 0 : labels[node]);
  }
  return signatures;
}

Colouring::Colouring(std::initializer_list<const Links*> graphs, std::function<void()> on_progress)
    : side_count_(static_cast<int>(graphs.size())), on_progress_(std::move(on_progress)) {
  const Node size = (*graphs.begin())->size();
  for (int k = 0; k < side_count_; ++k) {
    ColouredGraph& side = sides_[k];
    side.graph = graphs.begin()[k];
    side.order.resize(size);
    side.places.resize(size);
    for (Node node = 0; node < size; ++node) side.order[node] = side.places[node].position = node;
  }
  cells_.reserve(size);
  cells_.push_back({.size = size});
}

// From the last node down, each is in its place already.
void Colouring::tag_all(int side, std::span<const std::uint64_t> signatures) {
  for (auto node = static_cast<Node>(signatures.size()); node-- > 0;) {
    tag(side, node, signatures[node]);
  }
}

void Colouring::tag(int side, Node node, std::uint64_t amount) {
  ColouredGraph& own = sides_[side];
  NodeState& place = own.places[node];
  Cell& cell = cells_[place.cell];
  const Node last_untagged = cell.start + cell.size - cell.tagged[side] - 1;
  if (place.position > last_untagged) {
    place.signature += amount;
    return;
  }
  if (cell.tagged[0] + cell.tagged[1] == 0) tagged_cells_.push_back(place.cell);
  ++cell.tagged[side];
  const Node displaced = std::exchange(own.order[last_untagged], node);
  own.order[place.position] = displaced;
  own.places[displaced].position = place.position;
  place.position = last_untagged;
  place.signature = amount;
}

bool Colouring::refine() {
  bool agreed = split_tagged_cells();
  // NOLINTNEXTLINE(modernize-loop-convert): the queue grows on the way
  for (std::size_t next = 0; next < queue_.size(); ++next) {
    const Node splitter = queue_[next];
    cells_[splitter].queued = false;
    if (!agreed || cells() == sides_[0].graph->size()) continue;
    if (work_ >= next_progress_) {
      next_progress_ = work_ + work_between_progress;
      on_progress_();
    }
    fetch_for_queue(next);
    tag_neighbours(splitter);
    agreed = split_tagged_cells();
  }
  queue_.clear();
  return agreed;
}

/// Rows and places lie all over memory, so each step fetches ahead for the next.
void Colouring::tag_neighbours(Node cell) {
  for (int side = 0; side < side_count_; ++side) {
    const Links& graph = *sides_[side].graph;
    const auto nodes = members(side, cell);
    reached_[side].clear();
    for (std::size_t k = 0; k < nodes.size(); ++k) {
      __builtin_prefetch(&graph.offsets[upcoming(nodes, k, 2)]);
      __builtin_prefetch(graph[upcoming(nodes, k)].data());
      for (auto link = graph.offsets[nodes[k]]; link < graph.offsets[nodes[k] + 1]; ++link) {
        reached_[side].push_back({link_signature(graph.weight(link)), graph.neighbours[link]});
      }
    }
    work_ += std::ssize(nodes) + std::ssize(reached_[side]);
  }
  for (int side = 0; side < side_count_; ++side) {
    const ColouredGraph& own = sides_[side];
    const std::span<const Signed> reached = reached_[side];
    for (std::size_t k = 0; k < reached.size(); ++k) {
      __builtin_prefetch(&own.places[upcoming(reached, k, 2).node]);
      const NodeState& coming = own.places[upcoming(reached, k).node];
      __builtin_prefetch(&cells_[coming.cell]);
      __builtin_prefetch(&own.order[coming.position]);
      tag(side, reached[k].node, reached[k].signature);
    }
  }
}

/// Most splitters are a node or two, too few to hide their own memory traffic.
void Colouring::fetch_for_queue(std::size_t next) const {
  constexpr std::size_t stages = 6;
  if (next + stages >= queue_.size()) return;
  __builtin_prefetch(&cells_[queue_[next + stages]]);
  for (int side = 0; side < side_count_; ++side) {
    const ColouredGraph& own = sides_[side];
    const auto nodes = [&](std::size_t lead) { return members(side, queue_[next + lead]); };
    const auto first_links = [&](std::size_t lead) {
      const auto row = (*own.graph)[nodes(lead)[0]];
      return row.first(std::min(row.size(), prefetch_steps));
    };
    __builtin_prefetch(nodes(5).data());
    __builtin_prefetch(&own.graph->offsets[nodes(4)[0]]);
    __builtin_prefetch(first_links(3).data());
    for (const Node node : first_links(2)) __builtin_prefetch(&own.places[node]);
    for (const Node node : first_links(1)) {
      __builtin_prefetch(&cells_[own.places[node].cell]);
      __builtin_prefetch(&own.order[own.places[node].position]);
    }
  }
  asm volatile("");  // GCC drops the calls to a function that only prefetches.
}

bool Colouring::split_tagged_cells() {
  bool agreed = true;
  for (const Node cell : tagged_cells_) {
    agreed = agreed && cells_[cell].tagged[0] == cells_[cell].tagged[side_count_ - 1];
    for (int side = 0; agreed && side < side_count_; ++side) sort_tagged(side, cell);
    agreed = agreed && std::ranges::equal(sorted_[0], sorted_[side_count_ - 1], {},
                                          &Signed::signature, &Signed::signature);
    if (agreed) split(cell);
    cells_[cell].tagged = {};
  }
  tagged_cells_.clear();
  return agreed;
}

void Colouring::sort_tagged(int side, Node cell) {
  std::vector<Signed>& sorted = sorted_[side];
  sorted.clear();
  for (const Node node : members(side, cell).last(cells_[cell].tagged[side])) {
    sorted.push_back({sides_[side].places[node].signature, node});
  }
  boost::sort::pdqsort_branchless(
      sorted.begin(), sorted.end(),
      [](const Signed& x, const Signed& y) { return x.signature < y.signature; });
}

/// The untagged nodes keep the cell, or else the first run of equal signatures does. Each other
/// run becomes a new cell, so the cost follows the tagged nodes and not the cell's size.
void Colouring::split(Node cell) {
  const auto count = static_cast<Node>(sorted_[0].size());
  const Node untagged = cells_[cell].size - count;
  if (untagged == 0 && sorted_[0].front().signature == sorted_[0].back().signature) return;
  const Node first_new = cells();
  Node position = cells_[cell].start + untagged;
  cells_[cell].size = untagged;
  Node part = cell;
  for (Node k = 0; k < count; ++k, ++position) {
    if (k == 0 ? untagged > 0 : sorted_[0][k].signature != sorted_[0][k - 1].signature) {
      part = cells();
      cells_.push_back(
          {.start = position, .parent = cell, .older_open = std::exchange(open_, part)});
    }
    ++cells_[part].size;
    for (int side = 0; side < side_count_; ++side) {
      const Node node = sorted_[side][k].node;
      sides_[side].order[position] = node;
      sides_[side].places[node] = {.cell = part, .position = position};
    }
  }
  enqueue_parts(cell, first_new);
}

/// Hopcroft's rule: if the whole has been a splitter, its largest part need not be one.
void Colouring::enqueue_parts(Node cell, Node first_new) {
  Node skipped = cell;
  if (!cells_[cell].queued) {
    for (Node part = first_new; part < cells(); ++part) {
      if (cells_[part].size > cells_[skipped].size) skipped = part;
    }
  }
  const auto enqueue = [&](Node part) {
    if (part == skipped) return;
    cells_[part].queued = true;
    queue_.push_back(part);
  };
  enqueue(cell);
  for (Node part = first_new; part < cells(); ++part) enqueue(part);
}

void Colouring::undo(Snapshot snapshot) {
  while (cells() > snapshot.cells) {
    const Cell part = cells_.back();
    for (int side = 0; side < side_count_; ++side) {
      for (const Node node : members(side, cells() - 1))
        sides_[side].places[node].cell = part.parent;
    }
    cells_[part.parent].size += part.size;
    work_ += part.size;
    cells_.pop_back();
  }
  open_ = snapshot.open;
}

Node Colouring::open_cell() {
  for (; open_ != no_node && cells_[open_].size == 1; ++work_) open_ = cells_[open_].older_open;
  return open_;
}

}  // namespace fovea::matching
