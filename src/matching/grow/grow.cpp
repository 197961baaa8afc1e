// The stage `grow` of stages.hpp: a first growth on all ranks, further starts if that one leaves
// the matter open, and a look for rivals.
#include <algorithm>
#include <optional>

#include "fovea/core/comm.hpp"
#include "matching/grown.hpp"
#include "matching/on_first_rank.hpp"
#include "matching/stages.hpp"
#include "matching/start/guesses.hpp"
#include "matching/start/rivals.hpp"
#include "matching/start/search.hpp"

namespace fovea::matching {
namespace {

constexpr const char* growth_progress = "growth.progress";
constexpr const char* awaits_rivals = "grown.awaits_rivals";
/// Written by release 0.1, beside a growth that had failed.
constexpr const char* awaits_landmarks = "grown.awaits_landmarks";

/// Counts the rounds of growth and shows them.
class GrowthLog {
 public:
  explicit GrowthLog(const Task& task) : run_(task.run), rows_(task.a.rows.total()) {}

  void add(const Window& window, double sure) {
    constexpr double typical_updates_per_row = 1.5;
    run_.count_round();
    run_.count_updates(std::ssize(window.units));
    run_.record({{"sure", sure}, {"window", static_cast<double>(window.size)}});
    updates_ += static_cast<double>(window.size);
    run_.progress(1 - std::exp(-2 * updates_ / (typical_updates_per_row * rows_)));
  }

 private:
  Run& run_;
  double rows_;
  double updates_ = 0;
};

/// Hubs and weights are landmarks enough, if nodes have several links.
bool has_landmarks(const PreparedPair& pair) {
  constexpr double least_spread = 1.4;  // of the mean square of the degree, over its squared mean
  constexpr float least_degree = 6;
  const Links& a = pair.a;
  std::int64_t squares = 0;
  for (Node row = 0; row < a.rows.owned(); ++row)
    squares += std::int64_t{a.degree(row)} * a.degree(row);
  const float mean = pair.degrees_a.mean();
  const bool has_hubs =
      static_cast<double>(all_sum(a.comm, squares)) >= least_spread * mean * mean * a.rows.total();
  return (pair.has_marks || has_hubs) && mean >= least_degree;
}

bool proves_relation(const PreparedPair& pair, const Census& census) {
  // The census knows the chance of a link only if it is small.
  constexpr float most_density = 0.06F;
  return !pair.is_clustered() && census.beats_chance() && census.has_spread() &&
         pair.degrees_b.mean() < most_density * static_cast<float>(pair.b.size());
}

/// A search takes the whole pair on one rank, and a part of a graph has no landmarks.
bool allows_search(const Task& task, const PreparedPair& pair) {
  constexpr Node most_nodes = 1 << 21;
  constexpr std::int64_t most_ends = 1 << 26;
  const Node nodes = std::max(task.a.rows.total(), task.b.rows.total());
  return nodes >= fewest_rows_to_search && nodes <= most_nodes &&
         std::max(pair.degrees_a.ends(), pair.degrees_b.ends()) <= most_ends &&
         pair.part == Part::neither &&
         (is_held_whole(task.graph_a, task.graph_b, task.options) || !is_dust(pair.b));
}

class Grower {
 public:
  Grower(const Task& task, GrowthLog& log) : task_(task), run_(task.run), log_(log) {}

  Grown run(Starts starts, const CheckpointReader* resumed) {
    if (resumed != nullptr && !resumed->has("growth.place")) resumed = nullptr;
    if (resumed != nullptr && resumed->has(growth_progress)) {
      at_ = resumed->get<Progress>(growth_progress);
      rivals_ = load_rivals(task_, *resumed);
    }
    prepare();
    growth_->spread(start_pairs(task_.knowledge.start), resumed);
    weigh_weights();
    if (at_.step < Step::searched && !growth_->was_stopped()) {
      at_.is_confirmed = is_conclusive() ? 1 : 0;
      if (at_.is_confirmed == 0 && starts == Starts::search && allows_search(task_, *pair_))
        search();
    }
    return finish();
  }

  /// What the first growth guessed, if no search has looked for rivals already.
  [[nodiscard]] const std::vector<Hint>* unsearched_guesses() {
    return at_.step < Step::searched ? &hubs() : nullptr;
  }

 private:
  enum class Step : std::int32_t { first, unweighted, reweighted, searched };

  /// With the growth and the rivals, all that a checkpoint needs.
  struct Progress {
    Step step = Step::first;
    float first_reach = 0;
    float trust = 1;
    std::uint8_t ignores_weights = 0;
    std::uint8_t is_confirmed = 0;
    std::uint8_t is_settling = 0;
    std::uint8_t is_proof = 0;
  };

  void save(CheckpointWriter& checkpoint) const {
    checkpoint.put(growth_progress, at_);
    save_rivals(rivals_, checkpoint);
    growth_->save(checkpoint);
  }

  void prepare() {
    const auto timer = run_.phase("prepare");
    growth_.reset();
    pair_.reset();
    hubs_.reset();
    pair_ = prepare_pair(task_, at_.ignores_weights != 0);
    has_landmarks_ = has_landmarks(*pair_);
    save_ = [this](CheckpointWriter& checkpoint) { save(checkpoint); };
    growth_.emplace(*pair_, task_.options.attention, [this](const Window& window, double sure) {
      log_.add(window, sure);
      return run_.safe_point(save_);
    });
  }

  const std::vector<Hint>& hubs() {
    if (!hubs_) hubs_ = guess_hubs(*pair_);
    return *hubs_;
  }

  StartPairs start_pairs(std::span<const Node> start) {
    const bool is_bold = has_landmarks_ && at_.step != Step::searched;
    StartPairs pairs{task_.knowledge.seeds,
                     start,
                     {},
                     [this] { return hubs(); },
                     is_bold ? 0 : pair_->due_caution()};
    for (Node row = 0; row < task_.a.rows.owned() && !task_.clues.empty(); ++row) {
      for (const Node column : task_.clues.favoured(task_.a.rows.first() + row)) {
        pairs.hints.push_back({row, column});
      }
    }
    return pairs;
  }

  [[nodiscard]] Census census() const { return take_census(growth_->network()); }

  /// Weights that say nothing mislead growth. If they seem to, it starts again without them.
  void weigh_weights() {
    if (!task_.graph_a.weighted || !task_.graph_b.weighted || at_.is_settling != 0) return;
    const auto grow_again = [this](Step step) {
      at_.step = step;
      at_.ignores_weights = step == Step::unweighted ? 1 : 0;
      prepare();
      growth_->spread(start_pairs(task_.knowledge.start));
    };
    if (at_.step == Step::first && !growth_->was_stopped()) {
      const Census first = census();
      if (growth_->has_taken(first) && weights_agree(growth_->network())) return;
      at_.first_reach = first.reach();
      grow_again(Step::unweighted);
    }
    if (at_.step == Step::unweighted && !growth_->was_stopped()) {
      const Census second = census();
      if (!growth_->has_taken(second) || second.reach() <= at_.first_reach)
        grow_again(Step::reweighted);
    }
  }

  /// A lattice is spanned from any start, so there it takes guesses that speak for the answer.
  bool is_conclusive() {
    constexpr float reach_from_landmarks = 0.3F;
    if (at_.is_settling != 0) return at_.is_confirmed != 0;
    const Census first = census();
    if (has_landmarks_ && first.reach() >= reach_from_landmarks) return true;
    return first.spans() &&
           (!pair_->is_clustered() ||
            !may_have_rivals(task_.a.comm, growth_->sure_pairs(), hubs(), task_.knowledge.seeds));
  }

  /// A checkpoint meanwhile holds the first growth.
  void search() {
    if (at_.is_settling != 0) return;
    const Census first = census();
    const LocalProblem problem = gather_problem(task_, Gather::to_first_rank);
    const Matching pairs = gather(task_.a.comm, growth_->sure_pairs(), Gather::to_first_rank);
    FoundStart found;
    on_first_rank(run_, save_, [&](const std::function<bool()>& is_late) {
      // The last growth needs its time too.
      const double kept_back = run_.has_time_limit() ? run_.seconds_left() / 5 : 0;
      const MatchOptions& options = task_.options;
      const auto must_stop = [&] {
        return was_cut_ = is_late() || run_.seconds_left() <= kept_back;
      };
      const auto observe = [&](const Window& window, double sure) { log_.add(window, sure); };
      found = search_starts(problem, pairs, first,
                            {options.attention, options.effort, options.seed,
                             at_.ignores_weights != 0, must_stop, observe});
    });
    if (run_.timed_out()) return;
    at_.step = Step::searched;
    at_.trust = found.trust;
    at_.is_confirmed = found.is_confirmed ? 1 : 0;
    broadcast(run_.comm(), at_);
    broadcast(run_.comm(), was_cut_);
    const std::size_t rows = found.pairs.size();
    MatchResult mine = scatter_result(task_, {.partners = std::move(found.pairs),
                                              .confidence = std::vector<float>(rows),
                                              .rivals = std::move(found.rivals)});
    rivals_ = std::move(mine.rivals);
    growth_->reset();
    growth_->spread(start_pairs(mine.partners));
  }

  Grown finish() {
    constexpr float reach_left_to_repair = 0.45F;
    if (at_.is_settling == 0) at_.is_proof = proves_relation(*pair_, census()) ? 1 : 0;
    const bool is_whole = is_held_whole(task_.graph_a, task_.graph_b, task_.options);
    // Repair sorts out dense clusters far sooner than growth would.
    if (at_.is_settling != 0 || !is_whole || !has_landmarks_ || !pair_->is_clustered() ||
        census().reach() < reach_left_to_repair) {
      if (std::exchange(at_.is_settling, 1) == 0) growth_->give_up_if_hopeless();
      growth_->settle(/*passes=*/at_.is_proof != 0 || !is_whole ? 2 : 1);
    }
    const Census last = census();
    const bool has_failed =
        !growth_->has_taken(last) || (!last.beats_chance() && last.reach() < reach_by_chance);

    const auto timer = run_.phase("round");
    save_ = {};
    MatchResult result = growth_->round(task_.options.top);
    result.converged = !run_.timed_out() && !was_cut_;
    result.unrelated = has_failed && result.converged;
    result.rivals = std::move(rivals_);
    growth_.reset();
    return {.result = std::move(result),
            .census = last,
            .trust = at_.trust,
            .is_proof = at_.is_proof != 0,
            .is_confirmed = at_.is_confirmed != 0,
            .ignores_weights = at_.ignores_weights != 0,
            .prepared = pair_};
  }

  const Task& task_;
  Run& run_;
  GrowthLog& log_;
  Progress at_;
  std::shared_ptr<const PreparedPair> pair_;
  std::optional<Growth> growth_;
  std::optional<std::vector<Hint>> hubs_;
  std::vector<Rival> rivals_;
  Run::Save save_;
  bool has_landmarks_ = false;
  bool was_cut_ = false;
};

/// A checkpoint meanwhile holds the answer, without the trials.
void add_rivals(const Task& task, std::span<const Hint> hubs, GrowthLog& log, Grown& grown) {
  // Growths that leave much in doubt differ in many parts anyway. In a larger pair, the trial would
  // add a fifth to the time.
  constexpr float least_confident_share = 0.8F;
  const bool seeks_parts = confident_share(task, grown.result) >= least_confident_share &&
                           is_held_whole(task.graph_a, task.graph_b, task.options);
  const double least_share = seeks_parts ? 0.25 : whole_symmetry_share;
  if (!may_have_rivals(task.a.comm, grown.result.partners, hubs, task.knowledge.seeds, least_share))
    return;
  const auto timer = task.run.phase("rivals");
  const Run::Save save = [&](CheckpointWriter& checkpoint) {
    save_grown(task, grown, checkpoint);
    checkpoint.put(awaits_rivals, true);
  };
  const auto watcher = [&](const Window& window, double sure) {
    log.add(window, sure);
    return task.run.safe_point(save);
  };
  find_rivals(*grown.prepared,
              {.guesses = hubs,
               .seeds = task.knowledge.seeds,
               .attention = task.options.attention,
               .watcher = watcher,
               .seeks_parts = seeks_parts},
              grown.result);
}

/// The answer when there is no time even to prepare.
MatchResult seeds_alone(const Task& task) {
  MatchResult result{.partners = task.knowledge.seeds, .converged = false};
  result.partners.resize(task.a.rows.owned(), no_node);
  for (const Node column : result.partners) result.confidence.push_back(column == no_node ? 0 : 1);
  return result;
}

}  // namespace

Grown grow(const Task& task, Starts starts, const CheckpointReader* resumed) {
  Run& run = task.run;
  const auto timer = run.phase("grow");
  GrowthLog log(task);
  if (auto saved = load_grown(task, resumed); saved && !resumed->has(awaits_landmarks)) {
    if (resumed->has(awaits_rivals)) {
      saved->prepared = prepare_pair(task, saved->ignores_weights);
      add_rivals(task, guess_hubs(*saved->prepared), log, *saved);
    }
    return std::move(*saved);
  }
  const bool is_late = any_rank(task.a.comm, run.seconds_left() <= 0);
  if (is_late && resumed == nullptr && !run.safe_point()) return {seeds_alone(task)};

  Grower grower(task, log);
  Grown grown = grower.run(starts, resumed);
  if ((grown.is_confirmed || (starts == Starts::one && !grown.result.unrelated)) &&
      grown.result.converged) {
    if (const auto* hubs = grower.unsearched_guesses()) add_rivals(task, *hubs, log, grown);
  }
  return grown;
}

}  // namespace fovea::matching
