// A template and the graph in which it is sought, in the form that both searches read.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fovea/core/graph_assembly.hpp"
#include "fovea/matching/knowledge.hpp"
#include "fovea/matching/match.hpp"
#include "matching/graph/links.hpp"

namespace fovea::matching::templates {

/// For each node of the template, its node of the large graph.
using Fit = std::vector<Node>;

/// Beside the links of a graph: the arcs that each has, each for one relation, direction and
/// weight.
struct LinkArcs {
  [[nodiscard]] bool is_plain() const { return offsets.empty(); }
  /// Ascending; none for the link -1.
  [[nodiscard]] std::span<const EdgeType> operator[](std::int64_t link) const {
    static constexpr EdgeType plain = 0;
    if (link < 0) return {};
    if (is_plain()) return {&plain, 1};
    return arcs.subspan(offsets[link], offsets[link + 1] - offsets[link]);
  }

  ConstArray<std::int64_t> offsets;
  ConstArray<EdgeType> arcs;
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

  /// The whole graph, once on each node of the machine. So that a loop can have arcs like any
  /// link, it stays in its node's row. Collective.
  [[nodiscard]] std::pair<Links, LinkArcs> links_of(const Machine& machine,
                                                    const Graph& graph) const;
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
    const auto added = induced ? large_arcs[image].size() : 0;
    return static_cast<int>(small_arcs[link].size() + added) -
           (induced ? 2 : 1) * kept(link, image);
  }
  /// For two links that exist.
  [[nodiscard]] bool agree(std::int64_t link, std::int64_t image) const {
    return small_arcs.is_plain() || misfit(link, image) == 0;
  }
  /// Whether a node of the template has a label that the large graph has too rarely.
  [[nodiscard]] bool is_short(Node node) const { return supply[labels[node]] < 0; }

  Machine machine;
  bool induced;
  std::uint64_t seed;
  ArcTypes arc_types;
  Links small;
  Links large;
  LinkArcs small_arcs;
  LinkArcs large_arcs;
  /// Counted from 1. A seed and its partner have a label of their own.
  std::vector<std::int32_t> labels;
  /// 0 for one that the template lacks.
  ConstArray<std::int32_t> large_labels;
  std::vector<std::int64_t> supply;  ///< For each label, the large graph's nodes less the small's.
  std::vector<Node> core_degrees;    ///< In the template's 2-core: 0 outside of cycles.
};

}  // namespace fovea::matching::templates
