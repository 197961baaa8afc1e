#include "matching/refine/component_rivals.hpp"

#include <algorithm>

#include "matching/alternatives.hpp"
#include "matching/graph/components.hpp"
#include "matching/refine/region_problem.hpp"
#include "matching/start/guesses.hpp"
#include "matching/start/rivals.hpp"

namespace fovea::matching {
namespace {

/// For every column, the number of its component among those that may have rivals, or `no_node`.
std::vector<Node> number_components(const Task& task, const Links& b, const MatchResult& result) {
  // Chains move between the fits of a smaller component, and of a tree, by themselves.
  constexpr Node fewest_sure_rows = 8;
  const Components components(b);
  std::vector<Node> sure(b.size());
  for (std::size_t row = 0; row < result.partners.size(); ++row) {
    if (result.confidence[row] > confident) ++sure[components.root[result.partners[row]]];
  }
  all_reduce(task.a.comm, std::span(sure), MPI_SUM);
  std::vector<std::int64_t> ends(b.size());
  for (Node column = 0; column < b.size(); ++column)
    ends[components.root[column]] += b.degree(column);
  std::vector<Node> numbers(b.size(), no_node);
  for (Node column = 0, count = 0; column < b.size(); ++column) {
    const Node size = components.size_at(column);
    const bool is_first =
        sure[column] >= fewest_sure_rows && ends[column] >= 2 * size && 2 * size <= b.size();
    numbers[column] = is_first ? count++ : numbers[components.root[column]];
  }
  return numbers;
}

/// Whether the guesses speak against the answer, or a growth from those that it contradicts fits.
bool is_in_doubt(const Task& task, const RegionProblem& part) {
  const LocalProblem& problem = part.problem;
  const PreparedPair pair({}, problem.a, problem.b, problem.bonus);
  const std::vector<Hint> guesses = guess_hubs(pair);
  if (may_have_rivals(MPI_COMM_SELF, part.start, guesses, problem.pinned, /*least_share=*/0.5))
    return true;
  MatchResult answer{part.start, std::vector<float>(part.start.size(), 1)};
  find_rivals(pair,
              {.guesses = guesses,
               .seeds = problem.pinned,
               .attention = task.options.attention,
               .watcher = [](const Window&, double) { return true; }},
              answer);
  return !answer.rivals.empty() || answer.partners != part.start;
}

/// In global ids.
struct Revision {
  Alternative pair;
  std::int32_t is_partner;
};

/// @return False if the time limit cut the work short.
bool refine_alone(const Task& task, RegionProblem part, Outbox<Revision>& outbox) {
  // Only a whole graph gets replicas.
  for (Links* graph : {&part.problem.a, &part.problem.b}) {
    graph->whole_degrees.clear();
    graph->whole_size = 0;
    graph->whole_links = 0;
  }
  if (!is_in_doubt(task, part)) return true;
  RefineOptions options = task.refine_options();
  options.budget = static_cast<double>(part.rows.size()) /
                   std::max<double>(task.a.rows.total(), rows_served_in_full);
  Run alone(MPI_COMM_SELF, {.time_limit = task.run.seconds_left()});
  const MatchResult refined = refine(part.problem, part.start, options, alone);
  const auto send = [&](Alternative one, bool is_partner) {
    if (!part.rows[one.row].is_open) return;
    one.row = part.rows[one.row].node;
    if (one.column != no_node) one.column = part.columns[one.column].node;
    outbox[task.a.rows.owner(one.row)].push_back({one, is_partner ? 1 : 0});
  };
  for (Node row = 0; row < std::ssize(part.rows); ++row)
    send({row, refined.partners[row], refined.confidence[row]}, true);
  for (const Alternative& one : refined.alternatives) send(one, false);
  return refined.converged;
}

}  // namespace

void refine_components(const Task& task, const Links& b, MatchResult& result) {
  // In a larger graph, a sample must first show that its lesser components matter.
  constexpr Node most_columns_unsampled = 100'000;
  if (b.size() > most_columns_unsampled && !is_dust(b)) return;
  const auto timer = task.run.phase("rivals");
  const std::vector<Node> numbers = number_components(task, b, result);
  const Node count = std::ranges::max(numbers) + 1;
  if (count == 0) return;
  const Regions regions = cut_by_columns(task, result.partners, numbers, count);
  const Partition& rows = task.a.rows;
  Outbox<Revision> outbox(rows.ranks());
  bool converged = true;
  for (Node first = 0; first < count && task.run.safe_point(); first += rows.ranks()) {
    const Node region = first + rank_of(task.a.comm);
    if (region < count)
      converged = refine_alone(task, {task, regions, region}, outbox) && converged;
  }
  result.converged = !any_rank(task.a.comm, !converged) && result.converged;

  const auto revisions = exchange(task.a.comm, outbox);
  std::vector<bool> is_revised(rows.owned());
  for (const Revision& one : revisions) is_revised[one.pair.row - rows.first()] = true;
  std::erase_if(result.alternatives, [&](const Alternative& one) { return is_revised[one.row]; });
  for (auto [one, is_partner] : revisions) {
    one.row -= rows.first();
    if (is_partner == 0) {
      result.alternatives.push_back(one);
    } else {
      // Alone, it cannot tell whether another component would do as well.
      result.partners[one.row] = one.column;
      result.confidence[one.row] = std::min(result.confidence[one.row], one.probability);
    }
  }
  tidy_alternatives(result, task.options.top);
}

}  // namespace fovea::matching
