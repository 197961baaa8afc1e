#pragma once

#include <tsl/robin_map.h>

#include <vector>

#include <map>

#include "fovea/run/run.hpp"
#include "matching/evidence/beliefs.hpp"
#include "matching/graph/link_labels.hpp"

namespace fovea::matching::fitted {

/// The two graphs of a pair, with their labels. The graphs and links must outlive it.
struct LabelledPair {
  /// Collective.
  LabelledPair(const Machine& where, const Graph& graph_a, const Links& links_a,
               const Graph& graph_b, const Links& links_b, bool heeds_types = true)
      : machine(where),
        a(graph_a, links_a, heeds_types && graph_a.typed() && graph_b.typed()),
        b(graph_b, links_b, heeds_types && graph_a.typed() && graph_b.typed()),
        whole_b(where, b) {}

  Machine machine;
  LabelledLinks a;
  LabelledLinks b;
  LabelIndex whole_b;
};

/// Which label of A is which label of B. Among the links whose ends are both matched,
///
///     survival(t, t') = (links with t whose image has t') / sqrt(links with t * links with t')
///
/// Before anything is counted, types of the same name are taken to correspond.
class Survival {
 public:
  struct Entry {
    Label a;
    Label b;
    float links;  ///< Conserved ones.
    float rate;
  };

  explicit Survival(const LabelledPair& pair);

  /// Collective. Counts the links of the rows that have a likely column.
  void count(const Beliefs& beliefs);

  [[nodiscard]] float operator()(Label a, Label b) const {
    const auto found = rates_.find(key_of(a, b));
    return found == rates_.end() ? 0 : found->second;
  }
  /// The pairs whose rate is not 0, in order.
  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }

 private:
  struct Counts;
  struct Scatter {
    std::size_t operator()(std::uint64_t key) const { return key * 0x9e3779b97f4a7c15ULL >> 32; }
  };

  static std::uint64_t key_of(Label a, Label b) { return static_cast<std::uint64_t>(a) << 32 | b; }
  void count_row(const Beliefs& beliefs, Node row, Counts& counts);

  const LabelledPair& pair_;
  std::vector<std::pair<Label, Label>> namesakes_;
  std::vector<const LinkLabels*> link_to_;  ///< For each column, from the partner in hand.
  std::vector<Entry> entries_;
  tsl::robin_map<std::uint64_t, float, Scatter> rates_;
};

/// For pairs of types, the ends of the conserved links that have them.
[[nodiscard]] std::map<std::pair<EdgeType, EdgeType>, float> type_meetings(
    const Survival& survival, const LabelledPair& pair);

/// Writes which type of B each type of A is, if the graphs have types, into the summary and report.
void report_types(const Survival& survival, const LabelledPair& pair, Run& run);

}  // namespace fovea::matching::fitted
