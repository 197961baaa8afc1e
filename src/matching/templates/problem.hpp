// A template and the graph in which it is sought, in the form that both searches read.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/shared_array.hpp"
#include "fovea/core/graph_assembly.hpp"
#include "fovea/matching/knowledge.hpp"
#include "fovea/matching/match.hpp"

namespace fovea::matching::templates {

/// For each node of the template, its node of the large graph.
using Fit = std::vector<Node>;

/// A graph held once on each node of the machine, with every link in the rows of both of its ends.
/// A link's types stand for the arcs that it has: each for one relation, direction and weight.
class SharedLinks {
 public:
  /// Collective.
  SharedLinks(const Machine& machine, const Graph& symmetric);

  [[nodiscard]] Node size() const { return static_cast<Node>(offsets_.values().size()) - 1; }
  [[nodiscard]] std::int64_t first_link(Node node) const { return offsets_[node]; }
  [[nodiscard]] Node degree(Node node) const {
    return static_cast<Node>(offsets_[node + 1] - offsets_[node]);
  }
  [[nodiscard]] std::span<const Node> operator[](Node node) const {
    return neighbours_.values().subspan(offsets_[node], degree(node));
  }
  [[nodiscard]] bool is_plain() const { return !arc_offsets_; }
  /// The link between two nodes, or -1.
  [[nodiscard]] std::int64_t find(Node from, Node to) const;
  /// Ascending; none for the link -1.
  [[nodiscard]] std::span<const EdgeType> arcs(std::int64_t link) const {
    static constexpr EdgeType plain = 0;
    if (link < 0) return {};
    if (is_plain()) return {&plain, 1};
    return arcs_->values().subspan((*arc_offsets_)[link],
                                   (*arc_offsets_)[link + 1] - (*arc_offsets_)[link]);
  }

 private:
  SharedArray<std::int64_t> offsets_;
  SharedArray<Node> neighbours_;
  std::optional<SharedArray<std::int64_t>> arc_offsets_;
  std::optional<SharedArray<EdgeType>> arcs_;
};

/// What a fit must keep besides edges, types and direction.
enum class Detail {
  labels,     ///< The classes; without classes, all attributes but columns of fractions.
  everything  ///< All attributes, and the weights.
};

/// Whether the two details differ for this pair. Collective.
[[nodiscard]] bool has_finer_detail(const Graph& a, const Graph& b, const Knowledge& knowledge);

/// Says which arcs of the two graphs are alike.
class ArcTypes {
 public:
  /// Collective.
  ArcTypes(const Graph& a, const Graph& b, Detail detail, bool induced);

  /// Collective.
  [[nodiscard]] SharedLinks links_of(const Machine& machine, const Graph& graph) const;
  /// An arc of the template as the user knows it.
  [[nodiscard]] TypedEdge edge_of(Node from, Node to, EdgeType arc) const;

 private:
  using Kind = std::pair<EdgeType, double>;  ///< The template's relation, and a weight.

  /// Calls `visit(from, to, kind)` for the arcs in the owned rows.
  template <class Visit>
  void for_each_arc(const Graph& graph, Visit visit) const;

  bool directed_;
  bool weighted_;
  bool keeps_others_;                   ///< Arcs of kinds that the template lacks matter.
  std::vector<std::string> relations_;  ///< The template's; empty unless both graphs have types.
  std::vector<Kind> kinds_;             ///< The template's, ascending.
};

struct Problem {
  /// Collective.
  Problem(const Machine& where, const Graph& a, const Graph& b, const Knowledge& knowledge,
          Detail detail, const MatchOptions& options);

  /// How many arcs a link of the template shares with one of the large graph.
  [[nodiscard]] int kept(std::int64_t link, std::int64_t image) const;
  /// The arcs that the image lacks, and if `induced` those that it adds. Either link may be -1.
  [[nodiscard]] int misfit(std::int64_t link, std::int64_t image) const {
    const auto added = induced ? large.arcs(image).size() : 0;
    return static_cast<int>(small.arcs(link).size() + added) -
           (induced ? 2 : 1) * kept(link, image);
  }
  /// For two links that exist.
  [[nodiscard]] bool agree(std::int64_t link, std::int64_t image) const {
    return small.is_plain() || misfit(link, image) == 0;
  }
  /// Whether a node of the template has a label that the large graph has too rarely.
  [[nodiscard]] bool is_short(Node node) const { return supply[labels[node]] < 0; }

  Machine machine;
  bool induced;
  std::uint64_t seed;
  ArcTypes arc_types;
  SharedLinks small;
  SharedLinks large;
  /// Counted from 1. A seed and its partner have a label of their own.
  std::vector<std::int32_t> labels;
  /// 0 for one that the template lacks.
  std::optional<SharedArray<std::int32_t>> large_labels;
  std::vector<std::int64_t> supply;  ///< For each label, the large graph's nodes less the small's.
  std::vector<Node> core_degrees;    ///< In the template's 2-core: 0 outside of cycles.
};

}  // namespace fovea::matching::templates
