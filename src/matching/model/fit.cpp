#include "matching/model/fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "matching/model/agreement.hpp"
#include "matching/model/clue_matching.hpp"
#include "matching/model/field_network.hpp"
#include "matching/model/findings.hpp"

namespace fovea::matching::fitted {
namespace {

constexpr const char* progress_entry = "field.progress";
constexpr std::int64_t enough_anchors = 300;
constexpr double damped_step = 0.7;

struct Schedule {
  int width;  // candidates from the neighbours, for each row
  int fewest_rounds;
  int most_rounds;
  int final_rounds;
};

/// A small pair may cost as much as one of 30,000 rows does: first in candidates, then in rounds.
Schedule schedule_for(Effort effort, Node rows) {
  constexpr int candidates_of_a_round = 1'000'000;
  const int width = std::clamp(candidates_of_a_round / rows, 32, 256);
  const int spare = std::clamp(candidates_of_a_round / rows / width, 1, 3);
  if (effort == Effort::fast) return {width / 2, 3, 20, 3};
  if (effort == Effort::high) return {width * 2, 10 * spare, 100, 12 * spare};
  return {width, 5 * spare, 50, 6 * spare};
}

/// A network that does not know some of the seeds, and so can be tested on them.
struct Fold {
  Fold(Run& run, Field& field, Neurons start, std::vector<Edge> answers)
      : network(run, field, std::move(start)), held_out(std::move(answers)) {}

  FieldNetwork network;
  std::vector<Edge> held_out;
  Examples examples;
};

void suggest_all(const Task& task, const MatchResult& result, Neurons& neurons) {
  const auto suggest = [&](Node row, Node column, float chance) {
    if (column != no_node && task.clues.allows(task.a.rows.first() + row, column))
      neurons.suggest(row, {column, chance});
  };
  for (Node row = 0; row < std::ssize(result.partners); ++row) {
    suggest(row, result.partners[row], result.confidence[row]);
  }
  for (const auto& [row, column, probability] : result.alternatives) {
    suggest(row, column, probability);
  }
}

class FieldFit {
 public:
  FieldFit(const Task& task, std::span<Clue* const> clues, const MatchResult& by_clues,
           bool is_borne_out, const Grown* grown)
      : task_(task),
        grown_(grown),
        is_borne_out_(is_borne_out),
        schedule_(schedule_for(task.options.effort, task.a.rows.total())),
        pair_(task.machine, task.graph_a, task.a, task.graph_b, task.b),
        field_(pair_, clues, task.clues.classes(), schedule_.width),
        default_structure_weights_(field_.structure_weights),
        default_weights_(field_.weights),
        seeds_(gather_anchors(task.a, task.knowledge.seeds)),
        clue_anchors_(
            gather_anchors(task.a, sure_partners(by_clues, sure_by_clues), most_anchors)) {
    if (std::ssize(seeds_) >= enough_anchors) clue_anchors_.clear();
    std::erase_if(clue_anchors_, [&](const Edge& anchor) {
      return std::ranges::binary_search(seeds_, anchor.from, {}, &Edge::from);
    });
    const bool resumes = task.run.resumed() != nullptr && task.run.resumed()->has(progress_entry);
    if (resumes) progress_ = task.run.resumed()->get<Progress>(progress_entry);
    make_folds();
    if (resumes) {
      restore(*task.run.resumed());
      return;
    }
    // Growth has seen all seeds, so it would give the held-out ones away.
    const bool uses_growth =
        grown != nullptr && folds_.front().held_out.empty() && clue_anchors_.empty();
    for (Fold& fold : folds_)
      suggest_all(task, uses_growth ? grown->result : by_clues, fold.network.neurons);
  }

  MatchResult solve() {
    bool has_time = true;
    while (has_time && !is_done()) {
      progress_.is_fitting() ? fitting_round() : final_round();
      has_time = task_.run.safe_point([this](CheckpointWriter& checkpoint) { save(checkpoint); });
    }
    if (progress_.is_fitting()) end_fitting();
    Neurons& neurons = folds_.front().network.neurons;
    // As in Laplace's rule of succession, n right answers cannot vouch for more than n / (n + 2).
    const auto tested = static_cast<float>(progress_.findings.held_out);
    neurons.adopt_outputs(tested == 0 ? 1 : tested / (tested + 2));
    MatchResult result = neurons.round(task_.options.top);
    result.converged = is_done() && !any_rank(task_.a.comm, task_.run.seconds_left() <= 0);
    report(progress_.findings, field_, pair_, task_.run);
    return result;
  }

 private:
  struct Progress {
    int round = 0;
    int final_round = -1;
    double expected_right = 0;
    Findings findings{};

    [[nodiscard]] bool is_fitting() const { return final_round < 0; }
  };

  [[nodiscard]] bool is_done() const { return progress_.final_round == schedule_.final_rounds; }

  [[nodiscard]] Neurons neurons_with(std::span<const Edge> pins) const {
    Neurons neurons(task_.a.comm, task_.a.rows, task_.b.rows.total(), schedule_.width / 2, pins);
    // Every row has its look-alikes, partner or not. One without must not price out one with.
    if (!clue_anchors_.empty()) neurons.partnered = 0.995F;
    return neurons;
  }

  /// A third of the seeds is held out. If that is few, each third is, in a network of its own.
  void make_folds() {
    constexpr std::size_t parts = 3;
    constexpr std::size_t few_seeds = 1000;
    constexpr Node most_rows_of_folds = 100'000;
    if (!progress_.is_fitting() || std::ssize(seeds_) < fewest_fitted_seeds) {
      folds_.emplace_back(task_.run, field_, neurons_with(seeds_), std::vector<Edge>{});
      return;
    }
    const std::size_t stride = std::max(parts, seeds_.size() / most_anchors);
    const bool needs_all = seeds_.size() < few_seeds && task_.a.rows.total() <= most_rows_of_folds;
    const std::size_t folds = needs_all ? parts : 1;
    for (std::size_t fold = 0; fold < folds; ++fold) {
      std::vector<Edge> pins;
      std::vector<Edge> held_out;
      for (std::size_t k = 0; k < seeds_.size(); ++k)
        (k % stride == fold ? held_out : pins).push_back(seeds_[k]);
      folds_.emplace_back(task_.run, field_, neurons_with(pins), std::move(held_out));
    }
  }

  [[nodiscard]] Examples held_out_examples() const {
    Examples all;
    for (const Fold& fold : folds_) all.append(fold.examples);
    return all;
  }

  void refit(Fold& fold) {
    const int steps = progress_.round == 0 ? 12 : 2;
    if (!clue_anchors_.empty() && &fold == &folds_.front()) {
      // A clue is surest of the rows that are easy anyway, which leave most weights undecided.
      // Only if the graphs hardly agree with them, and no seed can, do they overrule the defaults.
      const float width = is_borne_out_ || !fold.held_out.empty() ? 0.06F : 1;
      const Examples examples = fold.network.structure_examples(clue_anchors_);
      field_.structure_weights = SoftmaxFit(examples, default_structure_weights_, width)
                                     .improve(field_.structure_weights, steps);
    }
    if (fold.held_out.empty()) return;
    fold.examples = fold.network.examples(fold.held_out);
    const Examples all = held_out_examples();
    // What the clues have taught needs only correcting.
    const float width = clue_anchors_.empty() ? 1 : 0.2F;
    SoftmaxFit fit(all, default_weights_, width);
    // The structure's worth as a whole, and the constant, are always for the seeds to say.
    for (const int k : {0, 1}) fit.widen(field_.structure_nats() + k, 3 / width);
    field_.weights = fit.improve(field_.weights, steps);
  }

  void log_round(std::int64_t window, double fraction) {
    Run& run = task_.run;
    ++progress_.round;
    run.count_round();
    run.count_updates(rank_of(task_.a.comm) == 0 ? window : 0);
    run.record({{"sure", progress_.expected_right}, {"window", static_cast<double>(window)}});
    run.progress(fraction);
  }

  /// Fitting goes on for as long as the matching spreads.
  void fitting_round() {
    constexpr Node settled_rows_per_doubtful = 50;
    constexpr double least_gain = 0.005;
    std::int64_t window = 0;
    for (Fold& fold : folds_) {
      window += fold.network.run_round(progress_.round, damped_step, [&] { refit(fold); });
    }
    const double before =
        std::exchange(progress_.expected_right, folds_.front().network.neurons.expected_right());
    const int rounds = progress_.round + 1;
    log_round(window,
              rounds / (std::max(rounds, schedule_.fewest_rounds) + 1.0 * schedule_.final_rounds));
    const bool spreads = progress_.expected_right > (1 + least_gain) * before;
    const bool is_settled = window < task_.a.rows.total() / settled_rows_per_doubtful;
    if (is_settled || rounds >= (spreads ? schedule_.most_rounds : schedule_.fewest_rounds))
      end_fitting();
  }

  /// Freezes the weights, and gives all seeds to one network that starts from the folds' mean.
  /// It attends to every row again, since some became sure under earlier weights.
  void end_fitting() {
    progress_.findings = assess(field_, held_out_examples(), default_weights_);
    progress_.final_round = 0;
    if (task_.options.trust_clues) {
      field_.weights = with_trust_in_clues(field_, default_weights_, *task_.options.trust_clues);
    }
    std::vector<std::vector<Beliefs::OfRow>> beliefs;
    for (const Fold& fold : folds_) beliefs.push_back(fold.network.neurons.beliefs());
    folds_.clear();
    make_folds();
    for (const auto& of_fold : beliefs) {
      for (Node row = 0; row < task_.a.rows.owned(); ++row) {
        for (const auto& [column, chance] : of_fold[row]) {
          folds_.front().network.neurons.suggest(
              row, {column, chance / static_cast<float>(beliefs.size())});
        }
      }
    }
  }

  /// The steps shrink so that the outputs become the mean over these rounds, which is free of the
  /// random codes' noise and of rows that take turns.
  void final_round() {
    const double step = std::min(damped_step, 1.0 / std::max(1, progress_.final_round - 1));
    FieldNetwork& network = folds_.front().network;
    const std::int64_t window = network.run_round(progress_.round, step);
    progress_.expected_right = network.neurons.expected_right();
    const int left = schedule_.final_rounds - ++progress_.final_round;
    log_round(window, 1 - left / (progress_.round + 1.0 + left));
  }

  static std::string entry_of(std::size_t fold) { return fmt::format("field.fold{}", fold); }

  void save(CheckpointWriter& checkpoint) const {
    if (grown_ != nullptr) save_grown(task_, *grown_, checkpoint);
    checkpoint.put(progress_entry, progress_);
    checkpoint.put_array("field.structure_weights", as_span(field_.structure_weights));
    checkpoint.put_array("field.weights", as_span(field_.weights));
    for (std::size_t fold = 0; fold < folds_.size(); ++fold) {
      folds_[fold].network.neurons.save(checkpoint, entry_of(fold));
      folds_[fold].examples.save(checkpoint, entry_of(fold));
    }
  }

  void restore(const CheckpointReader& checkpoint) {
    checkpoint.read_slice("field.structure_weights", 0, as_span(field_.structure_weights));
    checkpoint.read_slice("field.weights", 0, as_span(field_.weights));
    for (std::size_t fold = 0; fold < folds_.size(); ++fold) {
      folds_[fold].network.neurons.restore(checkpoint, entry_of(fold));
      folds_[fold].examples.restore(checkpoint, entry_of(fold));
    }
  }

  static auto as_span(auto& weights) -> decltype(std::span(weights.data(), 0)) {
    return std::span(weights.data(), weights.size());
  }

  const Task& task_;
  const Grown* grown_;
  bool is_borne_out_;
  Schedule schedule_;
  LabelledPair pair_;
  Field field_;
  Eigen::VectorXf default_structure_weights_;
  Eigen::VectorXf default_weights_;
  std::vector<Edge> seeds_;
  std::vector<Edge> clue_anchors_;
  std::deque<Fold> folds_;
  Progress progress_;
};

}  // namespace

MemoryNeed memory_to_fit(const Graph& a, const Graph& b, Effort effort) {
  // Bytes, as measured on the arrays that are alive in a round.
  const double nodes_a = a.nodes();
  const double nodes = nodes_a + b.nodes();
  const auto entries_b = static_cast<double>(entries_of(b));
  const double entries = static_cast<double>(entries_of(a)) + entries_b;
  const double of_neurons = 12.0 * schedule_for(effort, std::max(1, a.nodes())).width;
  return {.divided = (of_neurons + 100) * nodes_a + 50 * nodes + 70 * entries,
          .per_node = 300 * nodes + 30 * entries_b,
          .per_rank = 70.0 * b.nodes()};
}

MatchResult fit_field(const Task& task, std::span<Clue* const> clues, const MatchResult& by_clues,
                      bool is_borne_out, const Grown* grown) {
  const auto timer = task.run.phase("fit");
  require_memory(task.a.comm, memory_to_fit(task.graph_a, task.graph_b, task.options.effort),
                 "the fitted field");
  return FieldFit(task, clues, by_clues, is_borne_out, grown).solve();
}

}  // namespace fovea::matching::fitted
