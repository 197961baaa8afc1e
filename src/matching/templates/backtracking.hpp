// Depth-first search for the exact fits that put one node, the root, on one place.
//
// A node gets a domain once a neighbour is placed, and each further neighbour narrows it (forward
// checking). Every node with a domain holds a column of its own, kept by augmenting paths, so that
// nodes which compete for too few columns fail at once. A failure jumps back to the latest of its
// causes (Prosser, 1993), and the nodes that fail most are placed first (Boussemart et al., 2004).
#pragma once

#include "matching/templates/candidates.hpp"

namespace fovea::matching::templates {

/// In which order a node tries its columns.
struct ValueOrder {
  std::uint64_t key = 0;
  bool prefers_hubs = true;       ///< They leave the most room. Otherwise the order is random.
  std::span<const Node> guide{};  ///< A fit whose columns come first; may be empty.
};

/// Work is counted in links and columns looked at, so that limits do not depend on a clock.
struct SearchLimits {
  std::int64_t work = INT64_MAX;
  std::int64_t dead_ends = INT64_MAX;
};

enum class Outcome : std::int32_t { paused, fit, exhausted };

/// Where a search stands, in little space.
struct SearchPath {
  std::vector<Edge> choices;  ///< Node and column, from the root on.
  bool goes_deeper = false;   ///< Otherwise the last choice is done with.
};

class Backtracking {
 public:
  Backtracking(const Problem& problem, const Candidates& candidates);

  /// Starts afresh. @param failures How often each node has failed in earlier searches.
  void start(Node root, Node place, const ValueOrder& order,
             std::span<const std::int64_t> failures);
  /// After `start`, with the same order, goes to where that search stood.
  void replay(const SearchPath& path);
  /// Goes on to the next fit. The limits are on `work()` and `dead_ends()`.
  [[nodiscard]] Outcome next(const SearchLimits& limits);

  [[nodiscard]] const Fit& fit() const { return images_; }
  [[nodiscard]] SearchPath path() const;
  // Since `start`.
  [[nodiscard]] std::int64_t work() const { return work_; }
  [[nodiscard]] std::int64_t dead_ends() const { return dead_ends_; }
  /// Those given to `start`, and its own.
  [[nodiscard]] std::span<const std::int64_t> failures() const { return failures_; }

 private:
  /// A stretch of `pool_`, ascending.
  struct Domain {
    std::int64_t first = -1;  ///< -1 while the node has none.
    std::int64_t size = 0;
  };
  struct Level {
    Node node;
    Node column;                ///< The latest that was tried.
    std::size_t first_untried;  ///< `untried_` is a heap from here on.
    std::size_t pool_size;
    std::size_t domain_changes;
    std::size_t hold_changes;
  };

  [[nodiscard]] std::span<const Node> domain(Node node) const {
    return std::span(pool_).subspan(domains_[node].first, domains_[node].size);
  }
  [[nodiscard]] NodeSet conflict() { return conflicts_[levels_.size() - 1]; }

  void unwind();
  [[nodiscard]] Node choose_node();
  void open_level(Node node);
  Node take_untried();
  /// Leaves the exhausted level for the latest one that caused it. False if there is none.
  bool jump_back();
  void close_level();

  /// Places the top level's node. If that fails, the causes join `conflict()`.
  bool place(Node column);
  /// Undoes `place`, whether it failed or not.
  void retract();
  bool narrow(Node node, std::int64_t link, Node column);
  bool keep_away(Node column);
  bool create_domains(Node column);
  /// Makes the end of the pool, from `first` on, the node's domain. False if that is empty.
  bool set_domain(Node node, std::size_t first);

  void hold(Node node, Node column);
  void undo_holds(std::size_t kept);
  bool find_holds();
  bool augment(Node node);

  const Problem& problem_;
  const Candidates& candidates_;
  std::vector<Node> components_;  ///< The root of each node's component, if it is not the search's.
  std::vector<std::pair<Node, Domain>> component_roots_;
  std::size_t base_pool_size_ = 0;

  ValueOrder order_;
  Node root_ = no_node;
  bool goes_deeper_ = false;
  bool is_hopeless_ = false;
  std::int64_t work_ = 0;
  std::int64_t dead_ends_ = 0;
  std::vector<std::int64_t> failures_;

  Fit images_;
  std::vector<Node> unplaced_neighbours_;
  std::vector<Domain> domains_;
  std::vector<Node> pool_;
  std::vector<Level> levels_;
  std::vector<std::uint64_t> untried_;  ///< Priority and column.
  std::vector<std::pair<Node, Domain>> domain_changes_;
  NodeSets causes_;     ///< For each node, the placed ones that have narrowed its domain.
  NodeSets conflicts_;  ///< For each level, the causes of its failures so far.
  NodeSets placed_;
  NodeSets frontier_;  ///< Nodes with a domain that are not placed.
  NodeSets scratch_;

  std::vector<Node> held_;     ///< By each node.
  std::vector<Node> holders_;  ///< Of each column.
  std::vector<Edge> hold_changes_;
  std::vector<Node> holdless_;
  std::vector<Node> first_neighbour_;  ///< If induced, the earliest node placed beside each column.
  std::vector<std::int64_t> links_;    ///< To each node, from the one being placed.
  std::vector<std::vector<Node>> gathered_;
};

}  // namespace fovea::matching::templates
