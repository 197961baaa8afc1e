#include "matching/refine/regions.hpp"

#include <algorithm>
#include <numeric>

#include "matching/alternatives.hpp"
#include "matching/graph/sorted.hpp"
#include "matching/refine/cut.hpp"
#include "matching/refine/doubt.hpp"
#include "matching/refine/vicinity.hpp"
#include "matching/start/packing.hpp"

namespace fovea::matching {
namespace {

constexpr Node regions_per_batch = 256;  // between two chances to save, if there are few ranks
constexpr const char* regions_done = "regions.done";

/// What a region says of one of its open rows. Ids are global.
struct Finding {
  Node row;
  Node column;
  float probability;
  std::int32_t is_partner;
};

/// A region as a problem of its own. Its nodes are numbered in the order of their global ids.
class RegionProblem {
 public:
  RegionProblem(const Task& task, const PreparedPair& pair, const Regions& regions, Node region)
      : rows_(members_of(regions.a, region)), columns_(members_of(regions.b, region)) {
    // Only a settled pair with links to open nodes in both graphs can be conserved with.
    const auto all_rows = rows_;
    std::erase_if(rows_, [&](const Member& one) {
      return !one.is_open && place_of(columns_, one.partner) == no_node;
    });
    std::erase_if(columns_, [&](const Member& one) {
      return !one.is_open && place_of(all_rows, one.partner) == no_node;
    });
    problem.a = graph_of(task.a, pair.degrees_a, rows_, regions.a, region);
    problem.b = graph_of(task.b, pair.degrees_b, columns_, regions.b, region);
    for (const Member& row : rows_) {
      start.push_back(place_of(columns_, row.partner));
      problem.pinned.push_back(row.is_open ? no_node : start.back());
    }
    task.clues.add_to(problem, ids_of(rows_), ids_of(columns_));
  }

  void report(const MatchResult& refined, std::vector<Finding>& findings) const {
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      if (!rows_[row].is_open) continue;
      const Node place = refined.partners[row];
      findings.push_back({rows_[row].node, place == no_node ? no_node : columns_[place].node,
                          refined.confidence[row], 1});
    }
    for (const Alternative& one : refined.alternatives) {
      if (rows_[one.row].is_open)
        findings.push_back({rows_[one.row].node, columns_[one.column].node, one.probability, 0});
    }
  }

  /// For the rows that `packing` has something to say of.
  void report(const Packing& packing, std::vector<Finding>& findings) const {
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const Node place = packing.pairs[row];
      if (place == start[row] && packing.confidence[row] == 0) continue;
      findings.push_back({rows_[row].node, place == no_node ? no_node : columns_[place].node,
                          packing.confidence[row], 1});
    }
  }

  LocalProblem problem;
  Matching start;

 private:
  static std::vector<Member> members_of(const RegionSide& side, Node region) {
    const auto range = entries_with(side.members, region, &Member::region);
    return {range.begin(), range.end()};
  }

  static Node place_of(std::span<const Member> members, Node node) {
    const auto at = std::ranges::lower_bound(members, node, {}, &Member::node);
    return at != members.end() && at->node == node ? static_cast<Node>(at - members.begin())
                                                   : no_node;
  }

  static std::vector<Node> ids_of(std::span<const Member> members) {
    std::vector<Node> ids(members.size());
    std::ranges::transform(members, ids.begin(), &Member::node);
    return ids;
  }

  static Links graph_of(const Links& whole, const DegreeTable& degrees,
                        std::span<const Member> members, const RegionSide& side, Node region) {
    std::vector<MemberLink> links;
    for (const MemberLink& link : entries_with(side.links, region, &MemberLink::region)) {
      const Node from = place_of(members, link.from);
      const Node to = place_of(members, link.to);
      if (to == no_node) continue;
      links.push_back({region, from, to, link.weights});
      if (!members[to].is_open)
        links.push_back({region, to, from, {link.weights.in, link.weights.out}});
    }
    std::ranges::sort(links, {},
                      [](const MemberLink& link) { return std::pair(link.from, link.to); });

    LinkArrays arrays;
    arrays.offsets.resize(members.size() + 1);
    for (const MemberLink& link : links) {
      ++arrays.offsets[link.from + 1];
      arrays.neighbours.push_back(link.to);
      if (whole.has_weights) arrays.weights.push_back(link.weights);
    }
    std::partial_sum(arrays.offsets.begin(), arrays.offsets.end(), arrays.offsets.begin());
    for (const Member& member : members) {
      if (whole.has_loops) arrays.loops.push_back(member.loop);
    }
    Links graph(std::move(arrays), whole.directed);
    graph.whole_size = whole.rows.total();
    graph.whole_links = degrees.ends();
    for (const Member& member : members) graph.whole_degrees.push_back(member.degree);
    return graph;
  }

  std::vector<Member> rows_;
  std::vector<Member> columns_;
};

/// Whether the open rows are one tangle that spans the graph, as when growth has failed.
bool spans_the_graph(const PreparedPair& pair, std::span<const char> open) {
  constexpr float percolating_degree = 3;
  const Links& a = pair.a;
  std::int64_t ends = 0;
  for (Node row = 0; row < a.rows.owned(); ++row) ends += open[row] != 0 ? a.degree(row) : 0;
  return 2 * all_sum(a.comm, ends) > pair.degrees_a.ends() &&
         pair.degrees_a.mean() > percolating_degree && !is_dust(pair.b);
}

bool only_packs(const Task& task) {
  return task.options.effort == Effort::fast && task.options.objective == Objective::likelihood;
}

bool leaves_many_unmatched(const Task& task, const MatchResult& grown) {
  const std::int64_t unmatched = std::ranges::count(grown.partners, no_node);
  const std::int64_t surplus = std::max(0, task.a.rows.total() - task.b.rows.total());
  const std::int64_t many = std::max<std::int64_t>(rows_per_loose_region, task.a.rows.total() / 20);
  return all_sum(task.a.comm, unmatched) - surplus > many;
}

/// @return False if the time limit cut the work short.
bool solve_region(const Task& task, const PreparedPair& pair, const Regions& regions, Node region,
                  std::vector<Finding>& findings) {
  const bool packs = region >= regions.first_loose && task.clues.empty();
  if (only_packs(task) && !packs) return true;
  const RegionProblem part(task, pair, regions, region);
  const Packing packing = packs ? pack_components(part.problem, part.start) : Packing{part.start};
  // Among several loose regions, a component that noise has changed has lost its partner.
  const bool is_guesswork = packs && regions.count - regions.first_loose > 1 &&
                            task.options.objective == Objective::likelihood;
  if (only_packs(task) || is_guesswork) {
    part.report(packing, findings);
    return true;
  }
  RefineOptions options = task.refine_options();
  options.budget = affordable_budget(regions.open_rows, task.a.rows.total());
  Run alone(MPI_COMM_SELF, {.time_limit = task.run.seconds_left()});
  const MatchResult refined = refine_in_vicinity(part.problem, packing.pairs, options, alone);
  part.report(refined, findings);
  return refined.converged;
}

void apply(const Task& task, std::span<const Finding> findings, MatchResult& result) {
  const Partition& rows = task.a.rows;
  Outbox<Finding> outbox(rows.ranks());
  for (const Finding& finding : findings) outbox[rows.owner(finding.row)].push_back(finding);
  std::vector<char> revised(rows.owned());
  std::vector<Alternative> alternatives;
  for (const Finding& finding : exchange(task.a.comm, outbox)) {
    const Node row = finding.row - rows.first();
    revised[row] = 1;
    if (finding.is_partner == 0) {
      alternatives.push_back({row, finding.column, finding.probability});
    } else {
      result.partners[row] = finding.column;
      result.confidence[row] = finding.probability;
    }
  }
  std::erase_if(result.alternatives, [&](const Alternative& one) { return revised[one.row] != 0; });
  result.alternatives.insert(result.alternatives.end(), alternatives.begin(), alternatives.end());
  tidy_alternatives(result, task.options.top);
}

}  // namespace

double affordable_budget(std::int64_t open_rows, Node rows) {
  constexpr double least = 0.02;
  const double fully_served = 10'000 + 0.01 * rows;
  return std::clamp(fully_served / static_cast<double>(open_rows + 1), least, 1.0);
}

bool holds_regions(const CheckpointReader& checkpoint) { return checkpoint.has(regions_done); }

void refine_regions(const Task& task, const PreparedPair& pair, MatchResult& result,
                    const Run::Save& save_context) {
  Run& run = task.run;
  if (only_packs(task) && !leaves_many_unmatched(task, result)) return;
  const auto timer = run.phase("regions");
  const auto open = entangled_rows(task, pair, result);
  if (task.options.objective == Objective::likelihood && spans_the_graph(pair, open)) return;
  const Regions regions = cut_regions(task, pair.b, result.partners, open);

  const int rank = rank_of(run.comm());
  const int ranks = size_of(run.comm());
  Node done = 0;
  std::vector<Finding> findings;
  if (run.resumed() != nullptr && run.resumed()->has(regions_done)) {
    done = run.resumed()->get<Node>(regions_done);
    findings = run.resumed()->get_array<Finding>("regions.findings");
    std::erase_if(findings, [&](const Finding& finding) { return !task.a.rows.owns(finding.row); });
  }
  const auto save = [&](CheckpointWriter& checkpoint) {
    save_context(checkpoint);
    checkpoint.put(regions_done, done);
    checkpoint.put_slices("regions.findings", findings);
  };
  bool converged = true;
  while (done < regions.count && run.safe_point(save)) {
    const Node end = std::min(regions.count, done + std::max(regions_per_batch, 4 * ranks));
    for (Node region = done; region < end && run.seconds_left() > 0; ++region) {
      if (region % ranks != rank) continue;
      converged = solve_region(task, pair, regions, region, findings) && converged;
      run.progress(static_cast<double>(region + 1) / regions.count);
    }
    done = end;
  }
  apply(task, findings, result);
  result.converged =
      !any_rank(run.comm(), !converged || done < regions.count || run.seconds_left() <= 0);
  run.figure("regions", std::int64_t{regions.count});
  run.figure("rows_in_regions", regions.open_rows);
}

}  // namespace fovea::matching
