#include "matching/refine/refine.hpp"

#include <cmath>
#include <optional>

#include "fovea/core/comm.hpp"
#include "matching/events.hpp"
#include "matching/on_first_rank.hpp"
#include "matching/refine/decision.hpp"
#include "matching/refine/exhaustive.hpp"
#include "matching/refine/mirror.hpp"
#include "matching/refine/plan.hpp"
#include "matching/refine/replicas.hpp"
#include "matching/refine/twins.hpp"
#include "matching/refine/verdict.hpp"
#include "matching/start/packing.hpp"
#include "matching/start/search.hpp"
#include "matching/symmetry/score_difference.hpp"

namespace fovea::matching {
namespace refining {
namespace {

/// For each replica, the first four raise the likelihood and sample it, and `next` follows. The
/// three between them raise an explicit objective instead. The first replica of a loose fit passes
/// through `mirror` before it is sampled. Checkpoints hold these numbers.
enum class Stage : std::int32_t {
  quench,
  polish,
  repair,
  settle,
  aim,
  anneal,
  pursue,
  done,
  next,
  mirror
};

/// Two matchings that share so much need no replica each.
constexpr double nearly_all = 0.9;

/// With the arrays of `Refiner::save`, all that a checkpoint needs.
struct Position {
  Stage stage = Stage::quench;
  std::int32_t chains = 0;
  Noise noise;
  RepairProgress repair;
};

/// Whether a rival would get no weight however well it were repaired.
bool outclasses(const Pairing& best, const Pairing& rival) {
  constexpr double gain_by_repair = 0.05;
  constexpr double least_odds = 1e-3;
  return best.score() > rival.score() && odds_of_rival(best, rival, gain_by_repair) < least_odds;
}

/// The model takes the parent for a random graph, and so cannot know that small components are
/// often alike by chance.
void doubt_common_shapes(const LocalProblem& problem, MatchResult& result) {
  if (problem.bonus) return;
  const std::vector<float> most = originality_of_rows(problem);
  for (std::size_t row = 0; row < most.size(); ++row)
    result.confidence[row] = std::min(result.confidence[row], most[row]);
  for (Alternative& one : result.alternatives)
    one.probability = std::min(one.probability, most[one.row]);
}

void share_from_first_rank(MPI_Comm comm, std::vector<Matching>& matchings) {
  std::size_t count = matchings.size();
  broadcast(comm, count);
  matchings.resize(count);
  for (Matching& one : matchings) broadcast(comm, one);
}

class Refiner {
 public:
  Refiner(const LocalProblem& problem, RefineOptions options, Run& run,
          const Run::Save& save_context)
      : options_(std::move(options)),
        run_(run),
        save_context_(save_context),
        model_(problem),
        symmetry_(model_),
        likelihood_(model_) {}

  MatchResult solve(const Matching& start) {
    if (run_.resumed() != nullptr && holds_refinement(*run_.resumed())) {
      load(*run_.resumed());
    } else {
      at_.noise = likelihood_.guess();
      if (is_explicit()) start_ = start;
      rebuild(start);
    }
    plan();
    while (at_.stage != Stage::done && safe_point()) step();
    const auto timer = run_.phase("pool");
    const auto event = events().pool.time();
    const bool is_finished = at_.stage == Stage::done && !(is_explicit() && is_cut_);
    MatchResult result = is_explicit() ? conclude_explicit() : conclude();
    doubt_common_shapes(*model_.problem, result);
    doubt_near_twins(model_, replicas_.empty() ? at_.noise : best_of(replicas_).summary.noise,
                     result);
    result.converged = is_finished && !any_rank(run_.comm(), out_of_time());
    return result;
  }

 private:
  [[nodiscard]] bool is_explicit() const { return options_.objective != Objective::likelihood; }
  [[nodiscard]] bool out_of_time() const {
    return run_.has_time_limit() && run_.seconds_left() <= 0;
  }
  [[nodiscard]] Workspace space() {
    return {run_.comm(), &*pairing_, &*sampler_,
            keyed_bits(options_.seed + golden_step * replicas_.size(), at_.stage)};
  }

  void plan() {
    RefineOptions own{options_.objective, needs_repair_ ? Effort::normal : options_.effort};
    own.budget = options_.budget * replica_budget(origin_, replicas_, options_);
    plan_ = make_plan(model_, own, all_min(run_.comm(), run_.seconds_left()));
    is_cut_ = plan_.is_cut;
    plan_.repair.keeps_solution = origin_ == Origin::rival;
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
    out.put("refine.origin", origin_);
    if (has_sought_symmetry_) out.put("refine.has_sought_symmetry", true);
    if (needs_repair_) out.put("refine.needs_repair", true);
    save_replicas(replicas_, options_.rivals, out);
  }

  void load(const CheckpointReader& in) {
    at_ = in.get<Position>("refine.position");
    start_ = in.get_array<Node>("refine.start");
    tried_ = in.get_array<std::uint8_t>("refine.tried");
    counts_ = {in.get<std::int64_t>("refine.samples"), in.get_array<PairCount>("refine.votes"),
               in.get_array<char>("refine.doubtful")};
    if (in.has("refine.origin")) origin_ = in.get<Origin>("refine.origin");
    has_sought_symmetry_ = in.has("refine.has_sought_symmetry");
    needs_repair_ = in.has("refine.needs_repair");
    load_replicas(in, replicas_, options_.rivals);
    rebuild(in.get_array<Node>("refine.matching"));
  }

  void rebuild(const Matching& matching) {
    if (is_explicit() && at_.stage > Stage::aim) {
      model_.aim_at(options_.objective);
    } else {
      likelihood_.apply(at_.noise, model_);
    }
    pairing_.emplace(model_, matching);
    sampler_.emplace(*pairing_, symmetry_, [this] { return out_of_time(); });
  }

  void refit() {
    at_.noise = likelihood_.fit(*pairing_);
    rebuild(Matching(pairing_->matching()));
  }

  void step() {
    const bool samples = at_.stage == Stage::settle;
    const auto timer = run_.phase(samples ? "settle" : "repair");
    if (at_.stage == Stage::next) return begin_next_replica();
    const auto event = (samples ? events().sample : events().repair).time();
    switch (at_.stage) {
      case Stage::quench:
        return quench();
      case Stage::polish:
        polish(space(), plan_.polishing_lanes, plan_.polishing);
        refit();
        at_.stage = is_outclassed()     ? Stage::next
                    : !is_hopeless()    ? Stage::repair
                    : replicas_.empty() ? Stage::done
                                        : Stage::settle;
        return;
      case Stage::repair:
        jump(Stage::settle);
        refit();
        if (may_have_mirror()) at_.stage = Stage::mirror;
        if (is_lesser_variant()) at_.stage = Stage::next;
        return;
      case Stage::mirror:
        return seek_mirror();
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
    if (origin_ == Origin::rival) refit();
    const bool solved = solve_exhaustively(*pairing_);
    if (!solved && !conserves_everything(*pairing_)) polish(space(), 1, plan_.quenching);
    refit();
    if (options_.effort == Effort::fast && replicas_.empty() && !model_.is_region() &&
        fits_loosely(model_, at_.noise)) {
      needs_repair_ = true;
      plan();
    }
    at_.stage = solved ? Stage::settle : Stage::polish;
    // The orbits say all that there is to say of an exact copy.
    if (!conserves_everything(*pairing_)) return;
    at_.stage = is_explicit() ? Stage::aim : replicas_.empty() ? Stage::done : Stage::settle;
  }

  [[nodiscard]] float trust() const {
    return options_.are_related ? 1 : relatedness(*pairing_, symmetry_, likelihood_);
  }

  [[nodiscard]] bool is_chance() const {
    constexpr float least_hope = 1e-3F;
    return trust() < least_hope;
  }

  /// Repair makes something of a chance fit only with a window over the whole pair, which would do
  /// the same for every replica.
  [[nodiscard]] bool is_hopeless() const {
    return !is_explicit() && options_.effort != Effort::high && !model_.problem->bonus &&
           model_.problem->pinned.empty() && (!fits_one_window(model_) || !replicas_.empty()) &&
           is_chance();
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
      const bool is_late =
          run_.has_time_limit() && any_rank(run_.comm(), run_.seconds_left() < reserve);
      is_cut_ = is_cut_ || is_late;
      return safe_point() && !is_late;
    });
    at_.repair = {};
    tried_.clear();
    at_.stage = next;
  }

  void settle() {
    // Work that was cut short to be sure of an answer leaves the rest of the time to the chains.
    const int chains = is_cut_ && !is_explicit() ? std::numeric_limits<int>::max() : plan_.chains;
    const int stop = at_.chains < scouting_chains ? scouting_chains : chains;
    const int last = std::min(stop, at_.chains + size_of(run_.comm()));
    sample_chains(space(), symmetry_,
                  chain_plan(plan_, at_.noise, likelihood_.temperature(at_.noise) / model_.edge),
                  at_.chains, last, counts_);
    at_.chains = last;
    if (last == scouting_chains && counts_.samples > 0)
      mark_doubtful(*pairing_, symmetry_, counts_);
    run_.progress(std::min(1.0, 1.0 * last / plan_.chains));
    const bool in_doubt = last < scouting_chains || (std::ranges::count(counts_.doubtful, 1) > 0 &&
                                                     (replicas_.empty() || !is_chance()));
    if (last < chains && in_doubt) return;
    if (!is_explicit() && counts_.samples > 0) keep_replica();
    at_.stage = is_explicit() ? Stage::aim : counts_.samples > 0 ? Stage::next : Stage::done;
    if (at_.stage == Stage::next) counts_ = {};
  }

  [[nodiscard]] Replica replica() const {
    const double of_shortcuts = model_.is_region() ? 1 : likelihood_.share_of_shortcuts(*pairing_);
    return {{origin_, trust(), static_cast<float>(of_shortcuts), at_.noise, pairing_->score()},
            pairing_->matching(),
            counts_.samples > 0 ? counts_ : single_sample(*pairing_, symmetry_)};
  }

  void keep_replica() { replicas_.push_back(replica()); }

  void begin_next_replica() {
    const auto origin = next_origin(model_, symmetry_, replicas_, options_);
    if (!origin && !has_sought_symmetry_ && may_hide_symmetry(model_, replicas_, options_))
      return add_symmetric_rivals();
    if (!origin) {
      at_.stage = Stage::done;
      return;
    }
    const Replica& best = best_of(replicas_);
    Matching start;
    if (origin == Origin::rival) {
      start = std::move(options_.rivals.front());
      options_.rivals.erase(options_.rivals.begin());
    } else {
      const auto timer = run_.phase("grow");
      on_first_rank(
          run_, [this](CheckpointWriter& out) { save(out); },
          [&](const std::function<bool()>& is_late) {
            start = grown_start(model_, symmetry_, *origin, best, space().key, is_late);
          });
      broadcast(run_.comm(), start);
    }
    origin_ = *origin;
    plan();
    at_ = {.noise = origin == Origin::scratch ? likelihood_.guess() : best.summary.noise};
    rebuild(start);
  }

  void add_symmetric_rivals() {
    const auto timer = run_.phase("rivals");
    const Replica& best = best_of(replicas_);
    std::vector<Matching> images;
    on_first_rank(
        run_, [this](CheckpointWriter& out) { save(out); },
        [&](const std::function<bool()>& is_late) {
          images = images_under_symmetry(*model_.problem, best.likeliest,
                                         {.seed = space().key, .must_stop = is_late});
        });
    share_from_first_rank(run_.comm(), images);
    at_.noise = best.summary.noise;
    rebuild(best.likeliest);
    for (Matching& image : images) {
      const auto has_it = [&](const Replica& one) {
        return shared_share(image, one.likeliest) >= nearly_all;
      };
      if (std::ranges::none_of(replicas_, has_it) && !outclasses(*pairing_, {model_, image}))
        options_.rivals.push_back(std::move(image));
    }
    has_sought_symmetry_ = true;
  }

  [[nodiscard]] bool is_outclassed() const {
    return origin_ == Origin::rival && !replicas_.empty() &&
           outclasses({model_, best_of(replicas_).likeliest}, *pairing_);
  }

  /// In a loose fit, a part that is mirrored within a solution is tried, but kept only if it gains.
  [[nodiscard]] bool is_lesser_variant() const {
    if (origin_ != Origin::rival || replicas_.empty() || !fits_loosely(model_, at_.noise))
      return false;
    const Matching& best = best_of(replicas_).likeliest;
    return mirrors_a_part(pairing_->matching(), best) &&
           pairing_->score() <= Pairing(model_, best).score();
  }

  /// Growth finds the rivals of a close fit, but not those of a loose one.
  [[nodiscard]] bool may_have_mirror() const {
    return origin_ == Origin::given && !is_explicit() && !model_.is_region() &&
           plan_.repair.work > 0 && fits_loosely(model_, at_.noise) && !is_unrelated(trust());
  }

  /// Goes on from the best image, and offers the best that is another solution as a rival.
  void seek_mirror() {
    std::vector<Matching> images = avoiding_matchings(space(), plan_);
    share_from_first_rank(run_.comm(), images);  // A time limit may cut each rank elsewhere.
    const bool has_moved = shared_share(pairing_->matching(), images.front()) < nearly_all;
    rebuild(images.front());
    at_.stage = has_moved ? Stage::polish : Stage::settle;
    if (has_moved) origin_ = Origin::rival;
    plan();
    const auto is_known = [&](const Matching& some) {
      return is_one_solution(some, images.front());
    };
    std::erase_if(options_.rivals, is_known);
    const auto variant = std::ranges::find_if(
        images, [&](const Matching& some) { return mirrors_a_part(some, images.front()); });
    if (variant != images.end() && !outclasses(*pairing_, {model_, *variant}))
      options_.rivals.push_back(*variant);
    const auto mirror = std::ranges::find_if_not(images, is_known);
    if (mirror == images.end() || outclasses(*pairing_, {model_, *mirror})) return;
    std::erase_if(options_.rivals,
                  [&](const Matching& some) { return is_one_solution(some, *mirror); });
    options_.rivals.push_back(*mirror);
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

  /// The likelihood's samples rate the matching that the objective has chosen.
  MatchResult conclude_explicit() {
    if (at_.stage <= Stage::aim) aim();
    return rated(replica());
  }

  MatchResult conclude() {
    if (counts_.samples > 0) keep_replica();
    if (replicas_.empty()) return rated(replica());
    likelihood_.apply(best_of(replicas_).summary.noise, model_);
    return pool(model_, symmetry_, replicas_, options_);
  }

  /// The present matching as it is.
  MatchResult rated(const Replica& lone) {
    const Marginals marginals(symmetry_, lone.counts);
    const float trust = lone.summary.relatedness;
    pairing_->fill_up(model_.free_rows, model_.free_columns);
    MatchResult result{.partners = pairing_->matching(), .unrelated = is_unrelated(trust)};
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

  RefineOptions options_;  // whose rivals come and go
  Run& run_;
  const Run::Save& save_context_;
  Model model_;
  Symmetry symmetry_;
  Likelihood likelihood_;
  Plan plan_;
  std::optional<Pairing> pairing_;
  std::optional<Sampler> sampler_;

  Position at_;
  Matching start_;  // kept for an explicit objective, which must not fall below it
  std::vector<std::uint8_t> tried_;
  SampleCounts counts_;
  Origin origin_ = Origin::given;
  std::vector<Replica> replicas_;  // that are finished
  bool has_sought_symmetry_ = false;
  bool needs_repair_ = false;  // as a loose fit does at any effort, or its samples are too sure
  bool is_cut_ = false;        // this replica's work, by the time limit
};

}  // namespace
}  // namespace refining

MatchResult refine(const LocalProblem& problem, const Matching& start, const RefineOptions& options,
                   Run& run, const Run::Save& save_context) {
  auto event = events().refine_set_up.time();
  refining::Refiner refiner(problem, options, run, save_context);
  event.stop();
  return refiner.solve(start);
}

bool holds_refinement(const CheckpointReader& checkpoint) {
  return checkpoint.has("refine.position");
}

}  // namespace fovea::matching
