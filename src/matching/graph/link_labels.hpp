#pragma once

// A label is what a node can see of an edge: its type, its class of weight and its direction.

#include <array>
#include <string>
#include <vector>

#include "core/shared_array.hpp"
#include "fovea/core/graph.hpp"
#include "matching/graph/links.hpp"

namespace fovea::matching::fitted {

using Label = std::int32_t;
inline constexpr Label no_label = -1;

/// The edges between a node and one neighbour. Of more than `capacity`, the rarest count.
struct LinkLabels {
  static constexpr int capacity = 3;

  std::array<Label, capacity> labels{no_label, no_label, no_label};  ///< Empty places come last.
  /// One over the root of the number of the node's links that have the label.
  std::array<float, capacity> narrowness{};

  [[nodiscard]] int size() const { return 1 + (labels[1] >= 0 ? 1 : 0) + (labels[2] >= 0 ? 1 : 0); }
};

/// The labels of the links of this rank's rows.
class LabelledLinks {
 public:
  /// Collective. `links` must be those of `graph`, and both must outlive it.
  /// @param heeds_types If not, all edges are of one type.
  LabelledLinks(const Graph& graph, const Links& links, bool heeds_types);

  [[nodiscard]] const Links& links() const { return links_; }
  /// Beside the row's neighbours.
  [[nodiscard]] std::span<const LinkLabels> operator[](Node row) const {
    return std::span(labels_).subspan(links_.offsets[row], links_.degree(row));
  }
  /// Each link's labels as the neighbour sees them. Collective.
  [[nodiscard]] LargeVector<LinkLabels> seen_by_neighbours() const;

  [[nodiscard]] int types() const { return std::max(1, static_cast<int>(type_names_.size())); }
  [[nodiscard]] std::span<const std::string> type_names() const { return type_names_; }
  [[nodiscard]] int labels_per_type() const { return weight_classes() * ways_; }
  [[nodiscard]] Label count() const { return types() * labels_per_type(); }
  [[nodiscard]] int weight_classes() const { return static_cast<int>(class_bounds_.size()) + 1; }
  [[nodiscard]] int ways() const { return ways_; }
  [[nodiscard]] Label label(EdgeType type, int weight_class, int way) const {
    return (type * weight_classes() + weight_class) * ways_ + way;
  }

 private:
  void label_edges(const Graph& graph);
  void measure_narrowness();

  const Links& links_;
  std::span<const std::string> type_names_;
  int ways_;
  std::vector<double> class_bounds_;
  LargeVector<LinkLabels> labels_;
};

/// An index of the second graph's links by their labels, so that a row weighs a label once for all
/// the links of a node that have it, which saves about a tenth of a fit's time. Rows read it at
/// random, so it is held once on each node of the machine.
class LabelIndex {
 public:
  /// The links of one node that have the same labels.
  struct Bundle {
    LinkLabels labels;
    Node size;
  };

  /// Collective.
  LabelIndex(const Machine& machine, const LabelledLinks& mine);

  [[nodiscard]] Node size() const { return static_cast<Node>(starts_.values().size()) - 1; }
  [[nodiscard]] Node degree(Node node) const {
    return static_cast<Node>(starts_[node + 1].link - starts_[node].link);
  }

  /// Calls `visit(labels, neighbours)` for each bundle. The neighbours ascend.
  template <class Visit>
  void for_each_bundle(Node node, Visit visit) const {
    const Node* neighbours = neighbours_.values().data() + starts_[node].link;
    for (auto k = starts_[node].bundle; k < starts_[node + 1].bundle; ++k) {
      visit(bundles_[k].labels, std::span(neighbours, bundles_[k].size));
      neighbours += bundles_[k].size;
    }
  }

  // In two steps, since the second needs what the first fetches.
  void prefetch_start(Node node) const { __builtin_prefetch(&starts_[node]); }
  void prefetch_links(Node node) const {
    __builtin_prefetch(bundles_.values().data() + starts_[node].bundle);
    __builtin_prefetch(neighbours_.values().data() + starts_[node].link);
  }

 private:
  struct Start {
    std::int64_t link;
    std::int64_t bundle;
  };
  struct OwnedRows {
    std::vector<Start> starts;
    std::vector<Bundle> bundles;
    std::vector<Node> neighbours;
  };

  static OwnedRows bundle(const LabelledLinks& mine);
  LabelIndex(const Machine& machine, const OwnedRows& part)
      : starts_(machine, part.starts),
        bundles_(machine, part.bundles),
        neighbours_(machine, part.neighbours) {}

  SharedArray<Start> starts_;
  SharedArray<Bundle> bundles_;
  SharedArray<Node> neighbours_;
};

}  // namespace fovea::matching::fitted
