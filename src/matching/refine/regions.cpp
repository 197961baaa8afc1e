#include "matching/refine/regions.hpp"

#include <algorithm>
#include <cmath>

#include "matching/alternatives.hpp"
#include "matching/refine/cut.hpp"
#include "matching/refine/doubt.hpp"
#include "matching/refine/overlap.hpp"
#include "matching/refine/region_problem.hpp"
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
  /// 0 for an alternative. For the partner, 1 and the edges that it conserves in an anchored
  /// region.
  std::int32_t support;
};

void report(const RegionProblem& part, const MatchResult& refined, bool is_anchored,
            std::vector<Finding>& findings) {
  for (std::size_t row = 0; row < part.rows.size(); ++row) {
    if (!part.rows[row].is_open) continue;
    const Node place = refined.partners[row];
    const auto is_conserved = [&](Node other) {
      return is_anchored && place != no_node &&
             part.problem.b.find(place, refined.partners[other]) >= 0;
    };
    const auto conserved =
        std::ranges::count_if(part.problem.a[static_cast<Node>(row)], is_conserved);
    findings.push_back({part.rows[row].node, place == no_node ? no_node : part.columns[place].node,
                        refined.confidence[row], 1 + static_cast<std::int32_t>(conserved)});
  }
  for (const Alternative& one : refined.alternatives) {
    if (part.rows[one.row].is_open)
      findings.push_back(
          {part.rows[one.row].node, part.columns[one.column].node, one.probability, 0});
  }
}

/// For the rows that `packing` has something to say of.
void report(const RegionProblem& part, const Packing& packing, std::vector<Finding>& findings) {
  for (std::size_t row = 0; row < part.rows.size(); ++row) {
    const Node place = packing.pairs[row];
    if (place == part.start[row] && packing.confidence[row] == 0) continue;
    findings.push_back({part.rows[row].node, place == no_node ? no_node : part.columns[place].node,
                        packing.confidence[row], 1});
  }
}

/// Whether the open rows are one tangle that spans the graph, as when growth has failed.
bool spans_the_graph(const PreparedPair& pair, std::span<const char> open) {
  constexpr float percolating_degree = 3;
  const Links& a = pair.a;
  std::int64_t ends = 0;
  for (Node row = 0; row < a.rows.owned(); ++row) ends += open[row] != 0 ? a.degree(row) : 0;
  return 2 * all_sum(a.comm, ends) > pair.degrees_a.ends() &&
         pair.degrees_a.mean() > percolating_degree && !is_dust(pair.b);
}

/// @return False if the time limit cut the work short.
bool solve_region(const Task& task, const Regions& regions, Node region,
                  std::vector<Finding>& findings) {
  const bool packs = region >= regions.first_loose && task.clues.empty();
  const RegionProblem part(task, regions, region);
  const Packing packing = packs ? pack_components(part.problem, part.start) : Packing{part.start};
  // Among several loose regions, a component that noise has changed has lost its partner.
  const bool is_guesswork = packs && regions.count - regions.first_loose > 1 &&
                            task.options.objective == Objective::likelihood;
  if (is_guesswork) {
    report(part, packing, findings);
    return true;
  }
  RefineOptions options = task.refine_options();
  options.budget = affordable_budget(regions.open_rows, task.a.rows.total());
  Run alone(MPI_COMM_SELF, {.time_limit = task.run.seconds_left()});
  const MatchResult refined = refine_in_vicinity(part.problem, packing.pairs, options, alone);
  report(part, refined, region < regions.first_loose, findings);
  return refined.converged;
}

/// A region holds only some of the columns that a row might have, while growth saw all. So growth's
/// doubt stays, but for what each edge after the first takes away: all but the share that is lost.
float most_confidence(const Finding& finding, Node grown_column, float grown_chance, double loss) {
  if (finding.support < 2) return 1;
  const float chance =
      finding.column == grown_column ? grown_chance : std::min(grown_chance, 1 - grown_chance);
  return static_cast<float>(1 - (1 - chance) * std::pow(loss, finding.support - 2));
}

void apply(const Task& task, std::span<const Finding> findings, double loss, MatchResult& result) {
  const Partition& rows = task.a.rows;
  Outbox<Finding> outbox(rows.ranks());
  for (const Finding& finding : findings) outbox[rows.owner(finding.row)].push_back(finding);
  std::vector<char> revised(rows.owned());
  std::vector<Alternative> alternatives;
  for (const Finding& finding : exchange(task.a.comm, outbox)) {
    const Node row = finding.row - rows.first();
    revised[row] = 1;
    if (finding.support == 0) {
      alternatives.push_back({row, finding.column, finding.probability});
    } else {
      result.confidence[row] =
          std::min(finding.probability,
                   most_confidence(finding, result.partners[row], result.confidence[row], loss));
      result.partners[row] = finding.column;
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
      converged = solve_region(task, regions, region, findings) && converged;
      run.progress(static_cast<double>(region + 1) / regions.count);
    }
    done = end;
  }
  apply(task, findings, measure_overlap(pair, result.partners, task.knowledge.seeds).loss(),
        result);
  result.converged =
      !any_rank(run.comm(), !converged || done < regions.count || run.seconds_left() <= 0);
  run.figure("regions", std::int64_t{regions.count});
  run.figure("rows_in_regions", regions.open_rows);
}

}  // namespace fovea::matching
