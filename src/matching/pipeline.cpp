#include "matching/pipeline.hpp"

#include <algorithm>
#include <bit>

#include "core/random.hpp"
#include "fovea/core/error.hpp"
#include "matching/events.hpp"
#include "matching/graph/complement.hpp"
#include "matching/model/fit.hpp"
#include "matching/model_choice.hpp"
#include "matching/stages.hpp"
#include "matching/symmetry/exact_copy.hpp"

namespace fovea::matching {
namespace {

constexpr std::int64_t most_entries_of_a_copy = std::int64_t{1} << 27;

/// On rank 0, a digest of each node's attributes and of its weights, which links hold rounded.
std::vector<std::uint64_t> labels_of(const Graph& graph, bool with_weights,
                                     std::span<const std::uint64_t> attribute_keys) {
  std::vector<std::uint64_t> mine(graph.rows.owned());
  for (Node row = 0; row < graph.rows.owned() && with_weights; ++row) {
    for (auto entry = graph.offsets[row]; entry < graph.offsets[row + 1]; ++entry) {
      mine[row] += mix(std::bit_cast<std::uint64_t>(graph.weight(entry)));
    }
  }
  auto labels = gather(graph.comm, mine, Gather::to_first_rank);
  for (std::size_t node = 0; node < attribute_keys.size(); ++node)
    labels[node] += attribute_keys[node];
  return labels;
}

std::uint64_t degree_digest(const Links& links) {
  std::uint64_t sum = 0;
  for (Node row = 0; row < links.rows.owned(); ++row) sum += mix(golden_step + links.degree(row));
  return all_sum(links.comm, sum);
}

MatchResult as_result(const ExactCopy& copy, int top) {
  MatchResult result{.partners = copy.partners, .exact_copy = true};
  for (Node row = 0; row < std::ssize(copy.partners); ++row) {
    result.confidence.push_back(copy.confidence(row));
    if (top == 1) continue;
    for (const Node column : copy.alternatives(row, top - 1)) {
      result.alternatives.push_back({row, column, copy.confidence(row)});
    }
  }
  return result;
}

/// An edge of negative weight lowers `min_weight` if it is conserved, so a copy is not the best.
bool gains_by_losing_edges(const Task& task) {
  const auto is_negative = [](double weight) { return weight < 0; };
  return task.options.objective == Objective::min_weight &&
         any_rank(task.a.comm, std::ranges::any_of(task.graph_a.weights, is_negative));
}

/// Looks for an isomorphism on rank 0, if the degrees allow one.
std::optional<MatchResult> match_exact_copy(const Task& task) {
  if (task.clues.has_priors() || task.shifts_balance() || gains_by_losing_edges(task) ||
      degree_digest(task.a) != degree_digest(task.b) ||
      entries_of(task.graph_a) > most_entries_of_a_copy) {
    return {};
  }
  const auto timer = task.run.phase("exact copy");
  const auto event = events().exact_copy.time();
  const LocalProblem problem = gather_problem(task, Gather::to_first_rank);
  const bool with_weights = task.graph_a.weighted && task.graph_b.weighted &&
                            task.graph_a.directed == task.graph_b.directed;
  const auto labels_a = labels_of(task.graph_a, with_weights, problem.a.bonus_keys);
  const auto labels_b = labels_of(task.graph_b, with_weights, problem.b.bonus_keys);
  MatchResult whole;
  if (rank_of(task.a.comm) == 0) {
    const auto must_stop = [&] { return task.run.seconds_left() <= 0; };
    const auto copy = find_exact_copy(problem, {labels_a, labels_b, task.options.seed, must_stop});
    if (copy) whole = as_result(*copy, task.options.top);
    // Likeness and types, which it has not heeded, may tell the isomorphisms apart.
    if (task.clues.has_likenesses() || task.has_types()) {
      whole.exact_copy = copy && std::ranges::count(whole.confidence, 1) == problem.a.size();
    }
  }
  broadcast(task.a.comm, whole.exact_copy);
  if (!whole.exact_copy) return {};
  return scatter_result(task, std::move(whole));
}

MatchResult match_checked(const Graph& a, const Graph& b, const Knowledge& knowledge,
                          const MatchOptions& options, Run& run) {
  // An explicit objective is the number that `score_matching` gives, which heeds everything.
  const bool explicit_objective = options.objective != Objective::likelihood;
  const LinkKind kind = explicit_objective
                            ? LinkKind{a.directed || b.directed, a.weighted || b.weighted}
                            : LinkKind{a.directed && b.directed, a.weighted && b.weighted};
  const Machine machine{run.comm(), options.ranks_per_node};
  const Links links_a(a, kind);
  const Links links_b(b, kind);
  Clues clues(machine, links_a, links_b, knowledge);
  const Task task{machine, a, b, links_a, links_b, knowledge, clues, options, run};

  if (auto copy = match_exact_copy(task)) return std::move(*copy);
  if (explicit_objective) return refine(task, grow(task, Starts::search, run.resumed()));
  return match_by_likelihood(task);
}

}  // namespace

MatchResult run_pipeline(const Graph& a, const Graph& b, const Knowledge& knowledge,
                         const MatchOptions& options, Run& run) {
  const auto timer = run.phase("prepare");
  // The edges that are missing say the same in less, and the model of chance is for sparse graphs.
  if (options.objective == Objective::likelihood && a.directed == b.directed &&
      a.nodes() == b.nodes() && !(a.typed() && b.typed()) && is_nearly_complete(a) &&
      is_nearly_complete(b)) {
    return match_checked(complement(a), complement(b), knowledge, options, run);
  }
  return match_checked(a, b, knowledge, options, run);
}

MemoryNeed memory_to_match(const Graph& a, const Graph& b, const MatchOptions& options) {
  if (a.typed() && b.typed()) return fitted::memory_to_fit(a, b, options.effort);
  // Bytes, as measured on the arrays that are alive while the matching grows.
  const double nodes_a = a.nodes();
  const double nodes_b = b.nodes();
  const auto entries_a = static_cast<double>(entries_of(a));
  const auto entries_b = static_cast<double>(entries_of(b));
  const double per_entry = a.weighted || a.directed ? 26 : 4;
  const bool alone = size_of(a.comm) == 1;
  MemoryNeed need{.divided = 190 * nodes_a + 40 * nodes_b + per_entry * (entries_a + entries_b),
                  .per_node = 50 * nodes_b};
  if (is_held_whole(a, b, options)) {
    need.per_rank = 600 * (nodes_a + nodes_b) + 2 * per_entry * (entries_a + entries_b);
  } else if (!alone) {
    const double ranks = size_of(a.comm);
    const double ghosts = std::min(entries_a, nodes_a * (ranks - 1));
    need.divided += 4 * entries_a + 28 * ghosts;
    need.per_node += 8 * nodes_b + 4 * entries_b;
  }
  return need;
}

}  // namespace fovea::matching
