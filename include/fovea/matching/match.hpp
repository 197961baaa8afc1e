#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fovea/attention/attention.hpp"
#include "fovea/core/graph.hpp"
#include "fovea/matching/knowledge.hpp"
#include "fovea/matching/objective.hpp"
#include "fovea/run/effort.hpp"
#include "fovea/run/run.hpp"

namespace fovea::matching {

inline constexpr int all_solutions = INT32_MAX;

struct MatchOptions {
  Objective objective = Objective::likelihood;
  Effort effort = Effort::normal;
  std::uint64_t seed = 1;
  int top = 1;        ///< Candidates wanted for each node, its partner included.
  int solutions = 1;  ///< Whole matchings wanted, the answer included.
  /// Whether a first graph that is much smaller than the second is sought in it as a template.
  bool seeks_template = true;
  bool induced = false;  ///< A template's missing edges must stay missing.
  /// If set, a template's exact fits go here as they are found, the answer first, and not into
  /// `rivals`. Collective: each rank gets some fits, one after another, with a partner and a
  /// confidence for every node of A. Earlier ranks have earlier fits.
  std::function<void(std::span<const Node> fits, std::span<const float> confidence)> on_fits{};
  /// The clues' share of the evidence, from 0 to 1. If unset, it is fitted to the pair.
  std::optional<double> trust_clues{};
  /// Moves the window of rows while the matching grows.
  AttentionOptions attention{.share = 1.0 / 32};
  int ranks_per_node = 0;  ///< If positive, splits real nodes into imitated ones of this size.
};

/// A node of B that a node of A may be, other than its partner.
struct Alternative {
  Node row = no_node;  ///< Counted from this rank's first.
  Node column = no_node;
  float probability = 0;
};

/// A whole matching that fits about as well as the answer, such as its mirror image.
struct Rival {
  std::vector<Node> partners;     ///< For the owned rows.
  std::vector<float> confidence;  ///< The probability of each pair, over all solutions.
};

/// An edge of A, by global ids.
struct TypedEdge {
  Node from = no_node;
  Node to = no_node;
  std::string type{};  ///< Empty unless both graphs have types.
};

/// How a template fits; the same on all ranks.
struct TemplateFit {
  bool is_exact = false;
  /// The search has met every exact fit, or else has proved that no fit is better than this one.
  bool is_complete = false;
  std::optional<std::int64_t> fits{};    ///< The number of exact fits, if it is known.
  std::optional<std::int64_t> listed{};  ///< Of them, if `solutions` asked for a list.
  std::vector<TypedEdge> missing_edges{};
  std::int64_t added_edges = 0;  ///< Counted only if `induced`.
  std::int64_t other_labels = 0;
};

/// The answer for the rows of A that this rank owns.
struct MatchResult {
  std::vector<Node> partners;     ///< `no_node` for none. No node of B appears twice.
  std::vector<float> confidence;  ///< The probability that the partner is right; 0 for none.
  /// Up to `top` - 1 for each row, by row and then by falling probability.
  std::vector<Alternative> alternatives{};
  bool exact_copy = false;      ///< The matching keeps every edge and weight.
  bool unrelated = false;       ///< No more structure is shared than chance would give.
  bool converged = true;        ///< False if the time limit cut the work short.
  std::vector<Rival> rivals{};  ///< Up to `solutions` - 1, the likeliest first.
  /// The probability of the answer as a whole, and then of each rival that was found, even if it is
  /// not in `rivals`. Empty if none was.
  std::vector<double> solution_probabilities{};
  /// A node of A, by its global id, whose true partner would best tell the solutions apart.
  Node deciding_node = no_node;
  std::optional<TemplateFit> fit{};  ///< Set if the answer comes from the search for a template.
};

/// Finds which node of `b` each node of `a` is. Direction and weights count if both graphs have
/// them. Ties break on node ids, so those of the two graphs should be unrelated, as they are when
/// the graphs are read with different salts.
///
/// Collective on `run.comm()`, which the graphs must share. Without a time limit, the answer does
/// not depend on the number of ranks.
[[nodiscard]] MatchResult match(const Graph& a, const Graph& b, const Knowledge& knowledge,
                                const MatchOptions& options, Run& run);

/// The peak memory of reading two such graphs and matching them. Collective.
[[nodiscard]] MemoryNeed memory_to_match(const Graph& a, const Graph& b,
                                         const MatchOptions& options);

}  // namespace fovea::matching
