#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "matching/graph/local_problem.hpp"

namespace fovea::matching {

/// What a link adds to the signature of the node at its far end.
[[nodiscard]] inline std::uint64_t link_signature(LinkWeights weights) {
  return mix(std::bit_cast<std::uint64_t>(weights) + golden_step);
}

/// A digest of each node's links and loop, and of its entry in `labels`, if there are any.
[[nodiscard]] std::vector<std::uint64_t> node_signatures(const Links& graph,
                                                         std::span<const std::uint64_t> labels);

/// One partition of the nodes of a graph, or of two of equal size, in which every cell has as many
/// nodes of one as of the other. Cells split until their nodes see the same in every cell (colour
/// refinement, in O(links log nodes)), and splits can be undone.
class Colouring {
 public:
  /// The state to which `undo` returns.
  struct Snapshot {
    Node cells;
    Node open;
  };

  /// Starts with one cell. The first `refine` must follow a `tag_all` of each side.
  /// @param on_progress Called now and then during long work, which it may end by throwing.
  explicit Colouring(
      std::initializer_list<const Links*> graphs, std::function<void()> on_progress = [] {});

  /// @param signatures From `node_signatures`, or finer.
  void tag_all(int side, std::span<const std::uint64_t> signatures);

  /// Adds to a node's signature, which sets it apart at the next `refine`. ColouredGraph 0 is A.
  void tag(int side, Node node, std::uint64_t amount);

  /// Splits cells by signature and follows the consequences. False if the graphs disagree; the
  /// colouring is then good only for an `undo`. Once every cell is a single pair it stops checking.
  [[nodiscard]] bool refine();

  [[nodiscard]] Snapshot snapshot() const { return {static_cast<Node>(cells_.size()), open_}; }
  void undo(Snapshot snapshot);

  /// The youngest cell with several nodes a side, which lies near the latest splits; or `no_node`.
  [[nodiscard]] Node open_cell();

  [[nodiscard]] Node cells() const { return static_cast<Node>(cells_.size()); }
  /// In an order that any `tag` may change.
  [[nodiscard]] std::span<const Node> members(int side, Node cell) const {
    return std::span(sides_[side].order).subspan(cells_[cell].start, cells_[cell].size);
  }

  /// Nodes and links visited so far.
  [[nodiscard]] std::int64_t work() const { return work_; }

 private:
  struct NodeState {
    std::uint64_t signature = 0;
    Node cell = 0;
    Node position = 0;
  };
  struct ColouredGraph {
    const Links* graph = nullptr;
    LargeVector<Node> order;  ///< Cell by cell; in each, the tagged nodes come last.
    LargeVector<NodeState> places;
  };
  struct Cell {
    Node start = 0;
    Node size = 0;
    std::array<Node, 2> tagged{};
    Node parent = no_node;      ///< The cell that it split from.
    Node older_open = no_node;  ///< Where `open_cell` goes on.
    bool queued = false;
  };
  struct Signed {
    std::uint64_t signature;
    Node node;
  };

  void tag_neighbours(Node cell);
  void fetch_for_queue(std::size_t next) const;
  bool split_tagged_cells();
  void sort_tagged(int side, Node cell);
  void split(Node cell);
  void enqueue_parts(Node cell, Node first_new);

  int side_count_;
  std::array<ColouredGraph, 2> sides_;
  LargeVector<Cell> cells_;
  Node open_ = 0;
  std::vector<Node> tagged_cells_;
  std::vector<Node> queue_;
  std::array<std::vector<Signed>, 2> reached_;  ///< Listed first, as tagging reorders cells.
  std::array<std::vector<Signed>, 2> sorted_;
  std::int64_t work_ = 0;
  std::int64_t next_progress_ = 0;
  std::function<void()> on_progress_;
};

}  // namespace fovea::matching
