#include "matching/model_choice.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "matching/alternatives.hpp"
#include "matching/copies/types_as_weights.hpp"
#include "matching/evidence/attribute_table.hpp"
#include "matching/evidence/structure.hpp"
#include "matching/grown.hpp"
#include "matching/model/agreement.hpp"
#include "matching/model/anchors.hpp"
#include "matching/model/completion.hpp"
#include "matching/model/fit.hpp"
#include "matching/model/seed_check.hpp"

namespace fovea::matching {
namespace {

bool is_nearly_sure(const Task& task, const MatchResult& result) {
  constexpr double least_confident_share = 0.95;
  return confident_share(task, result) >= least_confident_share;
}

bool have_like_types(const Task& task, const MatchResult& result) {
  return task.has_types() &&
         fitted::do_types_correspond(task.labelled(), sure_partners(result, confident));
}

/// The field knows more of types than `refine` does, but far less of weights.
bool has_rich_types(const Task& task) {
  return task.has_types() && task.labelled().a.types() > task.labelled().a.weight_classes();
}

/// Rivals are found without types. Those solutions stay under which the types correspond best.
void choose_by_types(const Task& task, MatchResult& result) {
  constexpr double least_share = 0.8;
  if (result.rivals.empty() || !task.has_types()) return;
  std::vector<Rival> all = std::exchange(result.rivals, {});
  all.insert(all.begin(), {result.partners, result.confidence});
  std::vector<double> survivals;
  survivals.reserve(all.size());
  for (const Rival& one : all)
    survivals.push_back(fitted::mean_survival(task.labelled(), one.partners));
  const double least = least_share * std::ranges::max(survivals);
  for (std::size_t k = 1; k < all.size(); ++k) {
    if (survivals[k] >= least) result.rivals.push_back(std::move(all[k]));
  }
  if (survivals.front() >= least) return;
  result.partners = std::move(result.rivals.back().partners);
  result.confidence = std::move(result.rivals.back().confidence);
  result.rivals.pop_back();
  result.alternatives.clear();
}

/// Whether `refine` has the better model for an answer.
bool fits_copies(const Task& task, const MatchResult& result) {
  const Agreement of_sure(task, sure_partners(result, confident));
  return Agreement(task, result.partners).is_copy_like(of_sure) &&
         !(has_rich_types(task) && have_like_types(task, result));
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

/// Growth knows no types, but it can follow weights that stand for them.
Grown grow_by_types(const Task& task, const CheckpointReader* resumed) {
  const auto [a, b] = types_as_weights(task.graph_a, task.graph_b);
  const LinkKind kind{.directed = task.a.directed, .weighted = true};
  const Links links_a(a, kind);
  const Links links_b(b, kind);
  Grown grown = grow(
      {task.machine, a, b, links_a, links_b, task.knowledge, task.clues, task.options, task.run},
      Starts::search, resumed);
  grown.prepared.reset();
  return grown;
}

bool has_failed(const Grown& grown) {
  return grown.result.unrelated || grown.census.reach() < reach_by_chance;
}

/// Such a growth chooses pairs whose types agree, so the types cannot confirm it. Between unrelated
/// trees it gets up to about half of the evidence that links alone need.
bool has_followed_types(const Grown& grown) {
  constexpr float least_evidence = 0.6F;
  constexpr float least_reach = 0.5F;
  return !has_failed(grown) && !grown.ignores_weights && grown.census.evidence >= least_evidence &&
         grown.census.reach() >= least_reach;
}

/// Takes a pair through grow, fit and refine, less the stages that it has nothing to gain from.
class StageChoice {
 public:
  explicit StageChoice(const Task& task)
      : task_(task),
        seeds_(count_pairs(task.a.comm, task.knowledge.seeds)),
        by_clues_(task),
        grown_(load_grown(task, task.run.resumed())) {}

  MatchResult solve() {
    if (!grown_ || !grown_->is_fitted) {
      grow_if_needed();
      if (!grown_ || gains_by_fitting(*grown_)) {
        MatchResult fitted = fit();
        // The field stays in the solution that it starts from, unless a clue leads it.
        std::vector<Rival> rivals;
        if (grown_ && !(has_failed(*grown_) ? by_clues_.conserves_links : by_clues_.is_borne_out))
          rivals = grown_->result.rivals;
        if (has_died_out(fitted)) {
          grown_->is_fitted = true;
        } else if (gains_by_refining(fitted)) {
          tidy_alternatives(fitted, task_.options.top);
          fitted.rivals = std::move(rivals);
          grown_ = {.result = std::move(fitted), .is_proof = had_sound_start(), .is_fitted = true};
        } else {
          warn_of_contradicted_seeds(task_, fitted, /*is_copy=*/false);
          fitted::complete_by_links(task_, fitted);
          if (rivals.empty() && may_hide_rivals(fitted)) {
            fitted.rivals = symmetric_rivals(task_, fitted);
            choose_by_types(task_, fitted);
            rivals = std::exchange(fitted.rivals, {});
          }
          share_with_rivals(task_, std::move(rivals), fitted);
          tidy_alternatives(fitted, task_.options.top);
          return fitted;
        }
      }
    }
    MatchResult refined = refine(task_, *grown_);
    warn_of_contradicted_seeds(task_, refined, /*is_copy=*/true);
    return refined;
  }

 private:
  struct Try {
    bool is_first = true;
    bool with_attributes = false;
    bool by_types = false;
  };

  /// The field can start without it, if seeds or clues show that the graphs are no plain copies.
  void grow_if_needed() {
    bool are_seeds_linked = false;
    bool can_start = (by_clues_.is_borne_out && !task_.clues.given().empty()) ||
                     (task_.options.trust_clues == 1 && !by_clues_.clues.empty());
    if (!can_start && seeds_ > 0) {
      const Agreement among_seeds(task_, task_.knowledge.seeds);
      are_seeds_linked = among_seeds.beats_chance();
      can_start = are_seeds_linked && !among_seeds.is_copy_like(among_seeds) &&
                  seeds_ >= fitted::pins_to_spread(task_.a.rows.total());
    }
    if (grown_ || !can_start) grow_without_clues(!are_seeds_linked && !by_clues_.is_borne_out);
  }

  /// Growth leaves the clues and types out, so that its answer can say what they are worth. If that
  /// may be chance, the attributes, whose scale is known, help it in a further try. Rich types
  /// confirm the first try, which spares the search for other starts, or else lead that search
  /// if they can.
  void grow_without_clues(bool lacks_start) {
    constexpr const char* entry = "grown.try";
    const CheckpointReader* resumed = task_.run.resumed();
    const Starts starts = lacks_start ? Starts::search : Starts::one;
    const bool defers_search = lacks_start && has_rich_types(task_);
    fitted::AttributeTable* attributes = task_.clues.attributes();
    task_.clues.set_worth(0);
    Try now = resumed != nullptr && resumed->has(entry) ? resumed->get<Try>(entry) : Try{};
    for (;; resumed = nullptr) {
      if (!now.is_first)
        task_.run.also_save([now](CheckpointWriter& out) { out.put(entry, now); }, entry);
      if (now.with_attributes) attributes->worth = 1;
      grown_.reset();
      grown_ = now.by_types
                   ? grow_by_types(task_, resumed)
                   : grow(task_, now.is_first && defers_search ? Starts::one : starts, resumed);
      choose_by_types(task_, grown_->result);
      if (!grown_->result.converged) return;
      if (now.is_first) {
        const bool may_be_chance = has_failed(*grown_) || !grown_->census.beats_chance();
        now = {.is_first = false,
               .with_attributes = may_be_chance && attributes != nullptr,
               .by_types =
                   defers_search && (may_be_chance || !have_like_types(task_, grown_->result))};
        if (!now.with_attributes && !now.by_types) return;
      } else if (!std::exchange(now.by_types, false) || has_followed_types(*grown_)) {
        return;
      }
    }
  }

  [[nodiscard]] bool gains_by_fitting(const Grown& grown) const {
    if (task_.shifts_balance() && !by_clues_.clues.empty()) return true;
    if (by_clues_.is_borne_out && disagree(task_.a.comm, by_clues_.result, grown.result))
      return true;
    if (!has_failed(grown)) {
      // `refine` looks for the mirror images of a loose fit, and types may rule those out.
      const bool needs_types = has_rich_types(task_) && grown.census.fits_loosely();
      return (needs_types || !is_nearly_sure(task_, grown.result)) &&
             !fits_copies(task_, grown.result);
    }
    if (by_clues_.is_decisive) return true;
    if (seeds_ < fitted::fewest_fitted_seeds) return false;
    // Seeds can judge the clues, the types and the model where so weak a growth cannot.
    const Agreement of_seeds(task_, gather_anchors(task_.a, task_.knowledge.seeds, most_anchors),
                             grown.result.partners);
    return !by_clues_.clues.empty() || has_rich_types(task_) || !of_seeds.is_copy_like(of_seeds);
  }

  MatchResult fit() {
    const bool clues_teach = !grown_ || by_clues_.is_borne_out || has_failed(*grown_);
    if (clues_teach) {
      task_.clues.set_worth(1);
    } else if (!task_.clues.given().empty()) {
      calibrate_clues(task_, grown_->result);
    }
    task_.clues.set_types(nullptr);
    if (grown_) grown_->prepared.reset();
    // Types that say nothing would only thin out the counts of conserved links.
    const bool heeds_types = clues_teach || have_like_types(task_, grown_->result);
    return fitted::fit_field(task_, heeds_types, by_clues_, clues_teach,
                             grown_ ? &*grown_ : nullptr);
  }

  /// Growth fits chance links too, but cannot so come to far more than a field that has spread.
  [[nodiscard]] bool has_died_out(const MatchResult& fitted) const {
    constexpr double least_share = 0.75;
    return grown_ && !has_failed(*grown_) && !by_clues_.is_borne_out &&
           Agreement(task_, fitted.partners).kept() <
               least_share * Agreement(task_, grown_->result.partners).kept();
  }

  /// A small pair has too few hubs for growth to be sure of finding a mirror image.
  [[nodiscard]] bool may_hide_rivals(const MatchResult& fitted) const {
    constexpr Node most_rows = 8192;
    return fitted.converged && seeds_ == 0 && by_clues_.clues.empty() &&
           task_.a.rows.total() <= most_rows &&
           is_held_whole(task_.graph_a, task_.graph_b, task_.options);
  }

  /// If not, the field has only completed one of the fits that a search might find, as on a
  /// lattice.
  [[nodiscard]] bool had_sound_start() const {
    return !grown_ || grown_->is_proof || grown_->is_confirmed || seeds_ > 0 ||
           !by_clues_.clues.empty();
  }

  /// Swaps of whole clusters are beyond the field.
  [[nodiscard]] bool gains_by_refining(const MatchResult& fitted) const {
    return fitted.converged && !task_.shifts_balance() && !is_nearly_sure(task_, fitted) &&
           fits_copies(task_, fitted);
  }

  const Task& task_;
  std::int64_t seeds_;
  fitted::ClueMatching by_clues_;
  std::optional<Grown> grown_;
};

}  // namespace

MatchResult match_by_likelihood(const Task& task) { return StageChoice(task).solve(); }

}  // namespace fovea::matching
