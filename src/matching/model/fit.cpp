#include "matching/model/fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "matching/model/anchors.hpp"
#include "matching/model/field_network.hpp"
#include "matching/model/findings.hpp"

namespace fovea::matching::fitted {
namespace {

constexpr const char* progress_entry = "field.progress";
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
  Fold(Run& run, Field& field, Neurons start, std::span<const Edge> answers)
      : network(run, field, std::move(start)), held_out(answers) {}

  FieldNetwork network;
  std::span<const Edge> held_out;
  Examples examples;
};

void suggest_all(const MatchResult& result, FieldNetwork& network) {
  const auto suggest = [&](Node row, Node column, float chance) {
    if (column != no_node && !network.is_masked(row))
      network.neurons.suggest(row, {column, chance});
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
  FieldFit(const Task& task, const ClueMatching& by_clues, bool clues_teach, const Grown* grown)
      : task_(task),
        grown_(grown),
        schedule_(schedule_for(task.options.effort, task.a.rows.total())),
        pair_(task.labelled()),
        anchors_(task, clues_teach ? &by_clues : nullptr,
                 grown == nullptr ? nullptr : &grown->result),
        field_(pair_, by_clues.clues, task.clues.classes(), schedule_.width,
               anchors_.rest_on_clues) {
    const bool resumes = task.run.resumed() != nullptr && task.run.resumed()->has(progress_entry);
    // Held-out seeds that the matching has not reached would teach that nothing can be found.
    progress_.is_igniting = anchors_.has_grown_pins;
    if (resumes) progress_ = task.run.resumed()->get<Progress>(progress_entry);
    make_folds();
    if (resumes) {
      restore(*task.run.resumed());
      return;
    }
    if (!clues_teach) return;
    for (Fold& fold : folds_) suggest_all(by_clues.result, fold.network);
  }

  MatchResult solve() {
    bool has_time = true;
    while (has_time && !is_done()) {
      progress_.is_fitting() ? fitting_round() : final_round();
      has_time = task_.run.safe_point([this](CheckpointWriter& checkpoint) { save(checkpoint); });
    }
    if (progress_.is_fitting()) end_fitting();
    Neurons& neurons = folds_.front().network.neurons;
    // As in Laplace's rule of succession, n right answers cannot vouch for more than 1 - 2 / n.
    constexpr float anchors_behind_defaults = 60;
    const auto tested =
        static_cast<float>(progress_.findings.held_out + std::ssize(anchors_.masked));
    neurons.adopt_outputs(1 - 2 / std::max(tested, anchors_behind_defaults));
    MatchResult result = neurons.round(task_.options.top);
    result.converged = is_done() && !any_rank(task_.a.comm, task_.run.seconds_left() <= 0);
    report(progress_.findings, field_, pair_, task_.run);
    return result;
  }

 private:
  struct Progress {
    int round = 0;
    int fitted_rounds = 0;
    bool is_igniting = false;
    int final_round = -1;
    double expected_right = 0;
    Findings findings{};

    [[nodiscard]] bool is_fitting() const { return final_round < 0; }
  };

  [[nodiscard]] bool is_done() const { return progress_.final_round == schedule_.final_rounds; }

  [[nodiscard]] Neurons neurons_with(std::span<const Edge> pins) const {
    Neurons neurons(task_.a.comm, task_.a.rows, task_.b.rows.total(), schedule_.width / 2, pins);
    // Every row has its look-alikes, partner or not. One without must not price out one with.
    if (!anchors_.masked.empty()) neurons.partnered = 0.97F;
    return neurons;
  }

  void make_folds() {
    folds_.clear();
    if (!progress_.is_fitting()) {
      folds_.emplace_back(task_.run, field_, neurons_with(anchors_.seeds), std::span<Edge>{});
      return;
    }
    for (const auto& [pins, held_out] : anchors_.folds)
      folds_.emplace_back(task_.run, field_, neurons_with(pins), held_out);
    folds_.front().network.mask(anchors_.masked);
  }

  [[nodiscard]] Examples held_out_examples() const {
    Examples all;
    for (const Fold& fold : folds_) all.append(fold.examples);
    return all;
  }

  void refit(Fold& fold) {
    const int steps = progress_.fitted_rounds == 0 ? 12 : 2;
    if (!anchors_.masked.empty() && &fold == &folds_.front()) {
      const Examples examples = fold.network.examples(anchors_.masked);
      field_.structure_weights =
          SoftmaxFit(examples, field_.structure_prior()).improve(field_.structure_weights, steps);
    }
    if (fold.held_out.empty()) return;
    fold.examples = fold.network.examples(fold.held_out);
    const Examples all = held_out_examples();
    if (anchors_.rest_on_clues || progress_.is_igniting) return;
    // Where the clues' anchors teach the structure, few seeds only say what it is worth as a whole.
    Eigen::VectorXf is_free = Eigen::VectorXf::Ones(field_.weights.size());
    if (!anchors_.masked.empty()) is_free.head(field_.structure_features()).setZero();
    field_.weights = SoftmaxFit(all, field_.prior()).improve_some(field_.weights, is_free, steps);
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
    constexpr double gain_of_ignition = 0.1;
    constexpr std::size_t enough_to_count_misses = 50;
    std::int64_t window = 0;
    for (Fold& fold : folds_) {
      window += fold.network.run_round(progress_.round, damped_step, [&] { refit(fold); });
      if (fold.held_out.size() >= enough_to_count_misses && !anchors_.rest_on_clues)
        fold.network.neurons.fit_no_partner_odds(fold.held_out);
    }
    const double before =
        std::exchange(progress_.expected_right, folds_.front().network.neurons.expected_right());
    const int rounds = progress_.round + 1;
    log_round(window,
              rounds / (std::max(rounds, schedule_.fewest_rounds) + 1.0 * schedule_.final_rounds));
    const bool spreads = progress_.expected_right > (1 + least_gain) * before;
    progress_.fitted_rounds += progress_.is_igniting ? 0 : 1;
    if (progress_.expected_right < (1 + gain_of_ignition) * before) progress_.is_igniting = false;
    if (progress_.fitted_rounds < 2 && anchors_.has_grown_pins && rounds < schedule_.most_rounds)
      return;
    const bool is_settled = window < task_.a.rows.total() / settled_rows_per_doubtful;
    if (is_settled || rounds >= (spreads ? schedule_.most_rounds : schedule_.fewest_rounds))
      end_fitting();
  }

  /// Freezes the weights, and gives all seeds to one network that starts from the folds' mean.
  /// It attends to every row again, since some became sure under earlier weights.
  void end_fitting() {
    progress_.findings = assess(field_, held_out_examples());
    progress_.final_round = 0;

    if (task_.options.trust_clues) {
      field_.weights = with_trust_in_clues(field_, *task_.options.trust_clues);
    }
    std::vector<std::vector<Beliefs::OfRow>> beliefs;
    std::vector<float> no_partner_odds;
    for (const Fold& fold : folds_) {
      beliefs.push_back(fold.network.neurons.beliefs());
      no_partner_odds.push_back(fold.network.neurons.no_partner_odds);
    }
    make_folds();
    std::ranges::sort(no_partner_odds);
    folds_.front().network.neurons.no_partner_odds = no_partner_odds[no_partner_odds.size() / 2];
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
  Schedule schedule_;
  const LabelledPair& pair_;
  Anchors anchors_;
  Field field_;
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

MatchResult fit_field(const Task& task, const ClueMatching& by_clues, bool clues_teach,
                      const Grown* grown) {
  const auto timer = task.run.phase("fit");
  require_memory(task.a.comm, memory_to_fit(task.graph_a, task.graph_b, task.options.effort),
                 "the fitted field");
  return FieldFit(task, by_clues, clues_teach, grown).solve();
}

}  // namespace fovea::matching::fitted
