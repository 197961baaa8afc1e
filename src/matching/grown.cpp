#include "matching/grown.hpp"

#include "matching/refine/regions.hpp"

namespace fovea::matching {
namespace {

constexpr const char* grown_partners = "grown.partners";
constexpr const char* grown_census = "grown.census";
constexpr const char* grown_fitted = "grown.is_fitted";
constexpr const char* grown_trust = "grown.trust";
constexpr const char* grown_proof = "grown.is_proof";

}  // namespace

void GrowthLog::add(const Window& window, double sure) {
  constexpr double typical_updates_per_row = 1.5;
  run_.count_round();
  run_.count_updates(std::ssize(window.units));
  run_.record({{"sure", sure}, {"window", static_cast<double>(window.size)}});
  updates_ += static_cast<double>(window.size);
  run_.progress(1 - std::exp(-2 * updates_ / (typical_updates_per_row * rows_)));
}

Grown grow_whole(const Task& task, const LocalProblem& problem, const Matching& start,
                 const Run::Save& save_before) {
  Run& run = task.run;
  const auto timer = run.phase("grow");
  Grown grown;
  if (rank_of(run.comm()) == 0) {
    const double seconds_for_refining = run.has_time_limit() ? run.seconds_left() / 3 : 0;
    GrowthLog log(run, problem.a.size());
    const MatchOptions& options = task.options;
    const auto must_stop = [&] {
      return run.seconds_left() <= seconds_for_refining || run.is_stopping();
    };
    grown = search_growths(
        problem, start, {options.attention, options.effort, options.seed, options.top, must_stop},
        [&](const Window& window, double sure) { log.add(window, sure); });
  }
  if (any_rank(run.comm(), run.is_stopping())) std::ignore = run.safe_point(save_before);
  broadcast(run.comm(), grown.census);
  broadcast(run.comm(), grown.trust);
  broadcast(run.comm(), grown.is_proof);
  grown.result = scatter_result(task, std::move(grown.result));
  return grown;
}

double confident_share(const Task& task, const MatchResult& result) {
  const std::int64_t rows =
      std::ranges::count_if(result.confidence, [](float chance) { return chance > confident; });
  return static_cast<double>(all_sum(task.a.comm, rows)) /
         std::min(task.a.rows.total(), task.b.rows.total());
}

std::shared_ptr<const PreparedPair> prepare_pair(const Task& task) {
  PairBonus bonus;
  if (!task.clues.empty()) {
    bonus = [&task](Node row, Node column) {
      return task.clues(task.a.rows.first() + row, column);
    };
  }
  return std::make_shared<PreparedPair>(task.machine, task.a, task.b, bonus);
}

MatchResult finish_by_regions(const Task& task, const Grown& grown) {
  MatchResult result = grown.result;
  apply_trust(task, grown.trust, result);
  if (!result.converged) return result;
  calibrate_clues(task, result);
  const auto pair = grown.prepared ? grown.prepared : prepare_pair(task);
  refine_regions(task, *pair, grown.trust, result,
                 [&](CheckpointWriter& checkpoint) { save_grown(task, grown, checkpoint); });
  return result;
}

void apply_trust(const Task& task, float trust, MatchResult& result) {
  const auto& seeds = task.knowledge.seeds;
  for (Node row = 0; row < std::ssize(result.confidence); ++row) {
    if (seeds.empty() || seeds[row] == no_node) result.confidence[row] *= trust;
  }
  for (Alternative& one : result.alternatives) one.probability *= trust;
}

void save_grown(const Task& task, const Grown& grown, CheckpointWriter& checkpoint) {
  checkpoint.put_slices(grown_partners, grown.result.partners);
  checkpoint.put_slices("grown.confidence", grown.result.confidence);
  std::vector<Alternative> alternatives = grown.result.alternatives;
  for (Alternative& one : alternatives) one.row += task.a.rows.first();
  checkpoint.put_slices("grown.alternatives", alternatives);
  checkpoint.put("grown.unrelated", grown.result.unrelated);
  checkpoint.put(grown_census, grown.census);
  if (grown.is_fitted) checkpoint.put(grown_fitted, true);
  if (grown.trust < 1) checkpoint.put(grown_trust, grown.trust);
  if (grown.is_proof) checkpoint.put(grown_proof, true);
}

std::optional<Grown> load_grown(const Task& task) {
  const CheckpointReader* checkpoint = task.run.resumed();
  if (checkpoint == nullptr || !checkpoint->has(grown_partners)) return {};
  const Partition& rows = task.a.rows;
  MatchResult result{std::vector<Node>(rows.owned()), std::vector<float>(rows.owned())};
  checkpoint->read_slice(grown_partners, rows.first(), result.partners);
  checkpoint->read_slice("grown.confidence", rows.first(), result.confidence);
  for (Alternative one : checkpoint->get_array<Alternative>("grown.alternatives")) {
    if (!rows.owns(one.row)) continue;
    one.row -= rows.first();
    result.alternatives.push_back(one);
  }
  result.unrelated = checkpoint->get<bool>("grown.unrelated");
  return Grown{std::move(result),
               checkpoint->has(grown_census) ? checkpoint->get<Census>(grown_census) : Census{},
               checkpoint->has(grown_trust) ? checkpoint->get<float>(grown_trust) : 1,
               checkpoint->has(grown_proof), checkpoint->has(grown_fitted)};
}

}  // namespace fovea::matching
