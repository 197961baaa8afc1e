#include "matching/refine/refine.hpp"

#include <cmath>
#include <optional>

#include "fovea/core/comm.hpp"
#include "matching/refine/decision.hpp"
#include "matching/refine/exhaustive.hpp"
#include "matching/refine/plan.hpp"
#include "matching/refine/verdict.hpp"

namespace fovea::matching {
namespace refining {
namespace {

/// The first four raise the likelihood and sample it; the next three raise an explicit objective.
enum class Stage : std::int32_t { quench, polish, repair, settle, aim, anneal, pursue, done };

/// With the arrays of `Refiner::save`, all that a checkpoint needs.
struct Position {
  Stage stage = Stage::quench;
  std::int32_t chains = 0;
  Noise noise;
  RepairProgress repair;
};

class Refiner {
 public:
  Refiner(const LocalProblem& problem, const RefineOptions& options, Run& run,
          const Run::Save& save_context)
      : options_(options),
        run_(run),
        save_context_(save_context),
        model_(problem),
        symmetry_(model_),
        evidence_(model_),
        plan_(make_plan(model_, options, all_min(run.comm(), run.seconds_left()))) {}

  MatchResult solve(const Matching& start) {
    if (run_.resumed() != nullptr && holds_refinement(*run_.resumed())) {
      load(*run_.resumed());
    } else {
      at_.noise = evidence_.guess();
      if (is_explicit()) start_ = start;
      rebuild(start);
    }
    while (at_.stage != Stage::done && safe_point()) {
      step();
    }
    return conclude();
  }

 private:
  [[nodiscard]] bool is_explicit() const { return options_.objective != Objective::likelihood; }
  [[nodiscard]] bool out_of_time() const {
    return run_.has_time_limit() && run_.seconds_left() <= 0;
  }
  [[nodiscard]] Workspace space() {
    return {run_.comm(), &*pairing_, &*sampler_, keyed_bits(options_.seed, at_.stage)};
  }

  bool safe_point() {
    return run_.safe_point([this](CheckpointWriter& out) { save(out); });
  }

  void save(CheckpointWriter& out) const {
    if (save_context_) save_context_(out);
    out.put("refine.position", at_);
    out.put_array("refine.matching", pairing_->matching());
    out.put_array("refine.start", start_);
    out.put_array("refine.tried", tried_);
    out.put("refine.samples", counts_.samples);
    out.put_array("refine.votes", counts_.votes);
    out.put_array("refine.doubtful", counts_.doubtful);
  }

  void load(const CheckpointReader& in) {
    at_ = in.get<Position>("refine.position");
    start_ = in.get_array<Node>("refine.start");
    tried_ = in.get_array<std::uint8_t>("refine.tried");
    counts_ = {in.get<std::int64_t>("refine.samples"), in.get_array<PairCount>("refine.votes"),
               in.get_array<char>("refine.doubtful")};
    rebuild(in.get_array<Node>("refine.matching"));
  }

  void rebuild(const Matching& matching) {
    if (is_explicit() && at_.stage > Stage::aim) {
      model_.aim_at(options_.objective);
    } else {
      evidence_.apply(at_.noise, model_);
    }
    pairing_.emplace(model_, matching);
    sampler_.emplace(*pairing_, symmetry_, [this] { return out_of_time(); });
  }

  void refit() {
    at_.noise = evidence_.fit(*pairing_);
    rebuild(Matching(pairing_->matching()));
  }

  void step() {
    const auto timer = run_.phase(at_.stage == Stage::settle ? "settle" : "repair");
    switch (at_.stage) {
      case Stage::quench:
        return quench();
      case Stage::polish:
        polish(space(), plan_.polishing_lanes, plan_.polishing);
        refit();
        at_.stage = is_hopeless() ? Stage::done : Stage::repair;
        return;
      case Stage::repair:
        jump(Stage::settle);
        return refit();
      case Stage::settle:
        return settle();
      case Stage::aim:
        return aim();
      case Stage::anneal:
        polish(space(), plan_.polishing_lanes, plan_.polishing);
        at_.stage = Stage::pursue;
        return;
      default:
        return jump(Stage::done);
    }
  }

  void quench() {
    const bool solved = solve_exhaustively(*pairing_);
    if (!solved && !conserves_everything(*pairing_)) polish(space(), 1, plan_.quenching);
    refit();
    at_.stage = solved ? Stage::settle : Stage::polish;
    // The orbits say all that there is to say of an exact copy.
    if (conserves_everything(*pairing_)) at_.stage = is_explicit() ? Stage::aim : Stage::done;
  }

  [[nodiscard]] Verdict verdict() const {
    return options_.are_related ? Verdict{} : judge(*pairing_, symmetry_, evidence_);
  }

  /// Repair makes something of a chance fit only with a window that covers the whole pair.
  [[nodiscard]] bool is_hopeless() const {
    constexpr float least_hope = 1e-3F;
    return !is_explicit() && options_.effort != Effort::high && !model_.problem->bonus &&
           model_.problem->pinned.empty() && !fits_one_window(model_) &&
           verdict().trust < least_hope;
  }

  void jump(Stage next) {
    // Under a time limit, repair leaves half of what remains to the stages after it.
    const double reserve = next == Stage::done ? 0 : run_.seconds_left() / 2;
    const RepairPlan plan = next == Stage::done ? plan_.repair : repair_plan(plan_, at_.noise);
    repair(space(), at_.noise, plan, at_.repair, tried_, [&] {
      run_.count_round();
      run_.record({{"score", static_cast<double>(pairing_->score()) / model_.edge},
                   {"window", static_cast<double>(at_.repair.window)}});
      run_.progress(static_cast<double>(at_.repair.work) / static_cast<double>(plan.work + 1));
      return safe_point() &&
             !(run_.has_time_limit() && any_rank(run_.comm(), run_.seconds_left() < reserve));
    });
    at_.repair = {};
    tried_.clear();
    at_.stage = next;
  }

  void settle() {
    const int stop = at_.chains < scouting_chains ? scouting_chains : plan_.chains;
    const int last = std::min(stop, at_.chains + size_of(run_.comm()));
    sample_chains(space(), symmetry_,
                  chain_plan(plan_, at_.noise, evidence_.temperature(at_.noise) / model_.edge),
                  at_.chains, last, counts_);
    at_.chains = last;
    if (last == scouting_chains) mark_doubtful(*pairing_, symmetry_, counts_);
    run_.progress(1.0 * last / plan_.chains);
    const bool in_doubt = last < scouting_chains || std::ranges::count(counts_.doubtful, 1) > 0;
    if (last == plan_.chains || !in_doubt) at_.stage = is_explicit() ? Stage::aim : Stage::done;
  }

  /// Goes on from the better of the likeliest matching and the user's start.
  void aim() {
    at_.stage = Stage::anneal;
    rebuild(Matching(pairing_->matching()));
    if (Pairing(model_, start_).score() > pairing_->score()) rebuild(start_);
    // The smaller of two negative weights is a loss, so an isomorphism need not be best for that.
    const bool is_best =
        options_.objective != Objective::min_weight && conserves_everything(*pairing_);
    if (is_best || solve_exhaustively(*pairing_)) at_.stage = Stage::done;
  }

  MatchResult conclude() {
    const auto timer = run_.phase("settle");
    MatchResult result;
    result.converged = at_.stage == Stage::done && !any_rank(run_.comm(), out_of_time());
    if (is_explicit() && at_.stage <= Stage::aim) aim();
    const Marginals marginals(symmetry_, counts_, *pairing_);
    const auto [unrelated, trust] = verdict();
    if (is_explicit() || counts_.samples == 0) {
      pairing_->fill_up(model_.free_rows, model_.free_columns);
      result.partners = pairing_->matching();
    } else {
      result.partners = decode(model_, symmetry_, marginals, pairing_->matching(), options_.seed);
    }
    result.unrelated = unrelated;
    result.confidence = rate_partners(model_, marginals, result.partners);
    for (const Node row : model_.free_rows) {
      if (result.partners[row] == no_node) continue;
      result.confidence[row] *= trust;
      if (counts_.samples == 0) result.confidence[row] *= unsampled_trust(*pairing_, row);
    }
    result.alternatives =
        list_alternatives(symmetry_, marginals, result.partners, options_.top - 1);
    for (Alternative& other : result.alternatives) other.probability *= trust;
    return result;
  }

  RefineOptions options_;
  Run& run_;
  const Run::Save& save_context_;
  Model model_;
  Symmetry symmetry_;
  Evidence evidence_;
  Plan plan_;
  std::optional<Pairing> pairing_;
  std::optional<Sampler> sampler_;

  Position at_;
  Matching start_;  // kept for an explicit objective, which must not fall below it
  std::vector<std::uint8_t> tried_;
  SampleCounts counts_;
};

}  // namespace
}  // namespace refining

MatchResult refine(const LocalProblem& problem, const Matching& start, const RefineOptions& options,
                   Run& run, const Run::Save& save_context) {
  return refining::Refiner(problem, options, run, save_context).solve(start);
}

bool holds_refinement(const CheckpointReader& checkpoint) {
  return checkpoint.has("refine.position");
}

}  // namespace fovea::matching
