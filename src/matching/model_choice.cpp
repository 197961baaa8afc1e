#include "matching/model_choice.hpp"

#include <algorithm>
#include <optional>

#include "matching/evidence/attribute_table.hpp"
#include "matching/grown.hpp"
#include "matching/model/agreement.hpp"
#include "matching/model/anchors.hpp"
#include "matching/model/fit.hpp"
#include "matching/model/seed_check.hpp"

namespace fovea::matching {
namespace {

using fitted::ClueMatching;

/// With fewer, the weights are too uncertain to beat a model that is only roughly right.
constexpr std::int64_t many_seeds = 150;

bool is_nearly_sure(const Task& task, const MatchResult& result) {
  constexpr double least_confident_share = 0.95;
  return confident_share(task, result) >= least_confident_share;
}

/// Whether most of the rows that both are sure of have different partners.
bool disagree(MPI_Comm comm, const MatchResult& x, const MatchResult& y) {
  std::int64_t lead = 0;
  for (std::size_t row = 0; row < x.partners.size(); ++row) {
    if (std::min(x.confidence[row], y.confidence[row]) < fitted::sure_by_clues) continue;
    lead += x.partners[row] == y.partners[row] ? -1 : 1;
  }
  return all_sum(comm, lead) > 0;
}

bool has_failed(const Grown& grown) {
  return grown.result.unrelated || grown.census.reach() < reach_by_chance;
}

bool may_be_chance(const Grown& grown) { return has_failed(grown) || !grown.census.beats_chance(); }

/// Takes a pair through grow, fit and refine, less the stages that it has nothing to gain from.
class StageChoice {
 public:
  explicit StageChoice(const Task& task)
      : task_(task),
        seeds_(gather_anchors(task.a, task.knowledge.seeds, most_anchors)),
        by_clues_(task),
        grown_(load_grown(task, task.run.resumed())) {}

  MatchResult solve() {
    if (!grown_ || !grown_->is_fitted) {
      if (grown_ || gains_by_growing()) grow_without_clues();
      if (!grown_ || gains_by_fitting(*grown_)) {
        MatchResult fitted = fit();
        if (!gains_by_refining(fitted)) {
          warn_of_contradicted_seeds(task_, fitted, /*is_copy=*/false);
          return fitted;
        }
        grown_ = {.result = std::move(fitted), .is_proof = true, .is_fitted = true};
      }
    }
    MatchResult refined = refine(task_, *grown_);
    warn_of_contradicted_seeds(task_, refined, /*is_copy=*/true);
    return refined;
  }

 private:
  /// The field can start without it, if seeds or clues show that the graphs are no plain copies.
  [[nodiscard]] bool gains_by_growing() const {
    if (by_clues_.is_borne_out && !task_.clues.given().empty()) return false;
    if (task_.options.trust_clues && !by_clues_.clues.empty()) return false;
    const auto seeds = count_anchors(task_.a, task_.knowledge.seeds);
    if (seeds < std::max(many_seeds, fitted::pins_to_spread(task_.a.rows.total()))) return true;
    const Agreement among_seeds(task_, seeds_, task_.knowledge.seeds);
    return !among_seeds.beats_chance() || among_seeds.has_like_degrees();
  }

  /// Growth leaves the clues out, so that its answer can say what they are worth. Only if it fails
  /// do the attributes, whose scale is known, help it in a second try.
  void grow_without_clues() {
    const Starts starts =
        std::ssize(seeds_) >= many_seeds || by_clues_.is_borne_out ? Starts::one : Starts::search;
    constexpr const char* regrown = "grown.with_attributes";
    const CheckpointReader* resumed = task_.run.resumed();
    const bool resumes_second = resumed != nullptr && resumed->has(regrown);
    fitted::AttributeTable* attributes = task_.clues.attributes();
    task_.clues.set_worth(0);
    if (!resumes_second) grown_ = grow(task_, starts, resumed);
    if (resumes_second ||
        (attributes != nullptr && may_be_chance(*grown_) && grown_->result.converged)) {
      task_.run.also_save([](CheckpointWriter& out) { out.put(regrown, true); }, regrown);
      attributes->worth = 1;
      grown_.reset();
      grown_ = grow(task_, starts, resumes_second ? resumed : nullptr);
    }
    calibrate_clues(task_, grown_->result);
  }

  [[nodiscard]] bool gains_by_fitting(const Grown& grown) const {
    constexpr Node fewest_rows_for_default_weights = 2000;
    if (by_clues_.is_borne_out && disagree(task_.a.comm, by_clues_.result, grown.result))
      return true;
    const auto seeds = std::ssize(seeds_);
    const bool has_some_seeds = seeds >= many_seeds / 3;
    // Seeds can judge the clues and types where so weak a growth cannot.
    if (has_some_seeds && may_be_chance(grown) && (!by_clues_.clues.empty() || task_.has_types()))
      return true;
    // It gathers all partners, which a pair without seeds need not pay for.
    const auto of_seeds = [&] { return Agreement(task_, seeds_, grown.result.partners); };
    if (has_failed(grown)) {
      return by_clues_.is_decisive ||
             (seeds >= fitted::fewest_fitted_seeds && !of_seeds().is_copy_like());
    }
    if (is_nearly_sure(task_, grown.result)) return false;
    if (task_.clues.heeds_types() &&
        (task_.a.rows.total() >= fewest_rows_for_default_weights || has_some_seeds))
      return true;
    if (seeds < many_seeds) return false;
    const Agreement agreement = of_seeds();
    return agreement.beats_chance() && !agreement.is_copy_like();
  }

  MatchResult fit() {
    // After a growth that has taken, the clues have the worth that it has shown.
    const bool clues_teach = !grown_ || by_clues_.is_borne_out || has_failed(*grown_);
    if (clues_teach) task_.clues.set_worth(1);
    task_.clues.set_types(nullptr);
    if (grown_) grown_->prepared.reset();
    return fitted::fit_field(task_, by_clues_, clues_teach, grown_ ? &*grown_ : nullptr);
  }

  /// Swaps of whole clusters are beyond the field, but `refine` takes the graphs for copies, and
  /// knows little of types.
  [[nodiscard]] bool gains_by_refining(const MatchResult& fitted) const {
    if (!fitted.converged || task_.options.trust_clues || is_nearly_sure(task_, fitted) ||
        !Agreement(task_, fitted.partners).is_copy_like()) {
      return false;
    }
    calibrate_clues(task_, fitted);
    return !task_.clues.heeds_types();
  }

  const Task& task_;
  std::vector<Edge> seeds_;  ///< All, or a sample of many.
  ClueMatching by_clues_;
  std::optional<Grown> grown_;
};

}  // namespace

MatchResult match_by_likelihood(const Task& task) { return StageChoice(task).solve(); }

}  // namespace fovea::matching
