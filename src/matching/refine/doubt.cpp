#include "matching/refine/doubt.hpp"

#include <algorithm>

#include "core/petsc_vector.hpp"
#include "matching/events.hpp"
#include "matching/grow/row.hpp"

namespace fovea::matching {
namespace {

constexpr float beyond_doubt = 0.99F;
constexpr float least_closure_for_twins = 0.01F;
constexpr Node largest_open_degree = 1024;
constexpr Node largest_twin_degree = 128;
constexpr Node well_linked_degree = 8;

/// Whether the row would keep all but one of its conserved links at a neighbour's column. Two such
/// rows confirm each other whichever way round they are, so growth is sure of them.
bool has_linked_twin(const PreparedPair& pair, Node row, std::span<const Node> partners,
                     std::vector<Node>& conserved) {
  const Links& b = pair.b;
  const Node own = partners[row];
  if (pair.a.degree(row) > largest_twin_degree) return false;
  conserved.clear();
  for (const Node neighbour : pair.matrix.columns_of(row)) {
    if (std::ranges::binary_search(b[own], partners[neighbour]))
      conserved.push_back(partners[neighbour]);
  }
  return std::ranges::any_of(conserved, [&](Node other) {
    if (std::abs(b.degree(other) - b.degree(own)) > 2 + b.degree(own) / 4) return false;
    int lost = 0;
    return std::ranges::all_of(conserved, [&](Node column) {
      return column == other || std::ranges::binary_search(b[other], column) || ++lost <= 1;
    });
  });
}

}  // namespace

std::vector<char> entangled_rows(const Task& task, const PreparedPair& pair,
                                 const MatchResult& grown) {
  const auto event = events().cut.time();
  const GraphMatrix& matrix = pair.matrix;
  const Node rows = task.a.rows.owned();
  std::vector<char> doubtful(rows);
  for (Node row = 0; row < rows; ++row)
    doubtful[row] = grown.confidence[row] < beyond_doubt ? 1 : 0;

  // A hub would draw all of its leaves into one region.
  for (Node row = 0; row < rows; ++row) {
    if (task.a.degree(row) > largest_open_degree && grown.confidence[row] > 0.5F) doubtful[row] = 0;
  }
  if (pair.closure >= least_closure_for_twins) {
    std::vector<Node> partners = grown.partners;
    partners.resize(matrix.local_size());
    matrix.ghosts().all().refresh(std::span(partners));
    std::vector<Node> scratch;
    for (Node row = 0; row < rows; ++row) {
      if (doubtful[row] == 0 && has_linked_twin(pair, row, partners, scratch)) doubtful[row] = 1;
    }
  }
  for (Node row = 0; row < std::ssize(task.knowledge.seeds); ++row) {
    if (task.knowledge.seeds[row] != no_node) doubtful[row] = 0;
  }
  // An explicit objective wants every edge that can be had, and growth stores few candidates.
  const MatchOptions& options = task.options;
  if (options.objective != Objective::likelihood || options.effort == Effort::high ||
      options.top > stored_neurons) {
    return doubtful;
  }

  const Vector marked = make_vector(task.a.comm, rows);
  const Vector marked_neighbours = make_vector(task.a.comm, rows);
  std::ranges::copy(doubtful, WriteView(marked.get()).begin());
  check(MatMult(matrix.as_petsc().get(), marked.get(), marked_neighbours.get()));
  const ReadView counts(marked_neighbours.get());
  for (Node row = 0; row < rows; ++row) {
    if (counts[row] == 0 && task.a.degree(row) < well_linked_degree) doubtful[row] = 0;
  }
  return doubtful;
}

}  // namespace fovea::matching
