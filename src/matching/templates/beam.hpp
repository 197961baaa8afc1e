// Beam search for a fit that lacks few edges. It places some of the template's nodes one by one,
// while the others stay where they are.
#pragma once

#include <tsl/robin_map.h>

#include "matching/templates/problem.hpp"

namespace fovea::matching::templates {

class Beam {
 public:
  explicit Beam(const Problem& problem);

  /// Gives a column to each node of `fit` that has none, at a misfit below `bound` on their links.
  /// Returns false, and leaves `fit` as it was, if it finds no such way.
  bool complete(Fit& fit, int width, std::int64_t bound, std::uint64_t key);

  /// Whether the last search dropped nothing but by the bound, so that it found the best there is.
  [[nodiscard]] bool was_exhaustive() const { return was_exhaustive_; }
  /// Links and columns looked at, ever.
  [[nodiscard]] std::int64_t work() const { return work_; }

 private:
  /// A column for the node in hand.
  struct ColumnChoice {
    Node column;
    std::int32_t kept;  ///< Arcs to placed nodes.
    float outlook;      ///< A guess at the misfit that it will cause later.
  };
  /// A way to place the nodes so far.
  struct PartialFit {
    float rank;
    std::int32_t misfit;
    std::int32_t parent;
    Node column;
  };
  /// A link from the node in hand to a placed one.
  struct PlacedNeighbour {
    std::int64_t link;  ///< In the row of the placed node.
    Node node;
    tsl::robin_map<Node, std::vector<ColumnChoice>> offers{};  ///< By that node's column.
  };
  struct ColumnNotes {
    std::int64_t outlook_step = 0;
    std::int64_t offer_visit = 0;
    std::int64_t taken_visit = 0;  ///< The largest number while a node that stays has the column.
    float outlook = 0;
    std::int32_t offer = 0;
  };

  [[nodiscard]] std::vector<Node> order_of(const Fit& fit);
  void take_up(Node node, const Fit& fit, std::size_t quota);
  [[nodiscard]] bool admits(Node column) const;
  [[nodiscard]] bool is_taken(Node column) const { return notes_[column].taken_visit >= visit_; }
  [[nodiscard]] float outlook(Node column);
  [[nodiscard]] std::span<const ColumnChoice> offers_beside(PlacedNeighbour& anchor, Node column);
  void gather_offers(std::span<const Node> columns, const Fit& fit, std::size_t quota,
                     bool may_jump);
  [[nodiscard]] std::int32_t misfit_of(const ColumnChoice& offer);
  void keep_best(std::size_t first, std::size_t count);

  const Problem& problem_;
  /// For each label, the columns that its nodes may take, by falling degree.
  std::vector<std::vector<Node>> columns_with_;
  std::vector<ColumnNotes> notes_;
  std::int64_t step_ = 0;   ///< Counts the nodes taken up.
  std::int64_t visit_ = 0;  ///< Counts the states expanded.
  std::int64_t work_ = 0;
  std::uint64_t key_ = 0;
  bool was_exhaustive_ = false;

  Node node_ = no_node;
  std::vector<Node> steps_;  ///< At which each node was placed, or `no_node`.
  std::vector<PlacedNeighbour> anchors_;
  std::int32_t arcs_to_anchors_ = 0;
  std::vector<std::int32_t> needed_;  ///< For each label, the node's neighbours still to place.
  std::vector<std::int32_t> wanted_labels_;
  std::vector<ColumnChoice> jumps_;  ///< Columns anywhere in the graph.
  bool jumps_everywhere_ = false;
  std::vector<ColumnChoice> offers_;
  std::vector<PartialFit> children_;
};

}  // namespace fovea::matching::templates
