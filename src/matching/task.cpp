#include "matching/task.hpp"

#include <algorithm>

#include "fovea/matching/score.hpp"
#include "matching/events.hpp"
#include "matching/evidence/survival.hpp"

namespace fovea::matching {
namespace {

template <class T>
std::vector<T> owned_part(MPI_Comm comm, const Partition& rows, const std::vector<T>& whole) {
  Outbox<T> outbox(rows.ranks());
  for (int rank = 0; rank < rows.ranks() && rank_of(comm) == 0; ++rank) {
    outbox[rank].assign(whole.begin() + rows.starts()[rank],
                        whole.begin() + rows.starts()[rank + 1]);
  }
  return exchange(comm, outbox);
}

double value_of(const Score& score, Objective objective) {
  if (objective == Objective::overlap) return static_cast<double>(score.conserved_edges);
  return objective == Objective::min_weight ? score.min_weight : score.product;
}

}  // namespace

const fitted::LabelledPair& Task::labelled() const {
  const auto event = events().field_set_up.time();
  if (!labelled_pair)
    labelled_pair = std::make_shared<fitted::LabelledPair>(machine, graph_a, a, graph_b, b);
  return *labelled_pair;
}

Matching gather_pairs(const Task& task, std::span<const Node> owned, Gather to) {
  const auto is_paired = [](Node column) { return column != no_node; };
  if (!any_rank(task.a.comm, std::ranges::any_of(owned, is_paired))) return {};
  Matching mine(owned.begin(), owned.end());
  mine.resize(task.a.rows.owned(), no_node);
  return gather(task.a.comm, mine, to);
}

LocalProblem gather_problem(const Task& task, Gather to) {
  LocalProblem problem{task.a.gathered(to), task.b.gathered(to),
                       gather_pairs(task, task.knowledge.seeds, to)};
  std::vector<Node> rows(problem.a.size());
  std::vector<Node> columns(problem.b.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::iota(columns.begin(), columns.end(), 0);
  task.clues.add_to(problem, std::move(rows), std::move(columns));
  return problem;
}

MatchResult scatter_result(const Task& task, MatchResult whole) {
  MPI_Comm comm = task.a.comm;
  const Partition& rows = task.a.rows;
  Outbox<Alternative> outbox(rows.ranks());
  for (const Alternative& one : whole.alternatives) {
    if (rank_of(comm) == 0) outbox[rows.owner(one.row)].push_back(one);
  }
  whole.alternatives = exchange(comm, outbox);
  for (Alternative& one : whole.alternatives) one.row -= rows.first();
  whole.partners = owned_part(comm, rows, whole.partners);
  whole.confidence = owned_part(comm, rows, whole.confidence);
  auto rivals = static_cast<std::int64_t>(whole.rivals.size());
  broadcast(comm, rivals);
  whole.rivals.resize(rivals);
  for (Rival& rival : whole.rivals) {
    rival = {owned_part(comm, rows, rival.partners), owned_part(comm, rows, rival.confidence)};
  }
  return whole;
}

bool start_scores_higher(const Task& task, std::span<const Node> found) {
  const Objective objective = task.options.objective;
  const auto& start = task.knowledge.start;
  if (objective == Objective::likelihood || !any_rank(task.a.comm, !start.empty())) return false;
  return value_of(score_matching(task.graph_a, task.graph_b, start), objective) >
         value_of(score_matching(task.graph_a, task.graph_b, found), objective);
}

}  // namespace fovea::matching
