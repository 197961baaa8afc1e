#include "matching/refine/from_smaller_side.hpp"

#include <algorithm>

#include "matching/refine/vicinity.hpp"

namespace fovea::matching {
namespace {

LocalProblem turned_round(LocalProblem problem) {
  const Node columns = problem.b.size();
  LocalProblem turned{std::move(problem.b), std::move(problem.a),
                      inverted(problem.pinned, columns)};
  if (!problem.bonus) return turned;
  turned.has_classes = problem.has_classes;
  turned.bonus = [bonus = std::move(problem.bonus)](Node i, Node a) { return bonus(a, i); };
  turned.favoured.resize(columns);
  for (Node row = 0; row < std::ssize(problem.favoured); ++row) {
    for (const Node column : problem.favoured[row]) turned.favoured[column].push_back(row);
  }
  return turned;
}

Rival turned_round(const Rival& found, Node columns) {
  std::vector<float> confidence(columns);
  for (Node row = 0; row < std::ssize(found.partners); ++row) {
    if (found.partners[row] != no_node) confidence[found.partners[row]] = found.confidence[row];
  }
  return {inverted(found.partners, columns), std::move(confidence)};
}

MatchResult turned_round(MatchResult found, Node columns) {
  if (found.deciding_node != no_node) found.deciding_node = found.partners[found.deciding_node];
  Rival answer = turned_round(Rival{found.partners, found.confidence}, columns);
  found.partners = std::move(answer.partners);
  found.confidence = std::move(answer.confidence);
  for (Rival& rival : found.rivals) rival = turned_round(rival, columns);
  for (Alternative& one : found.alternatives) std::swap(one.row, one.column);
  return found;
}

}  // namespace

MatchResult refine_from_smaller_side(LocalProblem problem, const Matching& start,
                                     const RefineOptions& options, Run& run,
                                     const Run::Save& save_context) {
  const Node rows = problem.a.size();
  const Node columns = problem.b.size();
  if (rows / 2 <= columns) return refine_in_vicinity(problem, start, options, run, save_context);
  RefineOptions turned = options;
  for (Matching& rival : turned.rivals) rival = inverted(rival, columns);
  return turned_round(refine_in_vicinity(turned_round(std::move(problem)), inverted(start, columns),
                                         turned, run, save_context),
                      rows);
}

}  // namespace fovea::matching
